// What derives from a seat's secret, so that each of its devices has the same.

import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";

export function derive(secret: string, purpose: string) {
  return hkdf(sha256, hexToBytes(secret), undefined, utf8ToBytes(purpose), 32);
}

export function keySeed(secret: string) {
  return derive(secret, "signing key");
}

/** The secret by which an anonymous ballot is found. It tells nothing of the seat's other ballots. */
export function trackerOf(secret: string, decisionId: string, voter: string) {
  return bytesToHex(derive(secret, `tracker ${decisionId} ${voter}`).subarray(0, 12));
}

export function hashOf(text: string) {
  return bytesToHex(sha256(utf8ToBytes(text)));
}

export function digestOf(value: unknown) {
  return hashOf(JSON.stringify(value));
}
