// The runoff's rounds and the pairwise table. With 500 options either has a quarter of a million
// cells, so each shows the part that decided the result.

import { el } from "../ui/dom.js";
import { inline, number } from "../ui/text.js";
import { optionAt } from "./wording.js";

/** @import { ReceiptContent } from "quorate" */
/** @import { Child } from "../ui/dom.js" */

const OPTIONS_SHOWN = 20;
const ROUNDS_SHOWN = 20;

/** @param {ReceiptContent} content */
export function drawRounds(content) {
  const all = content.trace?.rounds;
  if (!all?.length) return null;
  const rounds = all.slice(-ROUNDS_SHOWN);
  const skipped = all.length - rounds.length;
  const lasted = (/** @type {number} */ option) =>
    rounds.filter(({ votes }) => votes[option] !== null).length;
  const standing = rounds[0].votes.flatMap((votes, option) => (votes === null ? [] : [option]));
  const options = byScore(content, standing)
    .sort((a, b) => lasted(b) - lasted(a))
    .slice(0, OPTIONS_SHOWN);

  const rows = options.map((option) => {
    const cells = rounds.map(({ votes, eliminated }) => {
      const held = votes[option] ?? null;
      const isOut = eliminated === option;
      const out = isOut && el("small", {}, "out ");
      return el("td", { class: isOut && "lost" }, out, held !== null && number(held));
    });
    return optionRow(content, option, "", cells);
  });
  const exhausted =
    rounds.some((round) => round.exhausted > 0) &&
    el(
      "tr",
      { class: "hint" },
      el("th", { scope: "row" }, "No choice left"),
      rounds.map((round) => el("td", {}, number(round.exhausted))),
    );
  const isCut = skipped > 0 || standing.length > options.length;
  return table({
    title: "Runoff rounds",
    columns: rounds.map((_, place) => `Round ${skipped + place + 1}`),
    rows: [...rows, exhausted],
    note: isCut
      ? `The last ${rounds.length} of ${all.length} rounds, for the ${options.length} options that did best. The receipt holds them all.`
      : "The ballots that each option held in each round.",
  });
}

/** @param {ReceiptContent} content */
export function drawPairwise(content) {
  const matrix = content.trace?.pairwise;
  if (!matrix?.length) return null;
  const options = byScore(content, [...matrix.keys()]).slice(0, OPTIONS_SHOWN);
  const letter = (/** @type {number} */ place) => String.fromCharCode(65 + place);
  const rows = options.map((option, place) => {
    const cells = options.map((rival) => {
      if (rival === option) return el("td", { class: "self" });
      const [won, lost] = [matrix[option][rival], matrix[rival][option]];
      const tone = won > lost ? "beat" : won < lost && "lost";
      return el("td", { class: tone }, `${number(won)}–${number(lost)}`);
    });
    return optionRow(content, option, letter(place), cells);
  });
  const cut =
    matrix.length > options.length
      ? ` These are the ${options.length} leading options of ${matrix.length}; the receipt holds them all.`
      : "";
  return table({
    title: "Head to head",
    columns: options.map((option, place) => [
      `vs ${letter(place)}`,
      el("span", { class: "unseen" }, ": ", inline(optionAt(content, option), 60)),
    ]),
    rows,
    note: `Ballots that prefer the row’s option, then those that prefer the column’s.${cut}`,
  });
}

/**
 * Best first.
 * @param {ReceiptContent} content
 * @param {number[]} options
 */
function byScore(content, options) {
  const scores = new Map(Object.entries(content.tallies));
  const score = (/** @type {number} */ option) => {
    const text = optionAt(content, option);
    return text === content.winner ? Number.MAX_VALUE : (scores.get(text) ?? 0);
  };
  return options.toSorted((a, b) => score(b) - score(a));
}

/**
 * @param {ReceiptContent} content
 * @param {number} option
 * @param {string} letter
 * @param {HTMLElement[]} cells
 */
export function optionRow(content, option, letter, cells) {
  const text = optionAt(content, option);
  const label = [letter && el("span", { class: "letter" }, `${letter} `), inline(text, 60)];
  const heading = el("th", { scope: "row" }, label);
  return el("tr", { class: content.winners.includes(text) && "won" }, heading, cells);
}

/** @param {{title: string, columns: (Child | Child[])[], rows: Child[], note: string}} parts */
export function table({ title, columns, rows, note }) {
  const headings = ["Option", ...columns].map((label) => el("th", { scope: "col" }, label));
  const grid = el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, rows));
  return el(
    "div",
    { class: "part" },
    el("h4", {}, title),
    // Focusable, so that the keyboard can scroll it.
    el("div", { class: "scroller", tabindex: "0", role: "group", "aria-label": title }, grid),
    el("p", { class: "hint" }, note),
  );
}
