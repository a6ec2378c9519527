// Records as people save them: reading one, and verifying whichever kind it is.

import * as wasm from "../dist/quorate.js";
import { isObject, named, receiptBytes } from "./boundary.js";
import { parseJson, unfenced } from "./files.js";
import { checkMinutes, recordInMinutes } from "./minutes.js";
import { withSavedPages } from "./recounting.js";
import { loneCheck, outcomeCheck, signedRows } from "./verify.js";

/** @import { OutcomeReport } from "../dist/quorate.js" */
/** @import { Keys, VerifyOptions } from "./verify.js" */

/**
 * One receipt, with any fields `shown` beside it, or a room's record in the form of `/outcome`.
 * `minutes` is the text of the file, if the record came inside minutes. `carriesKeys` says that the file also held keys, which prove nothing and are never used.
 * @typedef {(
 *   | {kind: "receipt", jws: string, shown?: Record<string, any>}
 *   | {kind: "outcome", outcome: Record<string, any>, minutes?: string}
 * ) & {carriesKeys: boolean}} SavedRecord
 */

const HAS_OFFSET = /(Z|[+-]\d\d:?\d\d)$/;
const WEB_PAGE = /\.x?html?$/i;
const ROOM_WITHOUT_SCHEME = /^[\w.:-]+\/r\/\w+$/;
// A record with this many unreadable receipts is junk, and asking each would take long.
const RECEIPTS_ASKED = 1000;

/**
 * Reads a bare JWS (wrapped or not), the body of `/outcome` or one of its rows, minutes, or the output of
 * `grp outcome --json`.
 * @param {string | Uint8Array | ArrayBuffer} file
 * @param {string} [name] The file's name. One that opens in a browser must be minutes.
 * @returns {SavedRecord}
 */
export function readRecord(file, name = "") {
  const text = unfenced(file);
  const saved = text.trim();
  const minuted = recordInMinutes(saved);
  if (minuted) return { kind: "outcome", outcome: minuted, minutes: saved, carriesKeys: false };
  // A browser would show whatever markup such a file hides in its JSON, none of which is checked.
  if (WEB_PAGE.test(name))
    throw new Error(`${name} is a web page, but not minutes that can be checked`);
  const value = /^[{["]/.test(saved) ? parseJson(text, "the file") : saved;
  const lists = [value, value?.decisions, value?.agenda, value?.chain?.decisions];
  for (const list of lists) for (const row of Array.isArray(list) ? list : [list]) respellTime(row);
  const carriesKeys = isObject(value) && ("keys" in value || "jwks" in value);
  if (Array.isArray(value?.decisions)) return { kind: "outcome", outcome: value, carriesKeys };
  if (Array.isArray(value?.chain?.decisions)) {
    return { kind: "outcome", outcome: fromOfficialCli(value), carriesKeys };
  }
  const { receipt_jws: wrapped, ...shown } = isObject(value) ? value : { receipt_jws: value };
  const jws = typeof wrapped === "string" ? wrapped.replace(/\s+/g, "") : "";
  if (/^[\w-]+\.[\w-]+\.[\w-]*$/.test(jws)) {
    return { kind: "receipt", jws, ...(Object.keys(shown).length > 0 && { shown }), carriesKeys };
  }
  if (ROOM_WITHOUT_SCHEME.test(saved))
    throw new Error("a room's URL starts with https:// or http://");
  throw new Error(
    `${saved ? "this is not a GRP record" : "the file is empty"}: expected a receipt ` +
      "(a compact JWS), the body of /outcome, or the output of `grp outcome --json`",
  );
}

/**
 * Tools such as PowerShell parse times and write them back in their own way. Receipts use UTC.
 * @param {any} row
 */
function respellTime(row) {
  const time = row?.resolved_at;
  if (typeof time === "string" && HAS_OFFSET.test(time)) {
    row.resolved_at = new Date(time).toJSON() ?? time;
  }
}

/** @param {Record<string, any>} saved */
function fromOfficialCli({ slug, outcome, chain: { decisions, conclusion } }) {
  const { receipt_hash, ...summary } = fromOfficialSummary(outcome ?? {});
  const last = decisions.findLast((/** @type {any} */ row) => row?.receipt_hash);
  const copies = Object.entries({ receipt_hash, receipt_jws: outcome?.receipt_jws });
  if (copies.some(([name, copy]) => copy !== undefined && copy !== last?.[name])) {
    throw new Error("the file was altered: its outcome's receipt is not the last of its chain");
  }
  return { slug, ...summary, decisions, conclusion };
}

/**
 * The official CLI's `outcome`, under the names that `/outcome` uses.
 * @param {Record<string, any>} summary
 */
function fromOfficialSummary({ question, winner, outcome, status, receipt }) {
  // The CLI derives its status, so only another one claims anything.
  const derived = outcome === "tied" ? "tied" : "complete";
  return {
    question,
    resolved_winner: winner,
    resolved_outcome: outcome,
    status: status === derived ? undefined : status,
    receipt_hash: receipt,
  };
}

/**
 * Where to ask for keys: the room's last address if it has moved, or else the issuer that its first
 * readable receipt names. It is only a claim until the record verifies.
 * @param {SavedRecord} record
 * @returns {string | undefined}
 */
export function issuerOf(record) {
  const movedTo = record?.kind === "outcome" && record.outcome.moves?.at?.(-1)?.to;
  if (typeof movedTo === "string") return movedTo;
  for (const jws of receiptsOf(record).slice(0, RECEIPTS_ASKED)) {
    const issuer = typeof jws === "string" ? wasm.issuerOf(receiptBytes(jws)) : undefined;
    if (issuer !== undefined) return issuer;
  }
  return undefined;
}

/**
 * A record's receipts, as it lists them. A report's `listed_at` holds indices into these.
 * @param {SavedRecord} record
 * @returns {string[]}
 */
export function receiptsOf(record) {
  if (record?.kind === "receipt") return [record.jws];
  if (record?.kind !== "outcome") throw new TypeError("record: expected what readRecord returns");
  return signedRows(record.outcome).map((row) => row.receipt_jws);
}

/**
 * Verifies either kind of record. A lone receipt's chain is unavailable, which leaves it `ok`,
 * unless what is shown beside it contradicts it.
 * @param {SavedRecord} record
 * @param {Keys} jwks
 * @param {VerifyOptions} [options]
 * @returns {OutcomeReport}
 */
export function verifyRecord(record, jwks, options = {}) {
  const { room, onProgress } = named(options, ["room", "onProgress"]);
  const report = withSavedPages(recordCheck(record, jwks, room), onProgress);
  return record.kind === "outcome" && record.minutes !== undefined
    ? checkMinutes(report, record.outcome, record.minutes)
    : report;
}

/**
 * @param {SavedRecord} record
 * @param {Keys} jwks
 * @param {string} [room]
 */
export function recordCheck(record, jwks, room) {
  if (record?.kind === "outcome") return outcomeCheck(record.outcome, jwks, room);
  const [jws] = receiptsOf(record);
  // A field may be shown under its name in `/outcome`, or the official CLI's, or both.
  const { winner, outcome, receipt, ...row } = record.shown ?? {};
  const official = fromOfficialSummary({ ...row, winner, outcome, receipt });
  return loneCheck(jws, [{ ...row, status: official.status }, official], jwks, room);
}
