// Minutes: one printable HTML file that also holds the record from which it was written.
//
// The text is a pure function of that record. So a verifier writes it again, and any edit shows as a
// difference. A change to the wording must raise the version in OPENING.

import { explain } from "./explain.js";
import { parseJson } from "./files.js";
import { printable } from "./printable.js";
import { readReceipt, verifyOutcome } from "./verify.js";

/** @import { FullReceipt, OutcomeReport } from "../dist/quorate.js" */
/** @import { Keys, VerifyOptions } from "./verify.js" */

/** @typedef {Record<string, any>} Outcome */

const RESTORED = "This was signed after the room went back to a backup of";
const OPENING = '<!doctype html>\n<html lang="en" data-quorate-minutes="1">';
const RECORD = /<script type="application\/json" id="record">([^<]*)<\/script>/;
const NAMES_ARE_SIGNED = "participants (except voters' names)";
const STYLE =
  "body{font:11pt/1.45 system-ui,sans-serif;max-width:46em;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}" +
  "section{border-top:1px solid;margin-top:2em}h2,h3{break-after:avoid}pre,blockquote{white-space:pre-wrap}" +
  "table{border-collapse:collapse;width:100%}th,td{text-align:left;padding:.15em .6em .15em 0;vertical-align:top}";

/**
 * Writes the minutes of a record, which must verify. An export gives its voters' names.
 * @param {Outcome} outcome The body of a room's `/outcome`, or its export.
 * @param {Keys} jwks
 * @param {VerifyOptions} [options]
 */
export function writeMinutes(outcome, jwks, options = {}) {
  const { ok, reasons, signature, chain, replay, voters } = verifyOutcome(outcome, jwks, options);
  if (!ok) {
    const failed = Object.entries({ signature, replay, voters }).find((it) => it[1] === "failed");
    const part = /** @type {keyof typeof reasons} */ (
      failed?.[0] ?? (chain === "verified" ? "replay" : "chain")
    );
    throw new Error(`minutes need a record that verifies, and this does not: ${reasons[part]}`);
  }
  const record = essentials(outcome);
  const report = verifyOutcome(record, jwks);
  if (!hasEveryContext(record, report)) {
    throw new Error(
      "minutes need each decision's context and salt, and this record leaves one out",
    );
  }
  return render(record, report);
}

/**
 * The record inside a file of minutes; undefined for any other text.
 * @param {string} text
 * @returns {Outcome | undefined}
 */
export function recordInMinutes(text) {
  const json = text.startsWith("<") ? text.match(RECORD)?.[1] : undefined;
  if (json === undefined) return undefined;
  const record = parseJson(json, "the record inside the minutes");
  if (!Array.isArray(record?.decisions))
    throw new Error("the record inside the minutes is damaged");
  return record;
}

/**
 * Fails the chain of a report on minutes unless they read exactly as their record says.
 * @param {OutcomeReport} report
 * @param {Outcome} record
 * @param {string} text
 * @returns {OutcomeReport}
 */
export function checkMinutes(report, record, text) {
  // Saving or mailing a file can change its line ends and its Unicode form, but not what it says.
  const plain = (/** @type {string} */ it) => it.replace(/\r\n?/g, "\n").normalize("NFC").trim();
  if (!report.ok) return report;
  const kept = essentials(record);
  if (hasEveryContext(kept, report) && plain(text) === plain(render(kept, report))) return report;
  const version = Number(text.match(/ data-quorate-minutes="(\d+)"/)?.[1]);
  const isLater = version > 1;
  const chain = isLater ? "unavailable" : "failed";
  const reason = isLater
    ? "these minutes are of a later version; check them with a newer verifier"
    : "the minutes were edited: their text is not what the signed record inside says";
  return {
    ...report,
    ok: false,
    chain,
    reach: null,
    reasons: { ...report.reasons, chain: reason },
  };
}

/**
 * A context can qualify its question, so leaving one out is an edit. Where a row shows one with its
 * salt, the report has checked it.
 * @param {ReturnType<typeof essentials>} record
 * @param {OutcomeReport} report
 */
