// Runs the `quorate` package for a page. The record and its ballots stay here; the page is sent
// only what it draws.

import * as quorate from "../../../wasm-pkg/page/index.js";
import { DISCOVERY, getJson } from "../ui/http.js";
import { checkLog, holdKeys } from "./log.js";
import { ballotFile, findResponses, holdReceipts, listsOf, setNames } from "./responses.js";

/** @import { Keys, ReceiptReport, SavedRecord, Verdict } from "quorate" */
/** @import { Access } from "../ui/access.js" */

/**
 * @typedef {object} Report
 * @property {boolean} ok
 * @property {Record<"signature" | "chain" | "replay" | "voters", {verdict: Verdict, reason: string}>} checks
 * @property {ReceiptReport[]} receipts In the order in which they were sealed.
 * @property {string | null} reach
 * @property {string[]} unchecked
 * @property {string | null} keysFrom Null when the reader supplied the keys, or there are none.
 * @property {boolean} hasKeys
 * @property {boolean} carriesKeys
 * @property {boolean} isWholeRecord Rather than one receipt.
 */
/** @typedef {typeof tasks} Tasks */

/** The record that was checked last. @type {SavedRecord} */
let record;
/** The keys that it was checked against. @type {Keys} */
let trusted;

// Fetched now, so that this host's receipts verify with the network cut. A static server has none.
const ownKeys = await fetchOwnKeys().catch(() => undefined);

const tasks = {
  /**
   * @param {string | Blob} file
   * @param {string} suppliedKeys
   */
  async checkSaved(file, suppliedKeys) {
    const content = typeof file === "string" ? file : await file.arrayBuffer();
    const saved = quorate.readRecord(content, file instanceof File ? file.name : undefined);
    const keys = suppliedKeys ? parseKeys(suppliedKeys) : await keysOf(quorate.issuerOf(saved));
    return check(saved, keys);
  },

  /**
   * @param {string} url
   * @param {Access} access
   * @param {string} suppliedKeys
   */
  async checkRoom(url, access, suppliedKeys) {
    const { room, outcome } = await quorate.fetchOutcome(url, access);
    const keys = suppliedKeys ? parseKeys(suppliedKeys) : await keysOf(room);
    return check({ kind: "outcome", outcome, carriesKeys: false }, keys, room);
  },

  /**
   * A room of the host that served the page. Its receipts may name it by another of the host's
   * addresses.
   * @param {string} slug
   * @param {Access} access
   */
  async checkOwnRoom(slug, access) {
    const { outcome } = await quorate.fetchOutcome(`${location.origin}/r/${slug}`, access);
    return check({ kind: "outcome", outcome, carriesKeys: false }, await fetchOwnKeys());
  },

  checkLog,
  setNames,
  findResponses,
  listsOf,
  ballotFile,

  minutesFile() {
    if (record.kind !== "outcome") throw new Error("minutes need a room’s whole record");
    return new Blob([quorate.writeMinutes(record.outcome, trusted)], { type: "text/html" });
  },

  recordFile() {
    const saved = record.kind === "receipt" ? { receipt_jws: record.jws } : record.outcome;
    return new Blob([JSON.stringify(saved, null, 2), "\n"]);
  },
};

/**
 * @param {SavedRecord} saved
 * @param {Keys & {url?: string}} keys
 * @param {string} [room]
 * @returns {Report}
 */
function check(saved, keys, room) {
  const report = quorate.verifyRecord(saved, keys, { room });
  const signed = quorate.receiptsOf(saved);
  [record, trusted] = [saved, keys];
  holdKeys(keys);
  holdReceipts(
    new Map(report.receipts.map((it, place) => [it.receipt_hash, signed[report.listed_at[place]]])),
  );
  /** @param {keyof Report["checks"]} name */
  const one = (name) => ({ verdict: report[name], reason: report.reasons[name] });
  return {
    ok: report.ok,
    checks: {
      signature: one("signature"),
      chain: one("chain"),
      replay: one("replay"),
      voters: one("voters"),
    },
    receipts: report.receipts,
    reach: report.reach,
    unchecked: report.unchecked,
    keysFrom: keys.url ?? null,
    hasKeys: keys.keys.length > 0,
    carriesKeys: saved.carriesKeys,
    isWholeRecord: saved.kind === "outcome",
  };
}

/** Unlike another host's, these may come without HTTPS: the page itself came the same way. */
async function fetchOwnKeys() {
  const url = location.origin + DISCOVERY;
  return { url, keys: (await getJson(url)).keys };
}

/** @param {string | undefined} issuer Undefined when no receipt can be read. */
async function keysOf(issuer) {
  if (issuer === undefined) return { keys: [] };
  return quorate.fetchKeys(issuer).catch((error) => {
    if (ownKeys && issuer.startsWith(`${location.origin}/`)) return ownKeys;
    throw new Error(`${error.message}. If you have the host's keys, you can supply them`);
  });
}

/** @param {string} text */
function parseKeys(text) {
  return quorate.readKeys(text, "the text given as keys");
}

addEventListener("message", async ({ data: { task, args }, ports: [reply] }) => {
  try {
    const run = /** @type {Function} */ (tasks[/** @type {keyof Tasks} */ (task)]);
    reply.postMessage({ result: await run(...args) });
  } catch (error) {
    const { message, status } = /** @type {Error & {status?: number}} */ (error);
    reply.postMessage({ failure: { message, status } });
  }
});
postMessage("ready");
