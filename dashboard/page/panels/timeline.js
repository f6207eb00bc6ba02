// The highest score over time, against the onset of an attack and its detection.

import { columnTime, scoreRange, scoreTicks, timeTicks } from "../axes.js";
import { fill, key, svg } from "../dom.js";
import { duration, time } from "../format.js";
import { Plot, text } from "../plot.js";
import { hasLabels } from "../state.js";

/** @import { Range } from "../plot.js" */
/** @import { Outcome, Scores, Span, State } from "../state.js" */

const LABEL_PIXELS = 240;
/** On a quiet link the line steps over fewer empty columns than this. */
const GAP_COLUMNS = 6;

/**
 * @param {State} state
 * @param {Scores} scores
 * @param {Span} span
 * @param {number} edge
 */
export function drawTimeline(state, scores, span, edge) {
  const peaks = span.columns.flatMap((column) => [column.benign_peak, column.attack_peak]);
  const [low, high] = scoreRange(scores);
  const lowestPeak = Math.min(scores.threshold_edge, edge, ...peaks.filter((bin) => bin !== null));
  /** @type {Range} */
  const range = [Math.max(low, lowestPeak - 4), high + 1];
  const plot = new Plot("timeline", [span.start, span.end], range);
  /** @type {(kind: "benign_peak" | "attack_peak") => (Range | null)[]} */
  const points = (kind) =>
    span.columns.map(({ [kind]: bin }, index) =>
      bin === null ? null : [columnTime(span, index), bin - 0.5],
    );
  plot.draw(
    plot.axisLeft(scoreTicks(scores, range)),
    plot.axisBelow(timeTicks(span, plot.right - plot.left)),
    onsetMarks(plot, state.outcome, span, range),
    plot.level(scores.threshold_edge, "threshold"),
    edge !== scores.threshold_edge && plot.level(edge, "trial"),
    plot.line(points("benign_peak").filter(isPointOrGap), "line benign"),
    plot.line(points("attack_peak").flatMap((point) => [point, null]), "dots attack"),
  );
  fill(
    "timeline-legend",
    `Highest in each ${duration(span.width)}`,
    hasLabels(state) && key("benign", "Benign"),
    hasLabels(state) && key("attack", "Labelled attack"),
    key("rule threshold", "Threshold"),
  );
}

/** @type {(point: Range | null, index: number, points: (Range | null)[]) => boolean} */
const isPointOrGap = (point, index, points) =>
  point !== null || !points.slice(index, index + GAP_COLUMNS).some(Boolean);

/**
 * @param {Plot} plot
 * @param {Outcome} outcome
 * @param {Span} span
 * @param {Range} range
 */
function onsetMarks(plot, { onset, first_true_alert }, span, range) {
  const detected = first_true_alert ?? span.end;
  if (onset === null || onset > span.end || detected < span.start) return null;
  const verdict =
    first_true_alert === null ? "not detected yet" : `detected after ${duration(detected - onset)}`;
  const x = Math.max(Math.min(plot.x(onset), plot.right - LABEL_PIXELS), plot.left);
  return svg(
    "g",
    {},
    plot.box([onset, detected], range, "undetected"),
    onset >= span.start && plot.upright(onset, "onset"),
    text(x, plot.top - 7, "onset-label", `Onset ${time(onset)}, ${verdict}`),
  );
}