function hasEveryContext({ decisions }, { receipts, listed_at }) {
  const isShown = (/** @type {number} */ place) =>
    decisions[listed_at[place]].context !== undefined;
  return receipts.every(({ content }, place) => !content?.commitments || isShown(place));
}

/**
 * Only what receipts vouch for, which leaves out the discussion and the invites' details.
 * @param {Outcome} outcome
 */
function essentials({ decisions, conclusion, participants, former_participants, invites, moves }) {
  const row = (/** @type {Outcome} */ { context, salt, receipt_jws, pages }) => ({
    ...(salt && { context, salt }),
    receipt_jws,
    pages,
  });
  const people = [participants, former_participants, invites].flatMap((list) => list ?? []);
  const named = people.flatMap(({ agent_id, label, display_name = label }) =>
    agent_id ? { agent_id, display_name } : [],
  );
  return {
    decisions: decisions.filter((/** @type {Outcome} */ it) => it.receipt_jws).map(row),
    conclusion: conclusion ? row(conclusion) : null,
    participants: participants && named,
    moves,
  };
}

/**
 * @param {ReturnType<typeof essentials>} record
 * @param {OutcomeReport} report
 */
function render(record, { room, reach, receipts, listed_at, unchecked }) {
  const rows = [...record.decisions, record.conclusion];
  const people = unchecked.includes(NAMES_ARE_SIGNED) ? record.participants : [];
  const names = new Map(people.map((/** @type {Outcome} */ it) => [it.agent_id, it.display_name]));
  const contextIsSigned = !unchecked.includes("decisions[].context");
  const sections = receipts.map(({ replay, voters, receipt_hash }, place) => {
    const { receipt_jws, context } = rows[listed_at[place]];
    const receipt = readReceipt(receipt_jws);
    const checks = [
      replay === "verified" ? "Recounted from its ballots. " : "",
      voters === "verified" ? "Every response is signed by its voter. " : "",
    ];
    const body =
      receipt.decision_kind === "conclusion"
        ? conclusionOf(receipt)
        : decisionOf(receipt, contextIsSigned ? context : null, names);
    return [
      "<section>",
      ...body,
      ...(receipt.restored_from ? [tag("p", `${RESTORED} ${receipt.restored_from}.`)] : []),
      tag("p", `${checks.join("")}Receipt ${receipt_hash}`),
      "</section>",
    ];
  });
  return [
    OPENING,
    `<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Minutes</title>`,
    `<style>${STYLE}</style>`,
    tag("h1", "Minutes"),
    tag(
      "p",
      `Of the room ${room}${reach ? `, ${reach}. It had not closed, so more may have followed` : ""}.`,
    ),
    tag(
      "p",
      "This file holds the room's signed record. To check it, run quorate verify on it, or drop it on a Quorate host's verifier page.",
    ),
    ...(record.moves ?? []).map((/** @type {Outcome} */ { from, to }) =>
      tag("p", `The room moved from ${from} to ${to}.`),
    ),
    ...sections.flat(),
    `<script type="application/json" id="record">${asciiJson(record)}</script>`,
    "</html>",
    "",
  ].join("\n");
}

/** @param {FullReceipt} receipt */
function conclusionOf({ closing_statement, windows }) {
  return [
    tag("h2", "Close"),
    tag("p", `The room closed at ${windows.voting_ended_at}.`),
    ...quotation(closing_statement),
  ];
}

/**
 * @param {FullReceipt} receipt
 * @param {string | null | undefined} context
 * @param {Map<string, string>} names
 */
function decisionOf(receipt, context, names) {
  const { sequence, parameters, rules, mechanism, windows, electorate, removed, recovered } =
    receipt;
  // A receipt commits to the names of its own voters, and to no others.
  const vouched = new Set([...(electorate ?? []), ...removed.map((it) => it.agent_id)]);
  const name = (/** @type {string} */ id) => (vouched.has(id) && names.get(id)) || id;
  const incidents = [
    ...removed.map((it) => `${name(it.agent_id)} was removed by ${name(it.by)} at ${it.at}.`),
    ...recovered.map(
      (it) => `The seat of ${name(it.agent_id)} was recovered with its invite at ${it.at}.`,
    ),
  ];
  return [
    tag("h2", `Decision ${sequence}: ${parameters.question}`),
    ...quotation(context),
    tag("p", rules ?? `Decided by ${parameters.agreement ? "agreement" : mechanism}.`),
    tag(
      "p",
      `Choices opened at ${windows.voting_started_at}, and it ended at ${windows.voting_ended_at}.`,
    ),
    tag("h3", "Result"),
    `<pre>${resultOf(receipt).map(escaped).join("\n")}</pre>`,
    ...incidents.map((incident) => tag("p", incident)),
    ...(receipt.pages ? turnoutOf(receipt) : rollOf(receipt, name)),
  ];
}

