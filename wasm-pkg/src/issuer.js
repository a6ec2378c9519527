// Being an issuer of mandates: a private key, and one static file at /.well-known/grp.json.

import * as wasm from "../dist/quorate.js";
import { json, named, text } from "./boundary.js";

/** @import { IssuedMandate, Jwk, MandateTerms, PrivateJwk, Revocation } from "../dist/quorate.js" */

/**
 * What an issuer publishes. Any other fields that it has are kept as they are.
 * @typedef {{protocol_version?: string, keys: Jwk[], revocations?: Revocation[]}} IssuerDocument
 */

/**
 * Makes a private key.
 * @param {{kid?: string}} [options] By default the key is named by its thumbprint.
 * @returns {PrivateJwk}
 */
export function createKey(options = {}) {
  const { kid = "" } = named(options, ["kid"]);
  return JSON.parse(wasm.createKey(crypto.getRandomValues(new Uint8Array(32)), text("kid", kid)));
}

/**
 * Signs a mandate that is valid from now.
 * @param {PrivateJwk} key
 * @param {MandateTerms} terms
 * @returns {IssuedMandate}
 */
export function issueMandate(key, terms) {
  const encoded = json("terms", terms);
  const issuer = text("issuer", terms.issuer);
  const url = URL.canParse(issuer) ? new URL(issuer) : undefined;
  if (!url || url.href !== url.origin + url.pathname) {
    throw new TypeError("issuer: expected a URL with no query, like https://principal.example/ana");
  }
  const jti = `urn:uuid:${crypto.randomUUID()}`;
  return JSON.parse(wasm.issueMandate(json("key", key), encoded, jti, Date.now()));
}

/**
 * Returns the document with a key's public half added. Earlier keys stay, so that their mandates do.
 * @param {Jwk} key
 * @param {IssuerDocument} [document] By default, a new one.
 * @returns {IssuerDocument}
 */
export function publishKey(key, document = { protocol_version: "0.1", keys: [], revocations: [] }) {
  const added = JSON.parse(wasm.keyToAdd(json("document", document), json("key", key)));
  return { ...document, keys: document.keys.concat(added ?? []) };
}

/**
 * Returns the document with a revocation appended, unless it has one for that mandate.
 * @param {IssuerDocument} document
 * @param {{jti: string, reason?: string}} revocation
 * @returns {IssuerDocument}
 */
export function revokeMandate(document, revocation) {
  const entry = json("revocation", { ...revocation, revoked_at: new Date().toISOString() });
  const added = JSON.parse(wasm.revocationToAdd(json("document", document), entry));
  return { ...document, revocations: (document.revocations ?? []).concat(added ?? []) };
}
