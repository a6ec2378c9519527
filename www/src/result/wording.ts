// A result, its ballots and its tie-breaks, in sentences.

import type { CastVote, ReceiptContent, TieBreak } from "quorate";
import { clip, counted, labelsOf, listed, number, quoted } from "../ui/format.ts";
import type { Shape } from "./mechanisms.ts";

const TIED_NAMED = 4;

/** Gives an option's short name, by its index or its text. */
export function labeller({ parameters: { options = [] } }: ReceiptContent, limit?: number) {
  const labels = labelsOf(options, limit);
  // A receipt's trace or its ballots may name an option that it does not sign.
  return (option: number | string) =>
    typeof option === "number"
      ? (labels[option] ?? `Option ${option + 1}`)
      : (labels[options.indexOf(option)] ?? clip(option, limit ?? 80));
}

export function ballotText(
  choice: CastVote["choice"],
  shape: Shape,
  label: (it: string) => string,
) {
  if (typeof choice === "string") return label(choice);
  if (!Array.isArray(choice)) {
    const amounts = Object.entries(choice).sort(([, a], [, b]) => b - a);
    return amounts.map(([option, amount]) => `${label(option)}: ${number(amount)}`).join(" · ");
  }
  const rank = (place: number) => (shape === "ranking" ? `${place + 1}. ` : "");
  return choice.map((option, place) => rank(place) + label(option)).join(" · ");
}

export function resultInBrief(content: ReceiptContent) {
  const { winner, winners, carried, status } = content;
  const named = (options: string[]) => `\u2068${options.map(labeller(content)).join(", ")}\u2069`;
  if (carried !== null && status !== "no_quorum") return carried ? "Carried" : "Not carried";
  if (winners.length > 1) return `Elected: ${clip(named(winners), 200)}`;
  if (winner !== null) return `Winner: ${named([winner])}`;
  return status === "canceled" ? "Canceled" : status === "no_quorum" ? "No quorum" : "No winner";
}

/** What belongs beside a result wherever it is shown, such as "2 voters removed"; empty if nothing. */
export function changesToSeats({ removed, recovered }: ReceiptContent) {
  const seats = new Set(recovered.map((it) => it.agent_id)).size;
  const removals = removed.length > 0 ? [`${counted(removed.length, "voter")} removed`] : [];
  return listed([...removals, ...(seats > 0 ? [`${counted(seats, "seat")} recovered`] : [])]);
}

export function whyNoWinner({ status, turnout, parameters, cancel_reason }: ReceiptContent) {
  if (status === "canceled")
    return `The reason given: ${quoted(clip(cancel_reason ?? "none", 500))}`;
  if (status === "no_quorum") return "Too few eligible voters responded.";
  if (status === "tied") return "The leading options were level, and a tie does not pass.";
  if (turnout?.cast_votes === 0) return "Nobody cast a ballot.";
  if (parameters.agreement) return "The voters did not all accept the same option.";
  return "No option had enough support to pass.";
}

export function motionSentence(content: ReceiptContent) {
  const [needed, option] = [content.trace?.needed, content.parameters.options?.[0]];
  if (needed === undefined || content.status === "no_quorum") return null;
  const votes = new Map(Object.entries(content.tallies)).get(option ?? "") ?? 0;
  const name = `\u2068${labeller(content, 60)(0)}\u2069`;
  return `To carry, ${name} needed ${counted(needed, "vote")}, and got ${number(votes)}.`;
}

export function quorumSentence({ quorum, quorum_met }: ReceiptContent) {
  if (quorum === null) return "";
  if (quorum <= 1) {
    return quorum_met === false ? "One response would have been enough." : "No quorum was set.";
  }
  const ending = quorum_met === null ? "" : quorum_met ? ", and was met" : ", and was not met";
  return `The quorum was ${number(quorum)}${ending}.`;
}

/** One sentence for all the draws of a count, or nothing if there were none. */
export function tieBreakSentence(content: ReceiptContent) {
  const draws = content.trace?.tie_breaks ?? [];
  const last = draws.at(-1);
  if (!last) return null;
  const label = labeller(content, 60);
  const tied =
    last.tied.length > TIED_NAMED
      ? `${number(last.tied.length)} options`
      : listed(last.tied.map((index) => quoted(label(index))));
  const [where, effect] = placeOfTie(content, last);
  const earlier =
    draws.length > 1 ? `, after ${counted(draws.length - 1, "earlier draw")} of the same kind` : "";
  return `${tied} tied ${where}, and a draw that anyone can repeat from the decision’s id ${effect} ${quoted(label(last.picked))}${earlier}.`;
}

function placeOfTie(content: ReceiptContent, { round, tied, picked }: TieBreak) {
  const { mechanism, winners, parameters } = content;
  if (round === null) return [winners.length > 1 ? "for a seat" : "for first place", "picked"];
  if (mechanism === "stv") {
    const isOut = content.trace?.stages?.[round]?.excluded === picked;
    const hasSurplus = content.trace?.stages?.[round]?.surplus_of === picked;
    const effect = isOut ? "excluded" : hasSurplus ? "first moved the surplus of" : "picked";
    return [`at stage ${round + 1}`, effect];
  }
  // One option drops out in each round.
  const wereAllLevel = (parameters.options?.length ?? 0) - round === tied.length;
  return [`${wereAllLevel ? "" : "for last place "}in round ${round + 1}`, "eliminated"];
}
