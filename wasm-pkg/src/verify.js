// Checking receipts. Nothing here touches the network.

import * as wasm from "../dist/quorate.js";
import { isObject, named, receiptBytes, text } from "./boundary.js";
import { linkIn } from "./link.js";

/** @import { FullReceipt, OutcomeReport, ReceiptReport } from "../dist/quorate.js" */

/** @typedef {{keys: readonly object[]}} Keys A JWKS, or a host's discovery document. */

const OTHER_UNICODE_FORM =
  "saving a file can change how Unicode spells its accents, NFC or NFD; try a fresh copy";

/**
 * Checks a receipt's signature and its voters', and recounts its ballots.
 * @param {string} jws
 * @param {Keys} jwks
 * @returns {ReceiptReport}
 */
export function verifyReceipt(jws, jwks) {
  return JSON.parse(wasm.verifyReceipt(receiptBytes(jws), keysOf(jwks)));
}

/**
 * Checks every receipt of a room, their chain, and the unsigned fields shown beside them.
 * @param {object} outcome The body of the room's `/outcome`.
 * @param {Keys} jwks
 * @param {{room?: string}} [expected] With the room's URL, the receipts must name that room.
 * @returns {OutcomeReport}
 */
export function verifyOutcome(outcome, jwks, expected = {}) {
  if (!isObject(outcome)) throw new TypeError("outcome: expected an object");
  const [keys, room] = [keysOf(jwks), roomIn(expected)];
  return checkShown(outcome, (shown) => wasm.verifyOutcome(shown, keys, room));
}

/**
 * Checks one receipt, and the rows that are shown beside it.
 * @param {string} jws
 * @param {object[]} rows
 * @param {Keys} jwks
 * @param {{room?: string}} expected
 */
export function verifyLoneReceipt(jws, rows, jwks, expected) {
  const [keys, room] = [keysOf(jwks), roomIn(expected)];
  return checkShown(rows, (shown) => wasm.verifyLoneReceipt(receiptBytes(jws), shown, keys, room));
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

/** @param {{room?: string}} expected */
export function roomIn(expected) {
  const { room } = named(expected, ["room"]);
  if (room !== undefined && typeof room !== "string") throw new TypeError("room: expected a URL");
  return room && (linkIn(room) ?? room).replace(/[?#].*/s, "");
}

/**
 * Decodes all of a receipt, with its votes, abstentions and electorate. It checks nothing.
 * @param {string} jws
 * @returns {FullReceipt}
 */
export function readReceipt(jws) {
  return JSON.parse(wasm.readReceipt(receiptBytes(jws)));
}

/**
 * The anonymous ballot that was cast with this tracker; undefined if the receipt has none.
 * @param {string | FullReceipt} receipt A JWS, or what `readReceipt` made of one.
 * @param {string} tracker
 */
export function findBallot(receipt, tracker) {
  const { decision_id, ballots } = typeof receipt === "string" ? readReceipt(receipt) : receipt;
  const tag = wasm.trackerTag(decision_id, text("tracker", tracker));
  return ballots?.find((ballot) => ballot.tag === tag);
}

/** @param {Keys} jwks */
export function keysOf(jwks) {
  if (!isObject(jwks)) throw new TypeError("jwks: expected an object");
  return jwks;
}
