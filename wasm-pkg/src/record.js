// Records as people save them: reading one, and verifying whichever kind it is.

import * as wasm from "../dist/quorate.js";
import { isObject, named, parseJson } from "./boundary.js";
import { readReceipt, verifyOutcome, verifyReceipt } from "./verify.js";

/** @import { OutcomeReport } from "../dist/quorate.js" */
/** @import { Keys } from "./verify.js" */

/**
 * One receipt, with any fields `shown` beside it, or a room's record in the form of `/outcome`.
 * `carriesKeys` says that the file also held keys, which prove nothing and are never used.
 * @typedef {(
 *   | {kind: "receipt", jws: string, shown?: Record<string, any>}
 *   | {kind: "outcome", outcome: Record<string, any>}
 * ) & {carriesKeys: boolean}} SavedRecord
 */

// Agents hand records over in Markdown.
const CODE_FENCE = /^(`{3,}|~{3,})(?: *\w+(?=\s))?([\s\S]*?)\1?$/;
const HAS_OFFSET = /(Z|[+-]\d\d:?\d\d)$/;
const ROOM_WITHOUT_SCHEME = /^[\w.:-]+\/r\/\w+$/;
const LONE_RECEIPT =
  "one receipt cannot show that none is missing; verify the room's record for that";

/**
 * A file's text, from UTF-8 or, given a byte-order mark, from UTF-16.
 * @param {string | Uint8Array | ArrayBuffer} file
 */
export function readText(file) {
  if (typeof file === "string") return file.trim();
  const bytes = file instanceof ArrayBuffer ? new Uint8Array(file) : file;
  if (!ArrayBuffer.isView(bytes)) throw new TypeError("file: expected text or bytes");
  const decoder = new TextDecoder(wasm.encodingOf(bytes.subarray(0, 3)), { fatal: true });
  try {
    return decoder.decode(bytes).trim();
  } catch (cause) {
    throw new Error(`the file is not ${decoder.encoding} text; save it as UTF-8`, { cause });
  }
}

/**
 * Reads a bare JWS (wrapped or not), the body of `/outcome` or one of its rows, or the output of
 * `grp outcome --json`.
 * @param {string | Uint8Array | ArrayBuffer} file
 * @returns {SavedRecord}
 */
export function readRecord(file) {
  const saved = readText(file).replace(CODE_FENCE, "$2").trim();
  const value = /^[{["]/.test(saved) ? parseJson(saved, "the file", respellTime) : saved;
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
 * @param {string} key
 * @param {unknown} value
 */
function respellTime(key, value) {
  const isTime = key === "resolved_at" && typeof value === "string" && HAS_OFFSET.test(value);
  return (isTime && new Date(value).toJSON()) || value;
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
 * The issuer that a record's first readable receipt names, which is where to ask for keys. It is
 * only a claim until the record verifies.
 * @param {SavedRecord} record
 * @returns {string | undefined}
 */
export function issuerOf(record) {
  for (const jws of receiptsOf(record)) {
    try {
      return readReceipt(jws).issuer;
    } catch {
      // Verifying reports the damage.
    }
  }
  return undefined;
}

/**
 * A record's receipts, in the order of its report.
 * @param {SavedRecord} record
 * @returns {string[]}
 */
export function receiptsOf(record) {
  if (record?.kind === "receipt") return [record.jws];
  if (record?.kind !== "outcome") throw new TypeError("record: expected what readRecord returns");
  const { decisions, conclusion } = record.outcome;
  return [...decisions, conclusion].flatMap((row) => row?.receipt_jws ?? []);
}

/**
 * Verifies either kind of record. A lone receipt's chain is unavailable, which leaves it `ok`,
 * unless what is shown beside it contradicts it.
 * @param {SavedRecord} record
 * @param {Keys} jwks
 * @param {{room?: string}} [expected] With the room's URL, the receipts must name that room.
 * @returns {OutcomeReport}
 */
export function verifyRecord(record, jwks, expected = {}) {
  const { room } = named(expected, ["room"]);
  const [jws] = receiptsOf(record);
  if (record.kind === "outcome") return verifyOutcome(record.outcome, jwks, expected);
  const receipt = verifyReceipt(jws, jwks);
  const isConclusion = receipt.content?.decision_kind === "conclusion";
  /** @param {Record<string, any>} shown */
  const asPage = (shown) => {
    const row = { ...shown, receipt_jws: jws };
    const rows = isConclusion ? { decisions: [], conclusion: row } : { decisions: [row] };
    return verifyOutcome({ ...rows, after: 0 }, jwks, expected);
  };
  // A field may be shown under its name in `/outcome`, or the official CLI's, or both.
  const official = fromOfficialSummary(record.shown ?? {});
  const forms = [{ ...record.shown, status: official.status }, official];
  const pages = record.shown || room !== undefined ? forms.map(asPage) : [];
  const fault = pages.find(({ chain }) => chain === "failed")?.reasons.chain;
  return {
    ok: receipt.ok && !fault,
    signature: receipt.signature,
    chain: fault ? "failed" : "unavailable",
    replay: receipt.replay,
    reasons: { ...receipt.reasons, chain: fault ?? LONE_RECEIPT },
    concluded: false,
    room: receipt.content?.room ?? null,
    receipts: [receipt],
  };
}
