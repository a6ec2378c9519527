// The one task that sends anything about a record, which the reader must ask for.

import { fetchLogProofs, verifyLog } from "../../../wasm-pkg/page/index.js";

/** @import { Keys } from "quorate" */

/** The keys that the last record was checked against. @type {Keys} */
let keys;

/** @param {Keys} trusted */
export function holdKeys(trusted) {
  keys = trusted;
}

/**
 * @param {string} issuer
 * @param {string[]} hashes
 * @param {string | undefined} since
 */
export async function checkLog(issuer, hashes, since) {
  const proofs = await fetchLogProofs(issuer, hashes, { since });
  return { ...verifyLog(hashes, proofs, keys, { since }), checkpoint: proofs.checkpoint };
}
