// Files as people save them: their text, and the keys in one.

import * as wasm from "../dist/quorate.js";
import { isObject } from "./boundary.js";

/** @import { Keys } from "./verify.js" */

const OPENING_FENCE = /^(\s*)(`{3,}|~{3,})(?: *\w+(?=\s))?/;

/**
 * A file's text, from UTF-8 or, given a byte-order mark, from UTF-16.
 * @param {string | Uint8Array | ArrayBuffer} file
 */
export function readText(file) {
  return decode(file).trim();
}

/**
 * Reads a JWKS, a host's discovery document, one JWK or an array of them.
 * @param {string | Uint8Array | ArrayBuffer} file
 * @param {string} [source] What an error calls the file.
 * @returns {Keys}
 */
export function readKeys(file, source = "the file of keys") {
  const value = parseJson(unfenced(file), source);
  const keys = [isObject(value) && "keys" in value ? value.keys : value].flat();
  if (!keys.every((key) => isObject(key) && "kty" in key)) {
    throw new Error(`${source} holds no keys: expected a JWKS, a grp.json, or one or more JWKs`);
  }
  return { keys };
}

/**
 * A file's text without any Markdown code fence, in which agents hand files over. Every line keeps
 * its number.
 * @param {string | Uint8Array | ArrayBuffer} file
 */
export function unfenced(file) {
  const text = decode(file)
    .replace(/^\ufeff/, "")
    .trimEnd();
  const [opening, before, fence] = text.match(OPENING_FENCE) ?? [];
  if (!opening) return text;
  return before + text.slice(opening.length, text.endsWith(fence) ? -fence.length : undefined);
}

/**
 * @param {string} text
 * @param {string} source
 */
export function parseJson(text, source) {
  try {
    return JSON.parse(text);
  } catch {
    // An engine's own message may lack the position, and quotes the text, which may be a private key.
    throw new Error(`${source} is not valid JSON: ${wasm.syntaxError(text)}`);
  }
}

/** @param {string | Uint8Array | ArrayBuffer} file */
function decode(file) {
  if (typeof file === "string") return file;
  const bytes = file instanceof ArrayBuffer ? new Uint8Array(file) : file;
  if (!ArrayBuffer.isView(bytes)) throw new TypeError("file: expected text or bytes");
  const decoder = new TextDecoder(wasm.encodingOf(bytes.subarray(0, 3)), { fatal: true });
  try {
    return decoder.decode(bytes);
  } catch (cause) {
    throw new Error(`the file is not ${decoder.encoding} text; save it as UTF-8`, { cause });
  }
}
