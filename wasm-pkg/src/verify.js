// Checking receipts. Nothing here touches the network.

import * as wasm from "../dist/quorate.js";
import { isObject, json, named, receiptBytes } from "./boundary.js";

/** @import { FullReceipt, OutcomeReport, ReceiptReport } from "../dist/quorate.js" */

/** @typedef {{keys: readonly object[]}} Keys A JWKS, or a host's discovery document. */

/**
 * Checks a receipt's signature, and recounts its ballots.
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
  const { room } = named(expected, ["room"]);
  if (room !== undefined && typeof room !== "string") throw new TypeError("room: expected a URL");
  return JSON.parse(wasm.verifyOutcome(json("outcome", outcome), keysOf(jwks), room));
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
 * Leaves behind the rest of a discovery document, whose revocations can be long.
 * @param {Keys} jwks
 */
export function keysOf(jwks) {
  return json("jwks", isObject(jwks) ? { keys: jwks.keys } : jwks);
}
