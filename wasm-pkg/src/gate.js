// The gate: whether a room has approved one exact action.

import * as wasm from "../dist/quorate.js";
import { isObject, json, named } from "./boundary.js";
import { withSavedPages } from "./recounting.js";
import { keysOf, outline, roomIn, signedRows } from "./verify.js";

/** @import { GateReport } from "../dist/quorate.js" */
/** @import { Check, OnProgress } from "./recounting.js" */
/** @import { Keys } from "./verify.js" */

/**
 * @typedef {object} GateTerms
 * @property {string} question Compared exactly.
 * @property {string} winner
 * @property {number} [at_least] How many ballots must be for the winner; one with `signers`.
 * @property {Keys} [signers] Only ballots that these keys signed count, and each key once.
 * @property {string} [room] With the room's URL, the receipts must name that room.
 * @property {string[]} [pages] Those of a lone receipt that has them. A record holds its own.
 * @property {OnProgress} [onProgress] Called after each page of a large receipt.
 */

/**
 * Passes only if the record verifies, and the latest decision with exactly that question has that
 * winner, with enough ballots for it. A lone receipt cannot show that it is the latest.
 * @param {object | string} record The body of the room's `/outcome`, or one receipt.
 * @param {Keys} jwks The host's keys.
 * @param {GateTerms} terms
 * @returns {GateReport}
 */
export function checkGate(record, jwks, terms) {
  const names = ["question", "winner", "at_least", "signers", "room", "pages", "onProgress"];
  const { room, signers, pages, onProgress, ...rest } = named(terms, names);
  if (signers !== undefined && !(isObject(signers) && Array.isArray(signers.keys))) {
    throw new TypeError("signers: expected a JWKS");
  }
  const gate = json("terms", { ...rest, signers: signers?.keys });
  const [keys, url] = [keysOf(jwks), roomIn(room)];
  const isLone = typeof record === "string";
  const evidence = isLone ? record : json("record", isObject(record) ? outline(record) : record);
  const judge = isLone ? wasm.checkGateOnReceipt : wasm.checkGate;
  /** @type {Check<GateReport>} */
  const check = {
    run: (recounts) => JSON.parse(judge(evidence, keys, url, gate, recounts)),
    report: (verdict) => verdict.record,
    rows: () => (isLone ? [{ receipt_jws: record, pages }] : signedRows(record)),
    // One that is not text is refused by name, with the other terms.
    question: String(rest.question),
  };
  return withSavedPages(check, onProgress);
}
