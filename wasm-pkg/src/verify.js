// Checking receipts. Nothing here touches the network.

import * as wasm from "../dist/quorate.js";
import { isObject, named, receiptBytes, text } from "./boundary.js";
import { listsIn } from "./entries.js";
import { linkIn } from "./link.js";
import { withoutPages, withSavedPages } from "./recounting.js";

/** @import { FullReceipt, OutcomeReport, ReceiptReport } from "../dist/quorate.js" */
/** @import { Check, OnProgress, Row } from "./recounting.js" */

/** @typedef {{keys: readonly object[]}} Keys A JWKS, or a host's discovery document. */

const OTHER_UNICODE_FORM =
  "saving a file can change how Unicode spells its accents, NFC or NFD; try a fresh copy";

/**
 * @typedef {object} VerifyOptions
 * @property {string} [room] With the room's URL, the receipts must name that room.
 * @property {OnProgress} [onProgress] Called after each page of a large receipt.
 */

/**
 * Checks a receipt's signature and its voters', and recounts its ballots.
 * @param {string} jws
 * @param {Keys} jwks
 * @param {{pages?: string[], onProgress?: OnProgress}} [options] A large receipt needs its pages.
 * @returns {ReceiptReport}
 */
export function verifyReceipt(jws, jwks, options = {}) {
  const { pages, onProgress } = named(options, ["pages", "onProgress"]);
  /** @type {Check<ReceiptReport>} */
  const check = {
    run: (recounts) => JSON.parse(recounts.verifyReceipt(receiptBytes(jws), keysOf(jwks))),
    report: (receipt) => ({ receipts: [receipt], listed_at: [0] }),
    rows: () => [{ receipt_jws: jws, pages }],
  };
  return withSavedPages(check, onProgress);
}

/**
 * Checks every receipt of a room, their chain, and the unsigned fields shown beside them.
 * @param {object} outcome The body of the room's `/outcome`, with any large receipt's `pages`.
 * @param {Keys} jwks
 * @param {VerifyOptions} [options]
 * @returns {OutcomeReport}
 */
export function verifyOutcome(outcome, jwks, options = {}) {
  const { room, onProgress } = named(options, ["room", "onProgress"]);
  return withSavedPages(outcomeCheck(outcome, jwks, room), onProgress);
}

/**
 * @param {object} outcome
 * @param {Keys} jwks
 * @param {string} [url]
 * @returns {Check<OutcomeReport>}
 */
export function outcomeCheck(outcome, jwks, url) {
  if (!isObject(outcome)) throw new TypeError("outcome: expected an object");
  const [keys, room] = [keysOf(jwks), roomIn(url)];
  return {
    run: (recounts) =>
      checkShown(outline(outcome), (shown) => recounts.verifyOutcome(shown, keys, room)),
    report: (report) => report,
    rows: () => signedRows(outcome),
  };
}

/**
 * Of one receipt, and the rows that are shown beside it. The first may hold its pages.
 * @param {string} jws
 * @param {Record<string, any>[]} rows
 * @param {Keys} jwks
 * @param {string} [url]
 * @returns {Check<OutcomeReport>}
 */
export function loneCheck(jws, rows, jwks, url) {
  const [keys, room] = [keysOf(jwks), roomIn(url)];
  return {
    run: (recounts) =>
      checkShown(rows.map(withoutPages), (shown) =>
        recounts.verifyLoneReceipt(receiptBytes(jws), shown, keys, room),
      ),
    report: (report) => report,
    rows: () => [{ receipt_jws: jws, pages: rows[0].pages }],
  };
}

/**
 * A record without its pages.
 * @param {Record<string, any>} outcome
 */
export function outline(outcome) {
  const { decisions } = outcome;
  return Array.isArray(decisions)
    ? { ...outcome, decisions: decisions.map(withoutPages) }
    : outcome;
}

/**
 * @param {Record<string, any>} outcome
 * @returns {Row[]}
 */
export function signedRows({ decisions, conclusion }) {
  return [...decisions, conclusion].filter((row) => row?.receipt_jws != null);
}

/**
 * Some editors and file systems save text with its accents decomposed (NFD). That is the same text,
 * so a record that fails in that form is judged as it was before.
 * @param {object} shown
 * @param {(shown: string) => string} check
 * @returns {OutcomeReport}
 */
function checkShown(shown, check) {
  const saved = JSON.stringify(shown);
  /** @type {OutcomeReport} */
  const report = JSON.parse(check(saved));
  if (report.chain !== "failed") return report;
  const isDecomposed = saved !== saved.normalize("NFC") && saved === saved.normalize("NFD");
  const judged = isDecomposed ? JSON.parse(check(JSON.stringify(shown, composed))) : report;
  const { chain, reasons } = judged;
  if (chain === "failed" && (isDecomposed || reasons.chain !== reasons.chain.normalize("NFC"))) {
    reasons.chain += ` (${OTHER_UNICODE_FORM})`;
  }
  return judged;
}

/**
 * @param {string} _key
 * @param {unknown} value
 */
function composed(_key, value) {
  if (typeof value === "string") return value.normalize("NFC");
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, it]) => [name.normalize("NFC"), it]));
}

/** @param {string} [room] */
export function roomIn(room) {
  if (room !== undefined && typeof room !== "string") throw new TypeError("room: expected a URL");
  return room && (linkIn(room) ?? room).replace(/[?#].*/s, "");
}

/**
 * Decodes all of a receipt, with its votes, abstentions and electorate. It checks nothing.
 * @param {string} jws
 * @param {string[]} [pages] A large receipt's, without which its lists are empty.
 * @returns {FullReceipt}
 */
export function readReceipt(jws, pages) {
  const receipt = JSON.parse(wasm.readReceipt(receiptBytes(jws)));
  return receipt.pages && Array.isArray(pages)
    ? { ...receipt, ...listsIn(pages, receipt) }
    : receipt;
}

/**
 * The anonymous ballot that was cast with this tracker; undefined if the receipt has none.
 * @param {string | FullReceipt} receipt A JWS, or what `readReceipt` made of one.
 * @param {string} tracker
 */
export function findBallot(receipt, tracker) {
  const { decision_id, ballots, pages, electorate } =
    typeof receipt === "string" ? readReceipt(receipt) : receipt;
  if (pages && !electorate) {
    throw new Error("this receipt's ballots are in pages: read it with them, or ask for a proof");
  }
  const tag = wasm.trackerTag(decision_id, text("tracker", tracker));
  return ballots?.find((ballot) => ballot.tag === tag);
}

/** @param {Keys} jwks */
export function keysOf(jwks) {
  if (!isObject(jwks)) throw new TypeError("jwks: expected an object");
  return jwks;
}
