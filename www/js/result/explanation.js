// Why an option won, drawn from what its receipt signs.

import { bar } from "../ui/bar.js";
import { el } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { counted, expandable, number, percent } from "../ui/text.js";
import { describeMechanism } from "./mechanisms.js";
import { drawStages, motionSentence } from "./rules.js";
import { drawPairwise, drawRounds } from "./tables.js";
import { changesToSeats, resultInBrief, tieBreakSentence, whyNoWinner } from "./wording.js";

/** @import { ReceiptContent } from "quorate" */

/**
 * @param {ReceiptContent} content
 * @param {boolean} isCredible False when the recount contradicts it.
 */
export function explain(content, isCredible) {
  const changes = changesToSeats(content);
  const outcome = [
    drawOutcome(content, isCredible),
    changes && el("p", { class: "notice seats" }, `While it was open: ${changes}.`),
  ];
  if (content.status === "canceled") return outcome;
  const tieBreak = tieBreakSentence(content);
  return [
    ...outcome,
    tieBreak && el("p", { class: "notice tie-break" }, el("b", {}, "Tie-break. "), tieBreak),
    drawStages(content) ?? drawTallies(content),
    drawRounds(content),
    drawPairwise(content),
    drawTurnout(content),
  ];
}

/**
 * @param {ReceiptContent} content
 * @param {boolean} isCredible
 */
function drawOutcome(content, isCredible) {
  const { winner, winners, rules, mechanism, parameters, status } = content;
  const { rule } = describeMechanism(mechanism, parameters.agreement);
  const motion = motionSentence(content);
  const elected =
    winners.length > 1 &&
    winners.flatMap((it, place) => [place > 0 && el("br"), `${place + 1}. `, expandable(it)]);
  const [label, headline, why] =
    winner === null || motion
      ? [
          isCredible ? "Result" : "Claimed result",
          resultInBrief(content),
          motion ?? [...whyNoWinner(content), " "],
        ]
      : [
          isCredible ? (elected ? "Elected, in order" : "Winner") : "Claimed winner",
          elected || expandable(winner),
          [],
        ];
  return el(
    "div",
    { class: winner !== null && isCredible ? "outcome won" : "outcome" },
    el("p", { class: "eyebrow" }, label),
    el("p", { class: "headline" }, headline),
    el("p", {}, why, rules ?? (!["canceled", "no_quorum"].includes(status) && rule)),
  );
}

/** @param {ReceiptContent} content */
function drawTallies({ tallies, winner, winners, mechanism, parameters, turnout, trace, status }) {
  const rows = Object.entries(tallies).sort(
    ([a, ofA], [b, ofB]) => ofB - ofA || Number(b === winner) - Number(a === winner),
  );
  const isRunoff = mechanism === "ranked_choice";
  // A runoff's majority is of the ballots that still rank an option.
  const ballots = isRunoff ? rows.reduce((sum, [, held]) => sum + held, 0) : turnout?.cast_votes;
  const wasCounted = status !== "no_quorum" || rows.some(([, score]) => score !== 0);
  if (rows.length === 0 || ballots === 0 || !wasCounted) return null;

  const { unit } = describeMechanism(mechanism);
  const { pass_threshold, plurality_fallthrough } = parameters;
  const isShare = (isRunoff || pass_threshold !== undefined) && ballots !== undefined;
  const lowest = Math.min(0, rows[rows.length - 1][1]);
  const span = (isShare ? ballots : Math.max(rows[0][1], trace?.needed ?? 0)) - lowest || 1;
  const zero = -lowest / span;
  const needed = isShare && !plurality_fallthrough ? pass_threshold : undefined;
  const toCarry = trace?.needed;
  const line = toCarry === undefined ? needed : toCarry / span;
  /** @param {[string, number]} row */
  const draw = ([option, score]) =>
    el(
      "li",
      { class: winners.includes(option) && "won" },
      el("span", { class: "option" }, expandable(option, 160)),
      el(
        "span",
        { class: "score" },
        counted(score, unit),
        isShare && [" ", el("span", { class: "hint" }, percent(score / ballots))],
      ),
      bar({ from: zero, to: (score - lowest) / span, marker: lowest < 0 ? zero : line }),
    );
  return el(
    "div",
    { class: "part" },
    el("h4", {}, isRunoff ? "Final round" : "Tally"),
    pagedList({ kind: "tallies", draw, key: ([option]) => option, page: 12 }, rows).element,
    needed !== undefined &&
      el("p", { class: "hint" }, `The line marks ${percent(needed)} of the ballots.`),
    toCarry !== undefined &&
      el("p", { class: "hint" }, `The line marks the ${counted(toCarry, "vote")} needed to carry.`),
    isRunoff &&
      !trace?.rounds &&
      el("p", { class: "hint" }, "This receipt does not give the earlier rounds."),
  );
}

/** @param {ReceiptContent} content */
function drawTurnout({ turnout, voters, quorum, quorum_met, parameters }) {
  if (!turnout) return null;
  const [ballots, eligible] = [turnout.cast_votes, voters ?? turnout.eligible_voters];
  const responded = turnout.participating_voters ?? ballots;
  const share = responded / (eligible || 1);
  const { roll_weight: roll = eligible, responded_weight: present = responded } = parameters;
  return el(
    "div",
    { class: "part turnout" },
    el("h4", {}, "Turnout"),
    bar({
      to: present / (roll || 1),
      marker: quorum && quorum <= roll ? quorum / roll : undefined,
    }),
    el(
      "p",
      {},
      `${number(responded)} of ${counted(eligible, "eligible voter")} responded (${percent(share)}): `,
      `${counted(ballots, "ballot")} and ${counted(responded - ballots, "abstention")}. `,
      roll !== eligible && `They held ${number(present)} of ${counted(roll, "vote")}. `,
      quorum !== null && quorumWords(quorum, quorum_met),
    ),
  );
}

/**
 * @param {number} needed
 * @param {boolean | null} wasMet
 */
function quorumWords(needed, wasMet) {
  if (needed === 0) return "No quorum was set.";
  if (needed === 1) {
    return `One response ${wasMet === false ? "would have been" : "was"} enough.`;
  }
  const ending = wasMet === null ? "" : wasMet ? ", and was met" : ", and was not met";
  return `The quorum was ${number(needed)}${ending}.`;
}
