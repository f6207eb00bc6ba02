// The ranges and ticks of the axes that charts share.

import { compact, date, time } from "./format.js";

/** @import { Range, Tick } from "./plot.js" */
/** @import { Scores, Span } from "./state.js" */

/** A score axis always reaches this many bins to each side of the threshold. */
const LEAST_BINS = 12;
const DAY = 86400;
const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, DAY, 7 * DAY];

/**
 * The edges between which every score lies.
 * @param {Scores} scores
 * @returns {Range}
 */
export function scoreRange({ benign, attack, threshold_edge }) {
  const occupied = benign.flatMap((flows, bin) => (flows + attack[bin] > 0 ? [bin] : []));
  return [
    Math.min(threshold_edge - LEAST_BINS, ...occupied.map((bin) => bin - 1)),
    Math.max(threshold_edge + LEAST_BINS, ...occupied),
  ];
}

/**
 * Round scores, each at its place among the edges.
 * @param {Scores} scores
 * @param {Range} range
 * @returns {Tick[]}
 */
export function scoreTicks({ edges, threshold_edge }, [low, high]) {
  const decade = Math.floor(Math.log10(Math.abs(edges[threshold_edge]) || 1));
  const decades = [-2, -1, 0, 1, 2, 3].map((offset) => 10 ** (decade + offset));
  const multiples = high - low > 64 ? [1] : [1, 2, 5];
  const tick = (/** @type {number} */ score) => {
    const above = edges.findIndex((edge) => edge >= score);
    const at = above - (edges[above] - score) / (edges[above] - edges[above - 1]);
    return { at, label: compact(score) };
  };
  return decades
    .flatMap((power) => multiples.map((multiple) => tick(multiple * power)))
    .filter(({ at }) => low <= at && at <= high);
}

/**
 * @param {Span} span
 * @param {number} pixels
 * @returns {Tick[]}
 */
export function timeTicks({ start, end }, pixels) {
  const step = TIME_STEPS.find((step) => (step / (end - start)) * pixels >= 80) ?? 14 * DAY;
  const ticks = [];
  for (let at = Math.ceil(start / step) * step; at <= end; at += step) {
    ticks.push({ at, label: at % DAY ? time(at).slice(0, step < 60 ? 8 : 5) : date(at) });
  }
  return ticks;
}

/**
 * The middle of a column.
 * @param {Span} span
 * @param {number} index
 */
export const columnTime = ({ start, width }, index) => start + (index + 0.5) * width;
