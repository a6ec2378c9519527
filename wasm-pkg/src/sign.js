// Being a voter who signs: a private key that the host never sees.

import * as wasm from "../dist/quorate.js";
import { json, named, text } from "./boundary.js";

/** @import { Jwk, PrivateJwk } from "../dist/quorate.js" */

/** @typedef {{kty: "OKP", crv: "Ed25519", x: string}} VoterKey */

/**
 * A decision as `GET /api/rooms/{slug}/decisions/{n}` describes it. Other fields are ignored.
 * @typedef {object} DecisionToSign
 * @property {string} room_url
 * @property {string} id
 * @property {number} seq
 * @property {string} question
 * @property {string | null} [context]
 * @property {string} salt
 * @property {string[]} options
 * @property {string} mechanism
 */

/**
 * @typedef {object} Signing
 * @property {PrivateJwk} key
 * @property {DecisionToSign} decision
 * @property {number} [counter] Must grow with each revision. By default, the time in milliseconds.
 */

/** @typedef {string | number | (string | number)[] | Record<string, number>} Choice */

/**
 * The half of a key that a room may be given.
 * @param {Jwk | VoterKey} key
 * @returns {VoterKey}
 */
export function publicKey(key) {
  return JSON.parse(wasm.publicKey(json("key", key)));
}

/**
 * Signs a choice, and returns it with every option named by its text, as the host will record it.
 * @overload
 * @param {Signing & {choice: Choice}} response
 * @returns {{choice: string | string[] | Record<string, number>, signature: string}}
 */
/**
 * Signs an abstention, whose reason is `abstain`.
 * @overload
 * @param {Signing & {abstain: string}} response
 * @returns {{reason: string, signature: string}}
 */
/** @param {Signing & {choice?: Choice, abstain?: string}} response */
export function signResponse(response) {
  const fields = named(response, ["key", "decision", "choice", "abstain", "counter"]);
  const { choice, abstain, counter = Date.now() } = fields;
  if ((choice === undefined) === (abstain === undefined)) {
    throw new TypeError("expected either choice, or abstain with a reason");
  }
  if (typeof counter !== "number") throw new TypeError("counter: expected a number");
  const [key, decision] = [json("key", fields.key), json("decision", fields.decision)];
  if (choice !== undefined) {
    return JSON.parse(wasm.signChoice(key, decision, JSON.stringify(choice), counter));
  }
  const reason = text("abstain", abstain);
  return { reason, signature: wasm.signAbstention(key, decision, reason, counter) };
}

/**
 * Returns the signature with which `POST /key/withdraw` leaves a seat with no key.
 * @param {{key: PrivateJwk, room_url: string}} withdrawal
 */
export function signKeyWithdrawal(withdrawal) {
  const { key, room_url } = named(withdrawal, ["key", "room_url"]);
  return wasm.signKeyChange(json("key", key), text("room_url", room_url), undefined);
}

/**
 * Returns the body of `POST /key` that replaces a seat's key.
 * @param {{key: PrivateJwk, room_url: string, new_key: Jwk | VoterKey}} change `key` is the old one.
 * @returns {{key: VoterKey, signature: string}}
 */
export function signKeyChange(change) {
  const { key, room_url, new_key } = named(change, ["key", "room_url", "new_key"]);
  const successor = json("new_key", new_key);
  const signature = wasm.signKeyChange(json("key", key), text("room_url", room_url), successor);
  return { key: publicKey(new_key), signature };
}
