// The header, the row of figures, and what was lost on the way here.

import { figure, fill } from "../dom.js";
import { count, counted, duration, moment, rounded, share, time } from "../format.js";
import { flowsAbove, hasLabels, isOpen } from "../state.js";

/** @import { Outcome, State } from "../state.js" */

const SOURCES_NAMED = 3;

/** @param {State} state */
export function drawOverview(state) {
  const { sources, now, outcome, scores } = state;
  const more = sources.length - SOURCES_NAMED;
  fill("sources", sources.slice(0, SOURCES_NAMED).join(", "), more > 0 && ` and ${more} more`);
  fill("clock", now !== null && `Traffic time ${moment(now)} UTC`);

  const above = (/** @type {"benign" | "attack"} */ kind) =>
    scores ? flowsAbove(scores[kind], scores.threshold_edge) : 0;
  const flagged = above("benign") + above("attack");
  const falseAlerts = hasLabels(state) ? `, ${count(outcome.false_alerts)} false` : "";
  fill(
    "figures",
    figure("Flows per second", rounded(state.flows_per_second), "arriving now"),
    figure("Flows scored", count(outcome.flows), "since the start"),
    figure("Above the threshold", count(flagged), share(flagged, outcome.flows)),
    figure(
      "Open incidents",
      count(state.incidents.filter(isOpen).length),
      counted(outcome.alerts, "alert") + falseAlerts,
    ),
    detection(outcome),
  );
  fill("losses", losses(state));
}

/** @param {Outcome} outcome */
function detection({ onset, first_true_alert }) {
  if (onset === null) return null;
  const delay = first_true_alert === null ? "Not yet" : duration(first_true_alert - onset);
  return figure("Time to detection", delay, `from the onset at ${time(onset)}`);
}

/** @param {State} state */
function losses({ dropped, malformed, repeated, unattributed }) {
  const remarks = [
    dropped && `${counted(dropped, "message")} dropped because the dashboard fell behind.`,
    malformed && `${counted(malformed, "malformed message")} ignored.`,
    repeated && `${counted(repeated, "repeated message")} ignored.`,
    unattributed && "Too many hosts attack to list them all, so a true alert may count as false.",
  ];
  return remarks.filter(Boolean).join(" ");
}
