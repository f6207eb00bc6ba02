// How many flows had each score. Both axes are logarithmic, or the tail would not show.

import { scoreRange, scoreTicks } from "../axes.js";
import { fill, key, svg } from "../dom.js";
import { compact, rounded } from "../format.js";
import { Plot, text } from "../plot.js";
import { hasLabels } from "../state.js";

/** @import { Range } from "../plot.js" */
/** @import { Scores, State } from "../state.js" */

/** Below the logarithm of one, so that a single flow has a bar. */
const BASE = -0.4;

/**
 * @param {State} state
 * @param {Scores} scores
 * @param {number} edge
 */
export function drawDistribution(state, scores, edge) {
  const { benign, attack, recent, edges, threshold_edge } = scores;
  const range = scoreRange(scores);
  const top = Math.log10(Math.max(...benign, ...attack, ...recent, 10)) + 0.15;
  const plot = new Plot("distribution", range, [BASE, top]);
  const decades = Array.from({ length: Math.floor(top) + 1 }, (_, at) => at);

  /** @type {(bins: number[], kind: string) => Element[]} */
  const bars = (bins, kind) =>
    bins.flatMap((flows, bin) =>
      flows ? [plot.box([bin - 1, bin], [BASE, Math.log10(flows)], `bar ${kind}`)] : [],
    );
  /** @type {(flows: number, bin: number) => (Range | null)[]} */
  const step = (flows, bin) =>
    flows ? [[bin - 1, Math.log10(flows)], [bin, Math.log10(flows)]] : [null];

  const threshold = `Threshold ${rounded(edges[threshold_edge])}`;
  plot.draw(
    plot.box([edge, range[1]], [BASE, top], "flagged"),
    plot.axisLeft(decades.map((at) => ({ at, label: compact(10 ** at) }))),
    plot.axisBelow(scoreTicks(scores, range)),
    svg("g", {}, ...bars(benign, "benign"), ...bars(attack, "attack")),
    plot.line(recent.flatMap(step), "line recent"),
    plot.upright(threshold_edge, "threshold"),
    text(plot.x(threshold_edge), plot.top - 7, "threshold-label middle", threshold),
    edge !== threshold_edge && plot.upright(edge, "trial"),
  );
  fill(
    "distribution-legend",
    key("benign", hasLabels(state) ? "Benign" : "All flows"),
    hasLabels(state) && key("attack", "Attack"),
    key("rule recent", "Last 5 min"),
  );
}
