// Draws every panel from the latest state and the user's choices.

import { follow } from "./connection.js";
import { find, show } from "./dom.js";
import { drawDistribution } from "./panels/distribution.js";
import { drawHeatmap } from "./panels/heatmap.js";
import { drawIncidents } from "./panels/incidents.js";
import { drawOverview } from "./panels/overview.js";
import { drawRate } from "./panels/rate.js";
import { drawTimeline } from "./panels/timeline.js";
import { drawTrial } from "./panels/trial.js";

const slider = find("slider", HTMLInputElement);
const showRecent = find("show-recent", HTMLInputElement);

/** @type {import("./state.js").State | null} */
let state = null;
/** @type {number | null} The edge to which the slider has been moved. */
let chosenEdge = null;

function draw() {
  const span = showRecent.checked ? state?.recent : state?.whole;
  show("empty", Boolean(state && !span));
  show("panels", Boolean(span));
  if (!state) return;
  drawOverview(state);
  if (!span) return;
  drawIncidents(state);
  drawHeatmap(state, span);
  drawRate(span);
  const { scores } = state;
  if (!scores) return;
  const edge = Math.max(Math.min(chosenEdge ?? scores.threshold_edge, scores.edges.length - 1), 0);
  drawTimeline(state, scores, span, edge);
  drawDistribution(state, scores, edge);
  drawTrial(state, scores, edge);
}

/** @param {number | null} edge */
function choose(edge) {
  chosenEdge = edge;
  draw();
}

slider.addEventListener("input", () => choose(slider.valueAsNumber));
find("reset", HTMLElement).addEventListener("click", () => choose(null));
find("over-time", HTMLElement).addEventListener("change", draw);
addEventListener("resize", draw);
follow((latest) => {
  state = latest;
  draw();
});
