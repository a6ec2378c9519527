// `quorate verify --log`: checks the issuer's audit log, and remembers its checkpoint.

import { existsSync, renameSync, writeFileSync } from "node:fs";
import { fetchLogProofs, readText, verifyLog } from "../src/node.js";
import { readFile } from "./terminal.js";

/** @import { OutcomeReport } from "../dist/quorate.js" */
/** @import { Keys } from "../src/verify.js" */

/**
 * Undefined when no receipt's signature holds, since only a signed issuer is asked.
 * @param {OutcomeReport} report
 * @param {Keys} keys
 * @param {{room?: string, file?: string}} options `file` holds the last checkpoint, if it exists.
 */
export async function checkLog(report, keys, { room, file }) {
  const signed = report.receipts.filter((it) => it.content);
  const issuer = room ?? signed[0]?.content?.issuer;
  if (issuer === undefined) return undefined;
  const hashes = signed.map((receipt) => receipt.receipt_hash);
  const since = file !== undefined && existsSync(file) ? readText(readFile(file)) : undefined;
  const proofs = await fetchLogProofs(issuer, hashes, { since });
  const checked = verifyLog(hashes, proofs, keys, { since });
  // An earlier checkpoint is evidence, so only one that is proved to extend it takes its place.
  const isSound = checked.signed && checked.inclusion !== "failed";
  if (
    file !== undefined &&
    isSound &&
    (since === undefined || checked.consistency === "verified")
  ) {
    writeFileSync(`${file}.new`, proofs.checkpoint);
    renameSync(`${file}.new`, file);
  }
  return { ...checked, checkpoint: proofs.checkpoint };
}
