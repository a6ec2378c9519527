// A host's audit log: asking it for proofs, and checking them offline.

import * as wasm from "../dist/quorate.js";
import { isObject, named, text } from "./boundary.js";
import { fetchJson, fetchText } from "./fetch.js";
import { webUrl } from "./link.js";
import { keysOf } from "./verify.js";

/** @import { LogReport } from "../dist/quorate.js" */
/** @import { Keys } from "./verify.js" */

/**
 * What a log answered, as plain JSON that can be saved and checked later.
 * @typedef {object} LogProofs
 * @property {string} checkpoint Keep it, to pass as `since` another time.
 * @property {Record<string, {index: number, hashes: string[]}>} inclusion By receipt hash.
 * @property {{hashes: string[]}} [consistency]
 */

const AT_ONCE = 6;
const RECEIPT_HASH = /^(sha256:)?[\da-f]{64}$/i;

/**
 * Asks a host's log to prove that it holds some receipts, and that it extends `since`. The host
 * learns the hashes, and the size in `since`.
 * @param {string} issuer Any URL on that host, such as a room's.
 * @param {readonly string[]} receiptHashes
 * @param {{since?: string}} [earlier] A checkpoint seen before.
 * @returns {Promise<LogProofs>}
 */
export async function fetchLogProofs(issuer, receiptHashes, earlier = {}) {
  const from = checkpointIn(earlier)?.size;
  const waiting = [...listOf("receiptHashes", receiptHashes)];
  const log = await findLog(issuer);
  const checkpoint = await fetchText(`${log}/checkpoint`);
  const size = sizeOf(`${log}/checkpoint`, checkpoint);

  /** @type {LogProofs} */
  const proofs = { checkpoint, inclusion: {} };
  const ask = async () => {
    for (let hash = waiting.pop(); hash !== undefined; hash = waiting.pop()) {
      const url = `${log}/inclusion/${encodeURIComponent(hash)}?size=${size}`;
      const proof = await fetchJson(url).catch((error) => {
        if (error.status !== 404) throw error;
      });
      if (proof) proofs.inclusion[hash] = { index: proof.index, hashes: proof.hashes };
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, ask));
  // A log that has shrunk has no proof to give, which the check then reports.
  if (from !== undefined && from <= size) {
    const { hashes } = await fetchJson(`${log}/consistency?from=${from}&to=${size}`);
    proofs.consistency = { hashes };
  }
  return proofs;
}

/**
 * Checks a log's checkpoint and proofs. Nothing here touches the network.
 * @param {readonly string[]} receiptHashes The `receipt_hash` of each receipt's own report.
 * @param {LogProofs} proofs
 * @param {Keys} jwks
 * @param {{since?: string}} [earlier] A checkpoint seen before.
 * @returns {LogReport}
 */
export function verifyLog(receiptHashes, proofs, jwks, earlier = {}) {
  if (!isObject(proofs) || !isObject(proofs.inclusion)) {
    throw new TypeError("proofs: expected what fetchLogProofs returns");
  }
  const receipts = listOf("receiptHashes", receiptHashes).map((hash) => {
    const proof = proofs.inclusion[hash];
    if (!RECEIPT_HASH.test(hash)) {
      throw new TypeError("receiptHashes: expected each as 64 hexadecimal digits");
    }
    return { hash: hash.slice(-64), place: proof ? [proof.index, proof.hashes] : undefined };
  });
  const { checkpoint, consistency } = proofs;
  const answers = { checkpoint, receipts, consistency: consistency?.hashes ?? [] };
  return wasm.verifyLog(JSON.stringify(answers), keysOf(jwks), checkpointIn(earlier)?.note);
}

/**
 * Only a log on the host itself is asked, so that hashes go nowhere that the caller did not name.
 * @param {string} issuer
 */
async function findLog(issuer) {
  const { origin } = webUrl(issuer);
  const { audit_log: log } = await fetchJson(`${origin}/.well-known/grp.json`);
  if (log?.kind !== "rfc6962" || !`${log.log_url}`.startsWith(`${origin}/`)) {
    throw new Error(`${origin} publishes no audit log that can be checked here`);
  }
  return log.log_url;
}

/**
 * The earlier checkpoint as it was signed, whichever line endings it was saved with.
 * @param {{since?: string}} earlier
 */
function checkpointIn(earlier) {
  const { since } = named(earlier, ["since"]);
  if (since === undefined) return undefined;
  const note = text("since", since).trim().replaceAll("\r\n", "\n");
  return { note, size: sizeOf("the earlier checkpoint", note) };
}

/**
 * @param {string} source
 * @param {string} note
 */
function sizeOf(source, note) {
  const size = wasm.checkpointSize(note);
  if (size !== undefined) return size;
  throw new Error(`${source} is malformed: expected a name, a size and a root, then signatures`);
}

/**
 * @param {string} field
 * @param {readonly string[]} list
 */
function listOf(field, list) {
  if (!Array.isArray(list)) throw new TypeError(`${field}: expected an array`);
  return list.map((item) => text(field, item));
}
