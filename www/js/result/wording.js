// A result and its tie-breaks, in sentences.

import { clip, counted, inline, number } from "../ui/text.js";

/** @import { ReceiptContent, TieBreak } from "quorate" */

const TIED_NAMED = 4;
const lists = new Intl.ListFormat("en-GB");

/**
 * A receipt's trace may name an option that it does not sign.
 * @param {ReceiptContent} content
 * @param {number} index
 */
export function optionAt({ parameters }, index) {
  return parameters.options?.[index] ?? `Option ${index + 1}`;
}

/** @param {ReceiptContent} content */
export function resultInBrief({ winner, winners, carried, status }) {
  if (carried !== null && status !== "no_quorum") return [carried ? "Carried" : "Not carried"];
  if (winners.length > 1) return ["Elected: ", inline(winners.join(", "))];
  if (winner !== null) return ["Winner: ", inline(winner)];
  return [status === "canceled" ? "Canceled" : status === "no_quorum" ? "No quorum" : "No winner"];
}

/**
 * What belongs beside a result wherever it is shown, such as "2 voters removed"; empty if nothing.
 * @param {ReceiptContent} content
 */
export function changesToSeats({ removed, recovered }) {
  const seats = new Set(recovered.map((it) => it.agent_id)).size;
  const removals = removed.length > 0 ? [`${counted(removed.length, "voter")} removed`] : [];
  return lists.format([...removals, ...(seats > 0 ? [`${counted(seats, "seat")} recovered`] : [])]);
}

/**
 * Why nothing won.
 * @param {ReceiptContent} content
 */
export function whyNoWinner({ status, turnout, parameters, cancel_reason }) {
  if (status === "canceled") return ["The reason given: ", inline(cancel_reason ?? "none", 500)];
  if (status === "no_quorum") return ["Too few eligible voters responded."];
  if (status === "tied") return ["The leading options were level, and a tie does not pass."];
  if (turnout?.cast_votes === 0) return ["Nobody cast a ballot."];
  if (parameters.agreement) return ["The voters did not all accept the same option."];
  return ["No option had enough support to pass."];
}

/**
 * One sentence for all the draws of a count, or nothing if there were none.
 * @param {ReceiptContent} content
 */
export function tieBreakSentence(content) {
  const draws = content.trace?.tie_breaks ?? [];
  const last = draws.at(-1);
  if (!last) return null;
  const picked = quoted(optionAt(content, last.picked));
  const inRound =
    content.mechanism === "stv"
      ? [`at stage ${(last.round ?? 0) + 1}`, `picked ${picked}`]
      : [`for last place in round ${(last.round ?? 0) + 1}`, `eliminated ${picked}`];
  const prize = content.winners.length > 1 ? "for a seat" : "for first place";
  const [tie, effect] = last.round === null ? [prize, `picked ${picked}`] : inRound;
  const earlier =
    draws.length > 1 ? `, after ${counted(draws.length - 1, "earlier draw")} of the same kind` : "";
  return `${tiedOptions(content, last)} tied ${tie}, and a draw that anyone can repeat from the decision’s id ${effect}${earlier}.`;
}

/**
 * @param {ReceiptContent} content
 * @param {TieBreak} draw
 */
function tiedOptions(content, { tied }) {
  if (tied.length > TIED_NAMED) return `${number(tied.length)} options`;
  return lists.format(tied.map((index) => quoted(optionAt(content, index))));
}

/**
 * The marks around the text keep its direction from affecting the sentence.
 * @param {string} text
 */
function quoted(text) {
  return `“\u2068${clip(text, 60)}\u2069”`;
}
