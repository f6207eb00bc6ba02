// Flows per second of the traffic's own clock.

import { timeTicks } from "../axes.js";
import { svg } from "../dom.js";
import { compact, moment, rounded } from "../format.js";
import { Plot } from "../plot.js";

/** @param {import("../state.js").Span} span */
export function drawRate(span) {
  const rates = span.columns.map((column) => column.flows_per_second);
  const highest = Math.max(...rates) || 1;
  const decade = 10 ** Math.floor(Math.log10(highest));
  const top = Math.ceil(highest / decade) * decade;
  const plot = new Plot("rate", [span.start, span.end], [0, top]);
  const bars = rates.map((rate, index) => {
    const start = span.start + index * span.width;
    const tooltip = `${moment(start)}: ${rounded(rate)} flows per second`;
    return plot.box([start, start + span.width], [0, rate], "bar benign", tooltip);
  });
  plot.draw(
    plot.axisLeft([0, top / 2, top].map((at) => ({ at, label: compact(at) }))),
    plot.axisBelow(timeTicks(span, plot.right - plot.left)),
    svg("g", {}, ...bars),
  );
}
