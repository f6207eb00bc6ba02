// Alerts by host and time, over the length of each host's incidents.

import { timeTicks } from "../axes.js";
import { fill, find, key, svg } from "../dom.js";
import { counted, duration, moment } from "../format.js";
import { Plot, text } from "../plot.js";
import { isOpen } from "../state.js";

/** @import { Row, Span, State } from "../state.js" */

const LEAST_ROWS = 2;
const HOST_CHARACTERS = 15;

/**
 * @param {State} state
 * @param {Span} span
 */
export function drawHeatmap({ incidents }, span) {
  const { width, rows, hosts_left_out } = span.heatmap;
  const height = Math.max(rows.length, LEAST_ROWS);
  find("heatmap", SVGSVGElement).style.setProperty("--rows", `${height}`);
  const plot = new Plot("heatmap", [span.start, span.end], [0, height]);

  /** @type {(row: Row, index: number) => Element} */
  const drawRow = ({ host, cells }, index) => {
    const middle = height - index - 0.5;
    /** @type {(half: number) => import("../plot.js").Range} */
    const band = (half) => [middle - half, middle + half];
    const lengths = incidents.filter((incident) => incident.host === host).map((incident) => {
      const end = isOpen(incident) ? span.end : incident.timestamp;
      const start = Math.min(incident.since ?? incident.timestamp, end);
      return plot.box([start, end], band(0.14), `length ${incident.severity}`);
    });
    const boxes = Object.entries(cells).flatMap(([second, { alerts, severity }]) => {
      const start = Number(second);
      const tooltip = `${host}: ${counted(alerts, "alert")} from ${moment(start)}, ${severity}`;
      const [x, y] = [plot.x(start + width / 2), plot.y(middle) + 3.5];
      return [
        plot.box([start, start + width], band(0.42), `cell ${severity}`, tooltip),
        alerts > 1 && text(x, y, "tally middle", alerts > 9 ? "+" : `${alerts}`),
      ];
    });
    const name = host.length > HOST_CHARACTERS ? `…${host.slice(1 - HOST_CHARACTERS)}` : host;
    const label = text(plot.left - 9, plot.y(middle) + 4, "host end", name);
    return svg("g", { class: "row" }, label, ...lengths, ...boxes);
  };

  const centre = (plot.left + plot.right) / 2;
  plot.draw(
    plot.axisBelow(timeTicks(span, plot.right - plot.left)),
    ...rows.map(drawRow),
    rows.length === 0 && text(centre, plot.y(height / 2) + 4, "middle", "No alerts in this time"),
  );
  fill(
    "heatmap-legend",
    `Worst in each ${duration(width)}`,
    hosts_left_out > 0 && `, without ${counted(hosts_left_out, "lesser host")}`,
    key("low", "Low"),
    key("medium", "Medium"),
    key("high", "High"),
    key("lasting", "Incident"),
  );
}
