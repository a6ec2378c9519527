// Numbers, times and members' text, as people read them.

import { button, el } from "./dom.js";

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const shares = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const number = numbers.format;
export const percent = shares.format;

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${Math.abs(count) === 1 ? "" : "s"}`;
}

/**
 * Makes a sentence of a reason given by the package or the host.
 * @param {string} reason
 */
export function sentence(reason) {
  const capitalised = reason.replace(/^[a-z](?=[a-z]* )/, (it) => it.toUpperCase());
  return /[.!?]$/.test(reason) ? capitalised : `${capitalised}.`;
}

/**
 * A time, with its date unless that is today.
 * @param {string | number} when
 */
export function time(when) {
  const date = new Date(when);
  if (Number.isNaN(date.getTime())) return el("span", {}, "an unreadable time");
  const isToday = date.toDateString() === new Date().toDateString();
  const datetime = date.toISOString();
  return el("time", { datetime, title: datetime }, (isToday ? clocks : moments).format(date));
}

/**
 * @param {string} text
 * @param {number} limit
 */
export function clip(text, limit) {
  // The cut must not leave half of a surrogate pair.
  return text.length > limit ? `${text.slice(0, limit).replace(/\p{Cs}$/u, "")}…` : text;
}

/**
 * Members' text within a line of ours, whose direction it must not change.
 * @param {string} text
 */
export function inline(text, limit = 120) {
  return el("bdi", {}, clip(text, limit));
}

/**
 * Members' text that may be very long. An option can be a whole document.
 * @param {string} text
 */
export function expandable(text, limit = 300) {
  const shown = el("bdi", { class: "prose", tabindex: "-1" }, clip(text, limit));
  if (text.length <= limit) return shown;
  const more = button("Show all", () => {
    shown.textContent = text;
    shown.focus();
    more.remove();
  });
  return el("span", {}, shown, " ", more);
}
