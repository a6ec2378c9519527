// Checking each result in a reply against its signed receipt, before a member sees it.

import { isDeepStrictEqual } from "node:util";
import { LocalRefusal } from "./refusal.js";
import { objectsIn } from "./shown.js";

/** @import { Seat } from "../../src/client/seat.js" */

/** Each field by which a reply may state a result, and its name beside the receipt. */
const STATED = {
  question: "question",
  winner: "resolved_winner",
  resolved_winner: "resolved_winner",
  winners: "winners",
  carried: "carried",
  outcome: "resolved_outcome",
  resolved_outcome: "resolved_outcome",
  tallies: "tallies",
  receipt_hash: "receipt_hash",
  receipt_jws: "receipt_jws",
};
/** GRP repeats the latest result under these names, without saying which decision's it is. */
const UNNUMBERED = ["resolved_winner", "resolved_outcome", "resolution_payload"];

/** No receipt vouches for this, so it is dropped. */
const NOTE_ON_CLIPPING = /(?<=…) \[clipped:[^\]]{0,100}\]$/;

/**
 * Marks each result as `verified`, and throws if one is false.
 * @param {Seat} seat
 * @param {Record<string, any>} reply
 * @param {Map<number, Record<string, any>>} rows The room's results that have verified so far.
 */
export async function verifyResults(seat, reply, rows) {
  for (const it of objectsIn(reply)) {
    if (typeof it.verified === "boolean") delete it.verified;
    const words = [it.outcome, it.resolved_outcome, it.winner, it.resolved_winner];
    if (!words.some((word) => typeof word === "string")) continue;
    const seq = [it.decision_seq, it.decision, it.seq].find(Number.isInteger);
    if (seq === undefined) {
      for (const field of UNNUMBERED) delete it[field];
      continue;
    }
    const row = rows.get(seq) ?? (await verifiedRow(seat, seq));
    if (typeof row === "string") {
      Object.assign(it, { verified: false, not_verified_because: row });
      continue;
    }
    rows.set(seq, row);
    if (typeof it.resolved_winner === "string" && it.resolved_winner !== row.resolved_winner) {
      it.resolved_winner = it.resolved_winner.replace(NOTE_ON_CLIPPING, "");
    }
    const wrong = Object.entries(STATED).find(([field, signed]) => !agrees(it[field], row[signed]));
    if (wrong) throw unverified(seq, `the ${wrong[0]} that the host shows is not its receipt's`);
    it.verified = true;
  }
}

/**
 * The result as its receipt vouches for it, or why that cannot be checked.
 * @param {Seat} seat
 * @param {number} decision
 */
async function verifiedRow(seat, decision) {
  const report = await seat.verify({ decision }).catch((error) => String(error.message));
  if (typeof report === "string") return report;
  if (report.ok) return report.record;
  const reasons = /** @type {Record<string, string>} */ ({ ...report.reasons });
  const checks = Object.entries(report);
  const failed = checks.find(([, verdict]) => verdict === "failed");
  if (failed) throw unverified(decision, reasons[failed[0]]);
  const open = checks.filter(([, verdict]) => verdict === "unavailable");
  return open.map(([check]) => reasons[check]).join("; ");
}

/**
 * A reply may leave a field out, or clip its text.
 * @param {unknown} stated
 * @param {unknown} signed
 * @returns {boolean}
 */
function agrees(stated, signed) {
  if (stated === undefined || isDeepStrictEqual(stated, signed ?? null)) return true;
  if (Array.isArray(stated) && Array.isArray(signed)) {
    return stated.length === signed.length && stated.every((it, at) => agrees(it, signed[at]));
  }
  const isClipped = typeof stated === "string" && stated.endsWith("…");
  return isClipped && typeof signed === "string" && signed.startsWith(stated.slice(0, -1));
}

/**
 * @param {number} seq
 * @param {string} why
 */
function unverified(seq, why) {
  const message = `the result of decision ${seq} does not verify: ${why}`;
  return new LocalRefusal("vendor:quorate:unverified", message, {
    hint: "do not act on this room's results",
  });
}
