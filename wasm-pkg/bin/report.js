// A verification report in plain words.

import { explain } from "../src/explain.js";

/** @import { LogReport, OutcomeReport, ReceiptContent, ReceiptReport, Verdict } from "../dist/quorate.js" */
/** @import { Trust } from "./verify.js" */

const LONGEST_TEXT = 200;
const MOST_TALLIES = 10;

const WITHOUT_WINNER = {
  completed: "no winner",
  rejected: "no option passed",
  tied: "tied, no winner",
  no_quorum: "too few took part",
  canceled: "canceled",
};

/**
 * @param {OutcomeReport} report
 * @param {Trust} trust
 * @param {LogReport} [log]
 */
export function describe(report, trust, log) {
  const { receipts, room } = report;
  return [
    ...receipts.flatMap((receipt, index) => [...describeReceipt(receipt, index), ""]),
    ...(room ? [`Room       ${clip(room)}`] : []),
    ...describeTrust(receipts, trust),
    `Signature  ${check(report.signature, report.reasons.signature)}`,
    `Chain      ${check(report.chain, report.reasons.chain)}`,
    `Recount    ${check(report.replay, report.reasons.replay)}`,
    `Voters     ${check(report.voters, report.reasons.voters)}`,
    ...(log ? describeLog(log) : []),
    ...(report.unchecked.length > 0 ? [`Unchecked  ${report.unchecked.join(", ")}`] : []),
    "",
    headline(report),
  ];
}

/** @param {OutcomeReport} report */
function headline({ ok, reach, replay }) {
  if (!ok) return "NOT VERIFIED";
  return `OK${reach ? ` ${reach}` : ""}${replay === "verified" ? "" : ", without a full recount"}`;
}

/** @param {LogReport} log */
function describeLog({ inclusion, consistency, reasons, not_logged }) {
  return [
    `Logged     ${check(inclusion, reasons.inclusion)}`,
    ...not_logged.map((hash) => `           not yet: ${hash}`),
    `History    ${check(consistency, reasons.consistency)}`,
  ];
}

/**
 * @param {ReceiptReport[]} receipts
 * @param {Trust} trust
 */
function describeTrust(receipts, { source, chosen_by, ignored_keys_in_file }) {
  const used = new Set(
    receipts.flatMap(({ key }) => (key ? `${quote(key.kid)} (x ${key.x})` : [])),
  );
  const whose = chosen_by === "user" ? "which you supplied" : "the issuer's own";
  return [
    `Keys from  ${source === null ? "nowhere: no receipt names an issuer" : `${source}, ${whose}`}`,
    ...[...used].map((key) => `           trusted ${key}`),
    ...(ignored_keys_in_file ? ["           the keys inside the checked file were ignored"] : []),
  ];
}

/**
 * @param {ReceiptReport} receipt
 * @param {number} index
 */
function describeReceipt({ content, signature, replay, voters, reasons, receipt_hash }, index) {
  const hash = `  Receipt    ${receipt_hash}`;
  const recount = `  Recount    ${check(replay, reasons.replay)}`;
  if (!content) {
    const lines = [`Receipt ${index + 1}`, `  Signature  ${check(signature, reasons.signature)}`];
    return signature === "verified" ? [...lines, recount] : lines;
  }
  if (content.decision_kind === "conclusion") {
    const statement = content.closing_statement ? `: ${quote(content.closing_statement)}` : "";
    return [`Conclusion${statement}`, recount, hash];
  }
  const { sequence, parameters } = content;
  const title = `Decision ${sequence}${parameters.question ? `: ${quote(parameters.question)}` : ""}`;
  const signed = voters === "failed" ? [`  Voters     ${check(voters, reasons.voters)}`] : [];
  return [title, ...describeResult(content), recount, ...signed, hash];
}

/** @param {ReceiptContent} content */
function describeRuledCount({
  rules,
  status,
  parameters,
  winners,
  carried,
  tallies,
  trace,
  cancel_reason,
}) {
  const lines = [`  Rules      ${rules}`];
  if (!trace)
    return [...lines, `  Result     ${WITHOUT_WINNER[status]}: ${quote(cancel_reason ?? "")}`];
  const [result, ...working] = explain({
    options: (parameters.options ?? []).map(clip),
    winners: winners.map(clip),
    carried: carried ?? undefined,
    quorum_met: status !== "no_quorum",
    scores: Object.fromEntries(
      Object.entries(tallies).map(([option, score]) => [clip(option), score]),
    ),
    trace,
  });
  return [
    ...lines,
    `  Result     ${result}`,
    ...working.filter(Boolean).map((line) => `             ${line}`),
  ];
}

/** @param {ReceiptContent} content */
function describeCount({ winner, status, mechanism, parameters, tallies, trace, cancel_reason }) {
  const result = winner === null ? WITHOUT_WINNER[status] : `${quote(winner)} won`;
  const method = parameters.agreement ? "agreement" : clip(mechanism);
  const lines = [`  Result     ${result} (${method})`];
  if (cancel_reason) lines.push(`  Reason     ${quote(cancel_reason)}`);

  const ranked = Object.entries(tallies).sort(([, a], [, b]) => b - a);
  for (const [place, [option, score]] of ranked.slice(0, MOST_TALLIES).entries()) {
    const label = place === 0 ? "Tallies" : "";
    lines.push(`  ${label.padEnd(9)}  ${`${Number(score.toFixed(3))}`.padEnd(7)} ${quote(option)}`);
  }
  if (ranked.length > MOST_TALLIES)
    lines.push(`             and ${ranked.length - MOST_TALLIES} more`);

  if (trace?.rounds) lines.push(`  Rounds     ${trace.rounds.length} (the last is shown)`);
  if (trace?.tie_breaks.length) {
    lines.push(`  Ties       ${trace.tie_breaks.length} settled by a draw from the decision's id`);
  }
  return lines;
}

/** @param {ReceiptContent} content */
function describeResult(content) {
  const { status, turnout, parameters } = content;
  const lines = content.rules === null ? describeCount(content) : describeRuledCount(content);
  if (turnout && status !== "canceled") {
    const { cast_votes: cast, participating_voters = cast } = turnout;
    const voters = content.voters ?? turnout.eligible_voters;
    const quorum = content.quorum && content.quorum > 1 ? `; the quorum was ${content.quorum}` : "";
    const abstained =
      participating_voters > cast ? `, ${participating_voters - cast} abstained` : "";
    const { roll_weight = voters, responded_weight } = parameters;
    const weighed =
      roll_weight === voters ? "" : `, with ${responded_weight} of ${roll_weight} votes`;
    lines.push(`  Turnout    ${cast} of ${voters} chose${abstained}${weighed}${quorum}`);
  }
  for (const { agent_id, by, had_responded } of content.removed) {
    const lost = had_responded ? ", and their response was dropped" : "";
    lines.push(`  Removed    ${quote(agent_id)} by ${quote(by)}${lost}`);
  }
  for (const { agent_id, at } of content.recovered) {
    lines.push(`  Recovered  the seat of ${quote(agent_id)}, at ${clip(at)}`);
  }
  if (content.restored_from) {
    lines.push(
      `  Restored   after the room went back to a backup of ${clip(content.restored_from)}`,
    );
  }
  return lines;
}

/**
 * @param {Verdict} verdict
 * @param {string} reason
 */
function check(verdict, reason) {
  return `${verdict === "failed" ? "FAILED" : verdict}: ${reason}`;
}

/** @param {string} text */
function clip(text) {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

function quote(text = "") {
  return JSON.stringify(clip(text));
}
