// A chart's frame, and the marks that go on it.

import { fill, find, svg } from "./dom.js";

/** @typedef {[number, number]} Range */
/** @typedef {{at: number, label: string}} Tick */

export class Plot {
  /**
   * @param {string} id
   * @param {Range} across
   * @param {Range} upward
   */
  constructor(id, across, upward) {
    const element = find(id, SVGSVGElement);
    const style = getComputedStyle(element);
    const gutter = (/** @type {string} */ side) =>
      parseFloat(style.getPropertyValue(`--gutter-${side}`));
    this.id = id;
    this.left = gutter("left");
    this.right = element.clientWidth - gutter("right");
    this.top = gutter("top");
    this.bottom = element.clientHeight - gutter("bottom");
    this.x = projection(across, [this.left, this.right]);
    this.y = projection(upward, [this.bottom, this.top]);
  }

  /** @param {...import("./dom.js").Child} marks */
  draw(...marks) {
    fill(this.id, ...marks);
  }

  /** @param {Tick[]} ticks */
  axisBelow(ticks) {
    const tick = (/** @type {Tick} */ { at, label }) => [
      this.upright(at, "grid"),
      text(this.x(at), this.bottom + 17, "middle", label),
    ];
    return svg("g", { class: "axis" }, ...ticks.flatMap(tick));
  }

  /** @param {Tick[]} ticks */
  axisLeft(ticks) {
    const tick = (/** @type {Tick} */ { at, label }) => [
      this.level(at, "grid"),
      text(this.left - 9, this.y(at) + 4, "end", label),
    ];
    return svg("g", { class: "axis" }, ...ticks.flatMap(tick));
  }

  /**
   * @param {number} at
   * @param {string} classes
   */
  upright(at, classes) {
    return svg("path", { class: classes, d: `M${this.x(at)} ${this.top}V${this.bottom}` });
  }

  /**
   * @param {number} at
   * @param {string} classes
   */
  level(at, classes) {
    return svg("path", { class: classes, d: `M${this.left} ${this.y(at)}H${this.right}` });
  }

  /**
   * @param {Range} across
   * @param {Range} upward
   * @param {string} classes
   * @param {string} [tooltip]
   */
  box([from, to], [low, high], classes, tooltip) {
    const [x, y] = [this.x(from), this.y(high)];
    const size = { width: this.x(to) - x, height: this.y(low) - y };
    const title = tooltip ? svg("title", {}, tooltip) : null;
    return svg("rect", { class: classes, x, y, ...size }, title);
  }

  /**
   * A line through the points, broken where one is null. A lone point shows as a dot.
   * @param {(Range | null)[]} points
   * @param {string} classes
   */
  line(points, classes) {
    const steps = points.map((point, index) =>
      point ? `${points[index - 1] ? "L" : "M"}${this.x(point[0])} ${this.y(point[1])}h0` : "",
    );
    return svg("path", { class: classes, d: steps.join("") });
  }
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} classes
 * @param {string} words
 */
export const text = (x, y, classes, words) => svg("text", { x, y, class: classes }, words);

/**
 * To pixels. What is out of range stays at the frame.
 * @param {Range} values
 * @param {Range} pixels
 */
const projection = ([from, to], [start, end]) => (/** @type {number} */ value) => {
  const share = Math.min(Math.max((value - from) / (to - from), 0), 1);
  return Math.round((start + share * (end - start)) * 10) / 10;
};
