// A receipt's ballots, in the formats that spreadsheets and election counters read.

import { describeMechanism } from "../result/mechanisms.js";

/** @import { CastVote, FullReceipt } from "quorate" */

// Spreadsheets that split on semicolons or tabs start a cell wherever these stand.
const FORMULA_START = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

/**
 * One row for each response. Lists and maps take one column for each option.
 * @param {FullReceipt} receipt
 * @param {Map<string, string>} names
 */
export function toCsv(receipt, names) {
  const { mechanism, parameters, abstentions, roll } = receipt;
  const weights = new Map(roll?.map((it) => [it.agent_id, it.weight]));
  const isWeighted =
    parameters.roll_weight !== undefined &&
    parameters.roll_weight !== roll?.length &&
    !receipt.ballots;
  const { ballot } = describeMechanism(mechanism);
  const columns = ballot === "one" ? ["choice"] : (parameters.options ?? []);
  /** @param {CastVote["choice"]} choice */
  const cells = (choice) => {
    if (ballot === "one") return [typeof choice === "string" ? choice : JSON.stringify(choice)];
    const marks = marksOf(choice, ballot === "ranking");
    return columns.map((option) => marks.get(option));
  };
  const voter = (/** @type {string} */ id) => [
    id,
    ...(names.size > 0 ? [names.get(id)] : []),
    ...(isWeighted ? [weights.get(id)] : []),
  ];
  const blanks = columns.map(() => undefined);
  const rows = [
    [
      "voter",
      ...(names.size > 0 ? ["name"] : []),
      ...(isWeighted ? ["weight"] : []),
      "time",
      "response",
      "reason",
      ...columns,
    ],
    ...votesOf(receipt).map((it) => [
      ...voter(it.agent_id),
      it.cast_at,
      "ballot",
      "",
      ...cells(it.choice),
    ]),
    ...abstentions.map((it) => [
      ...voter(it.agent_id),
      it.declared_at,
      "abstention",
      it.reason,
      ...blanks,
    ]),
  ];
  // Excel needs the byte-order mark to read UTF-8.
  return `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
}

/**
 * Rankings, with their weights.
 * @param {FullReceipt} receipt
 */
export function toBlt(receipt) {
  const { options = [], question = "", rules } = receipt.parameters;
  const votes = votesOf(receipt);
  const numbers = new Map(options.map((option, index) => [option, index + 1]));
  const rankings = votes.map(({ choice }) =>
    [...marksOf(choice, true).keys()].flatMap((option) => numbers.get(option) ?? []),
  );
  const ballots = rankings.map((ranking, place) => [votes[place].weight, ...ranking, 0].join(" "));
  return [
    `${options.length} ${rules?.seats ?? 1}`,
    ...ballots,
    "0",
    ...options.map((option, index) => bltName(option, `Option ${index + 1}`)),
    bltName(question, "Untitled"),
    "",
  ].join("\n");
}

/**
 * An anonymous ballot stands under its tag.
 * @param {FullReceipt} receipt
 */
function votesOf({ votes, ballots }) {
  return (
    ballots?.map(({ choice, tag }) => ({ agent_id: tag ?? "", cast_at: "", choice, weight: 1 })) ??
    votes
  );
}

/**
 * BLT has no escapes. Counters split it at white space, and misread a quotation mark that stands alone.
 * @param {string} text
 * @param {string} ifBlank
 */
function bltName(text, ifBlank) {
  return `"${
    text
      .replaceAll('"', "'")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim() || ifBlank
  }"`;
}

/**
 * What a ballot gives each option: its rank, 1 for approval, or its amount.
 * @param {CastVote["choice"]} choice
 * @param {boolean} isRanking
 */
function marksOf(choice, isRanking) {
  if (typeof choice === "object" && !Array.isArray(choice)) return new Map(Object.entries(choice));
  return new Map([choice].flat().map((option, place) => [option, isRanking ? place + 1 : 1]));
}

/** @param {string | number | undefined} value */
function csvCell(value) {
  if (typeof value === "number") return String(value);
  return value ? `"${value.replace(FORMULA_START, "$1'").replaceAll('"', '""')}"` : "";
}
