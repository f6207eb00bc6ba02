// The slider, and what its threshold would have flagged.

import { scoreRange } from "../axes.js";
import { figure, fill, find, html, show } from "../dom.js";
import { count, rounded, share } from "../format.js";
import { flowsAbove, hasLabels, sum } from "../state.js";

const HOSTS_NAMED = 12;

/**
 * @param {import("../state.js").State} state
 * @param {import("../state.js").Scores} scores
 * @param {number} edge
 */
export function drawTrial(state, scores, edge) {
  const threshold = rounded(scores.edges[edge]);
  const slider = find("slider", HTMLInputElement);
  [slider.min, slider.max] = scoreRange(scores).map(String);
  [slider.valueAsNumber, slider.ariaValueText] = [edge, threshold];

  const isMoved = edge !== scores.threshold_edge;
  show("reset", isMoved);
  fill("trial-title", `A threshold of ${threshold} ${isMoved ? "would have" : "has"} flagged`);

  const [benign, attack] = [flowsAbove(scores.benign, edge), flowsAbove(scores.attack, edge)];
  const hosts = scores.leaders.hosts.filter(([, bin]) => bin > edge).sort((a, b) => b[1] - a[1]);
  const areAllHosts = scores.leaders.floor <= edge;
  const byLabel = [
    figure("Attack flows caught", count(attack), share(attack, sum(scores.attack))),
    figure("Benign flows flagged", count(benign), share(benign, sum(scores.benign))),
  ];
  fill(
    "trial",
    figure("Flows", count(benign + attack), share(benign + attack, state.outcome.flows)),
    figure("Hosts", count(hosts.length), areAllHosts ? "that sent them" : "or more"),
    ...(hasLabels(state) ? byLabel : []),
  );
  fill(
    "trial-hosts",
    ...hosts.slice(0, HOSTS_NAMED).map(([host]) => html("li", "host", host)),
    hosts.length > HOSTS_NAMED && html("li", "note", `and ${hosts.length - HOSTS_NAMED} more`),
  );
  fill(
    "trial-note",
    "Move the slider to try another threshold. The sensor keeps its own.",
    scores.has_mixed_thresholds &&
      " It has had more than one, so earlier scores are scaled to the latest.",
  );
}
