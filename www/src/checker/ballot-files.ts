// A receipt's ballots, in the formats that spreadsheets and election counters read.

import type { CastVote, FullReceipt } from "quorate";
import { describeMechanism } from "../result/mechanisms.ts";
import { csvOf } from "../ui/csv.ts";

/** One row for each response. Lists and maps take one column for each option. */
export function toCsv(receipt: FullReceipt, names: Map<string, string>) {
  const { mechanism, parameters, abstentions, roll } = receipt;
  const weights = new Map(roll?.map((it) => [it.agent_id, it.weight]));
  const isWeighted =
    parameters.roll_weight !== undefined &&
    parameters.roll_weight !== roll?.length &&
    !receipt.ballots;
  const { ballot } = describeMechanism(mechanism);
  const columns = ballot === "one" ? ["choice"] : (parameters.options ?? []);
  const cells = (choice: CastVote["choice"]) => {
    if (ballot === "one") return [typeof choice === "string" ? choice : JSON.stringify(choice)];
    const marks = marksOf(choice, ballot === "ranking");
    return columns.map((option) => marks.get(option));
  };
  const voter = (id: string) => [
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
  return csvOf(rows);
}

/** Rankings, with their weights. */
export function toBlt(receipt: FullReceipt) {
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

/** An anonymous ballot stands under its tag. */
function votesOf({ votes, ballots }: FullReceipt) {
  return (
    ballots?.map(({ choice, tag }) => ({ agent_id: tag ?? "", cast_at: "", choice, weight: 1 })) ??
    votes
  );
}

/** BLT has no escapes. Counters split it at white space, and misread a quotation mark that stands alone. */
function bltName(text: string, ifBlank: string) {
  return `"${
    text
      .replaceAll('"', "'")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim() || ifBlank
  }"`;
}

/** What a ballot gives each option: its rank, 1 for approval, or its amount. */
function marksOf(choice: CastVote["choice"], isRanking: boolean) {
  if (typeof choice === "object" && !Array.isArray(choice)) return new Map(Object.entries(choice));
  return new Map([choice].flat().map((option, place) => [option, isRanking ? place + 1 : 1]));
}
