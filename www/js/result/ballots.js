// Who responded, and how: abstentions, removals, "find my ballot" and the ballots' files.

import { ask } from "../checker/client.js";
import { el, fill, messageOf } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { clip, counted, expandable, inline, number, sentence, time } from "../ui/text.js";
import { downloadButton } from "./download.js";
import { describeMechanism } from "./mechanisms.js";

/** @import { CastVote, ReceiptContent } from "quorate" */
/** @import { Child } from "../ui/dom.js" */

/**
 * Fills itself in once the checker has decoded the receipt's lists.
 * @param {string} hash
 * @param {ReceiptContent} content
 */
export function drawBallots(hash, content) {
  const holder = el("div", { class: "stack responses", "aria-busy": "true" });
  ask("listsOf", hash)
    .then(({ ballots, areAnonymous, abstentions, removed, recovered }) => [
      listed("Abstentions", abstentions, (it) => expandable(it.reason)),
      listed("Removed while it was open", removed, (it) => [
        "By ",
        inline(it.by),
        it.had_responded ? ". Their response was discarded." : ", before responding.",
      ]),
      listed("Recovered while it was open", recovered, (it) => [
        "Someone who held the seat’s invite took it over at ",
        time(it.at),
        ".",
      ]),
      ballots > 0 && drawFinder(hash, content, areAnonymous),
    ])
    .catch((error) => el("p", { class: "notice failed" }, sentence(messageOf(error))))
    .then((parts) => fill(holder, parts).removeAttribute("aria-busy"));
  return holder;
}

/**
 * A ballot in words.
 * @param {CastVote["choice"]} choice
 * @param {string} mechanism
 */
export function ballotText(choice, mechanism) {
  const short = (/** @type {string} */ option) => clip(option, 80);
  if (typeof choice === "string") return short(choice);
  if (!Array.isArray(choice)) {
    const amounts = Object.entries(choice).sort(([, a], [, b]) => b - a);
    return amounts.map(([option, amount]) => `${short(option)}: ${number(amount)}`).join(" · ");
  }
  const isRanking = describeMechanism(mechanism).ballot === "ranking";
  return choice.map((it, place) => (isRanking ? `${place + 1}. ` : "") + short(it)).join(" · ");
}

/**
 * @template {{agent_id: string, name?: string}} Entry
 * @param {string} title
 * @param {Entry[]} entries
 * @param {(entry: Entry) => Child | Child[]} describe
 */
function listed(title, entries, describe) {
  if (entries.length === 0) return null;
  const draw = (/** @type {Entry} */ it) => el("li", {}, voter(it), el("p", {}, describe(it)));
  const list = pagedList({ kind: "entries", draw, page: 5 }, entries);
  return el("div", { class: "part" }, el("h4", {}, title), list.element);
}

/**
 * @param {string} hash
 * @param {ReceiptContent} content
 * @param {boolean} areAnonymous
 */
function drawFinder(hash, { mechanism, sequence }, areAnonymous) {
  const input = el("input", { type: "search", autocomplete: "off", spellcheck: "false" });
  const status = el("p", { class: "hint", role: "status" });
  const results = el("ol", { class: "entries" });
  input.addEventListener("input", async () => {
    const query = input.value;
    const { shown, matches, tracked } = await ask("findResponses", hash, query);
    if (query !== input.value) return;
    if (areAnonymous) {
      fill(
        results,
        tracked && el("li", {}, el("p", {}, expandable(ballotText(tracked.choice, mechanism)))),
      );
      fill(
        status,
        query.trim() && (tracked ? "Found your ballot." : "No ballot has this tracker."),
      );
      return;
    }
    const rows = shown.map((it) => {
      const [what, at] =
        "choice" in it
          ? [ballotText(it.choice, mechanism), it.cast_at]
          : [`Abstained: ${it.reason}`, it.declared_at];
      const weight =
        "weight" in it && it.weight > 1 && `Counted as ${counted(it.weight, "vote")}. `;
      const notes = [weight, it.proxy && ["Cast by their proxy, ", inline(it.proxy), "."]].flat();
      const note = notes.some(Boolean) && el("p", { class: "hint" }, notes);
      return el("li", {}, voter(it, time(at)), el("p", {}, expandable(what)), note);
    });
    const first = matches > shown.length ? `; these are the first ${shown.length}` : "";
    const summary = matches
      ? `Found ${counted(matches, "response")}${first}.`
      : "No response matches. A receipt names voters by the participant id given on joining, or by their mandate’s subject.";
    fill(results, query.trim() && rows);
    fill(status, query.trim() && summary);
  });

  /** @param {"csv" | "blt"} format */
  const file = (format) =>
    downloadButton(`Ballots as ${format.toUpperCase()}`, `decision-${sequence}.${format}`, () =>
      ask("ballotFile", hash, format),
    );
  const isRanking = describeMechanism(mechanism).ballot === "ranking";
  const label = el(
    "span",
    { class: "hint" },
    areAnonymous ? "Your ballot’s tracker" : "Your participant id or, on a room’s page, your name",
  );
  return el(
    "div",
    { class: "part finder" },
    el("h4", {}, "Find my ballot"),
    el("label", { class: "field" }, label, input),
    status,
    results,
    el("p", { class: "row" }, file("csv"), isRanking && file("blt")),
  );
}

/**
 * @param {{agent_id: string, name?: string}} who
 * @param {HTMLElement} [when]
 */
function voter({ agent_id, name }, when) {
  const id = el("code", { class: "hint" }, inline(agent_id, 200));
  const byline = el("p", { class: "byline" }, name ? el("b", {}, inline(name)) : id, when);
  return name ? [byline, id] : [byline];
}
