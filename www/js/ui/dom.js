// Building elements. Strings always become text nodes, so members' text is never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} [attributes] False ones are left out.
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat().filter(Boolean)));
  return parent;
}

/**
 * Leaves the same text alone, which a screen reader would otherwise announce again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const element = el("button", { type: "button", class: "button small" }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * A definition list, without the terms that have no value.
 * @param {[string, Child | Child[]][]} rows
 */
export function facts(rows) {
  const given = rows.filter(([, value]) => value);
  const pairs = given.flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]);
  return el("dl", { class: "facts" }, pairs);
}

/**
 * A disclosure whose content is drawn when it is first opened.
 * @param {Child | Child[]} summary
 * @param {() => Child | Child[]} draw
 */
export function disclosure(summary, draw) {
  const details = el("details", {}, el("summary", {}, summary));
  const drawOnce = () => details.append(el("div", { class: "stack" }, draw()));
  details.addEventListener("toggle", drawOnce, { once: true });
  return details;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
