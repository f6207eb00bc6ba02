// Each incident, with what its host did and why that is unusual.

import { fill, html } from "../dom.js";
import { counted, duration, moment, rounded, time } from "../format.js";
import { hasLabels, isOpen } from "../state.js";

/** @import { Activity, Incident, State } from "../state.js" */

/** @param {State} state */
export function drawIncidents(state) {
  const { incidents, summaries } = state;
  fill(
    "incidents",
    ...incidents.map((incident) => describeIncident(incident, hasLabels(state))),
    incidents.length === 0 && html("p", "note", "No incidents so far."),
  );
  fill(
    "summaries",
    ...summaries.map(({ timestamp, summary }) =>
      html("p", "note", `${moment(timestamp)}: `, summary),
    ),
  );
}

/**
 * @param {Incident} incident
 * @param {boolean} isJudged
 */
function describeIncident(incident, isJudged) {
  const { host, severity, timestamp, score, flagged_flows, sensor, activities } = incident;
  const since = Math.min(incident.since ?? timestamp, timestamp);
  const state = isOpen(incident)
    ? `open, last alert at ${time(timestamp)}`
    : `closed after ${duration(timestamp - since)}`;
  const facts = [
    flagged_flows !== null && counted(flagged_flows, "flagged flow"),
    score !== null && `score ${rounded(score)}`,
    sensor,
  ];
  const verdict = incident.is_attack ? "labelled attack" : "no attack label";
  const about = html(
    "div",
    "",
    html(
      "h3",
      "",
      html("span", "host", host),
      html("span", `badge ${severity}`, severity),
      isJudged && html("span", "badge", verdict),
    ),
    html("p", "note", `${moment(since)}, ${state}`),
    html("p", "note", facts.filter(Boolean).join(" · ")),
  );
  const classes = isOpen(incident) ? severity : "closed";
  return html("article", classes, about, html("div", "", ...activities.map(describeActivity)));
}

/** @param {Activity} activity */
function describeActivity({ direction, service, peer, flows, reasons, server_name, community_id }) {
  const way = direction === "outbound" ? "to" : "from";
  const what = html(
    "div",
    "",
    html("p", "", `${counted(flows, "flow")} on ${service} ${way} `, html("span", "host", peer)),
    // Isolated, so that a name cannot turn the text around it backwards.
    server_name && html("bdi", "server-name", server_name),
    html("p", "community-id note", community_id),
  );
  const why = html("ul", "reasons", ...reasons.map((reason) => html("li", "", reason)));
  return html("div", "activity", what, why);
}