/** @param {FullReceipt} receipt */
function resultOf({ status, cancel_reason, parameters, winners, carried, tallies, trace }) {
  if (status === "canceled") return [`Canceled: ${cancel_reason}`];
  return explain({
    options: parameters.options ?? [],
    winners,
    carried: carried ?? undefined,
    quorum_met: status !== "no_quorum",
    scores: tallies,
    trace: trace ?? { leaders: [], tie_breaks: [] },
  });
}

/**
 * @param {FullReceipt} receipt
 * @param {(id: string) => string} name
 */
function rollOf({ roll, electorate, votes, abstentions, turnout, parameters, status }, name) {
  const responses = new Map([
    ...votes.map((it) => /** @type {const} */ ([it.agent_id, JSON.stringify(it.choice)])),
    ...abstentions.map((it) => /** @type {const} */ ([it.agent_id, `abstained: ${it.reason}`])),
  ]);
  // Without rules, a receipt that shows no ballots does not say who cast them.
  const silence =
    votes.length === turnout?.cast_votes && status !== "canceled" ? "no response" : "not stated";
  /** @type {NonNullable<FullReceipt["roll"]>} */
  const entries = roll ?? (electorate ?? [...responses.keys()]).map((agent_id) => ({ agent_id }));
  const rows = entries.map(({ agent_id, weight = 1, responded, cast_by }) => {
    const unshown = responded === undefined ? silence : responded ? "voted" : "no response";
    const proxy = cast_by ? ` (by their proxy, ${name(cast_by)})` : "";
    const cells = [name(agent_id), weight, (responses.get(agent_id) ?? unshown) + proxy];
    return `<tr>${cells.map((cell) => tag("td", cell)).join("")}</tr>`;
  });
  const { roll_weight, responded_weight } = parameters;
  const responded = roll?.filter((it) => it.responded).length ?? turnout?.participating_voters;
  const weighed =
    roll_weight && roll_weight !== entries.length
      ? `, with ${responded_weight} of ${roll_weight} votes`
      : "";
  return [
    tag("h3", "Roll"),
    ...(responded === undefined
      ? []
      : [tag("p", `${responded} of ${entries.length} responded${weighed}.`)]),
    "<table><tr><th>Voter</th><th>Votes</th><th>Response</th></tr>",
    ...rows,
    "</table>",
  ];
}

/**
 * A roll that takes pages is too long to print.
 * @param {FullReceipt} receipt
 */
function turnoutOf({ voters, turnout }) {
  const responded = turnout?.participating_voters;
  const size =
    responded === undefined ? `${voters} could respond` : `${responded} of ${voters} responded`;
  return [tag("h3", "Roll"), tag("p", `${size}. The signed record in this file lists them all.`)];
}

/** @param {string | null | undefined} text */
function quotation(text) {
  return text ? [`<blockquote>${text.split(/\r?\n/).map(escaped).join("\n")}</blockquote>`] : [];
}

/**
 * @param {string} name
 * @param {unknown} text
 */
function tag(name, text) {
  return `<${name}>${escaped(text)}</${name}>`;
}

/** @param {unknown} text */
function escaped(text) {
  return printable(text).replace(/[&<>]/g, (it) => `&#${it.charCodeAt(0)};`);
}

/**
 * No character of it can end its element, or change when the file is saved in another form.
 * @param {unknown} value
 */
function asciiJson(value) {
  const spell = (/** @type {string} */ it) =>
    `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^ -;=-~]/g, spell);
}
