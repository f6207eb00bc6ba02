// Builds elements. A string always becomes text, never markup.

/** @typedef {Element | string | false | null} Child */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {...Child} children
 */
export function html(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...nodes(children));
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...nodes(children));
  return element;
}

/**
 * Leaves children that have not changed, so that a selection or a tooltip outlives a refresh.
 * @param {string} id
 * @param {...Child} children
 */
export function fill(id, ...children) {
  const [parent, wanted] = [find(id, Element), nodes(children)];
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(node);
    else if (!present.isEqualNode(node)) present.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {string} id
 * @param {boolean} isShown
 */
export function show(id, isShown) {
  find(id, HTMLElement).hidden = !isShown;
}

/**
 * An entry of a legend.
 * @param {string} classes
 * @param {string} name
 */
export const key = (classes, name) => html("span", `key ${classes}`, name);

/**
 * A number that stands out, with its name above and a remark below.
 * @param {string} name
 * @param {string} value
 * @param {string} remark
 */
export const figure = (name, value, remark) =>
  html("div", "", html("dt", "", name), html("dd", "value", value), html("dd", "note", remark));

/** @param {Child[]} children */
const nodes = (children) =>
  children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
