// Getting hold of something to verify: from a saved file, or from a host.

import * as wasm from "../dist/quorate.js";
import { accessHeaders } from "./access.js";
import { isObject } from "./boundary.js";
import { readReceipt } from "./verify.js";

/** @import { Access } from "./access.js" */
/** @import { Keys } from "./verify.js" */

/**
 * One receipt, or a room's record in the form of `/outcome`. `carriesKeys` says that the file also
 * held keys, which prove nothing about the file and are never used.
 * @typedef {({kind: "receipt", jws: string} | {kind: "outcome", outcome: Record<string, any>})
 *   & {carriesKeys: boolean}} SavedRecord
 */

const PAGE_SIZE = 100;
const PATIENCE_MS = 60_000;
// Agents hand records over in Markdown.
const CODE_FENCE = /^```\w*\s|```$/g;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const ROOM_PATH = /^(.*?)\/(?:r|api\/rooms)\/([^/]+)(?:\/outcome)?\/?$/;

/**
 * A file's text, from UTF-8 or, given a byte-order mark, from UTF-16.
 * @param {string | Uint8Array | ArrayBuffer} file
 */
export function readText(file) {
  if (typeof file === "string") return file.trim();
  const bytes = file instanceof ArrayBuffer ? new Uint8Array(file) : file;
  if (!ArrayBuffer.isView(bytes)) throw new TypeError("file: expected text or bytes");
  const decoder = new TextDecoder(wasm.encodingOf(bytes.subarray(0, 3)), { fatal: true });
  try {
    return decoder.decode(bytes).trim();
  } catch (cause) {
    throw new Error(`the file is not ${decoder.encoding} text; save it as UTF-8`, { cause });
  }
}

/**
 * Reads a bare JWS (wrapped or not), the body of `/outcome`, or the output of `grp outcome --json`.
 * @param {string | Uint8Array | ArrayBuffer} file
 * @returns {SavedRecord}
 */
export function readRecord(file) {
  const saved = readText(file).replace(CODE_FENCE, "").trim();
  const value = /^[{["]/.test(saved) ? parseJson(saved, "the file") : saved;
  const carriesKeys = isObject(value) && ("keys" in value || "jwks" in value);
  if (Array.isArray(value?.decisions)) return { kind: "outcome", outcome: value, carriesKeys };
  if (Array.isArray(value?.chain?.decisions)) {
    return { kind: "outcome", outcome: fromOfficialCli(value), carriesKeys };
  }
  const jws = typeof value === "string" ? value : value.receipt_jws;
  const unwrapped = typeof jws === "string" ? jws.replace(/\s+/g, "") : "";
  if (/^[\w-]+\.[\w-]+\.[\w-]*$/.test(unwrapped)) {
    return { kind: "receipt", jws: unwrapped, carriesKeys };
  }
  throw new Error(
    `${saved ? "this is not a GRP record" : "the file is empty"}: expected a receipt ` +
      "(a compact JWS), the body of /outcome, or the output of `grp outcome --json`",
  );
}

/** @param {Record<string, any>} saved */
function fromOfficialCli({ slug, outcome, chain }) {
  return {
    slug,
    question: outcome?.question,
    resolved_outcome: outcome?.outcome,
    resolved_winner: outcome?.winner,
    decisions: chain.decisions,
    conclusion: chain.conclusion,
  };
}

/**
 * The issuer that a record's first receipt names, which is where to ask for keys. It is only a
 * claim until the record verifies. Undefined when the record holds no receipt.
 * @param {SavedRecord} record
 * @returns {string | undefined}
 */
export function issuerOf(record) {
  if (record.kind === "receipt") return readReceipt(record.jws).issuer;
  const { decisions, conclusion } = record.outcome;
  const first = [...decisions, conclusion].find((row) => row?.receipt_jws);
  return first && readReceipt(first.receipt_jws).issuer;
}

/**
 * Fetches every page of a room's record. `room` is its URL as receipts name it.
 * @param {string} url The room's page or API URL.
 * @param {Access} [access] For a restricted room.
 * @returns {Promise<{room: string, outcome: Record<string, any>}>}
 */
export async function fetchOutcome(url, access = {}) {
  const { origin, pathname, search, username } = webUrl(url);
  const [, base, slug] = pathname.match(ROOM_PATH) ?? [];
  if (!slug) throw new Error("url: expected a room's URL, like https://host.example/r/slug");
  if (search || username) {
    throw new Error("url: give it without a query or user name; credentials never go in a URL");
  }
  const headers = accessHeaders(access);
  const first = `${origin}${base}/api/rooms/${slug}/outcome?limit=${PAGE_SIZE}`;
  const pages = [];
  const followed = new Set();
  let address = first;
  for (;;) {
    const { after: _, next_after, ...page } = await fetchJson(address, headers);
    if (!Array.isArray(page.decisions)) throw new Error(`${address} is not a room's record`);
    pages.push(page.decisions);
    if (next_after === undefined || next_after === null) {
      return { room: `${origin}${base}/r/${slug}`, outcome: { ...page, decisions: pages.flat() } };
    }
    const next = `${first}&after=${encodeURIComponent(next_after)}`;
    if (followed.has(next) || page.decisions.length === 0) {
      throw new Error(`${address} names a next page, but the record does not advance`);
    }
    followed.add(next);
    address = next;
  }
}

/**
 * Fetches the keys that a host publishes.
 * @param {string} issuer Any URL on that host, such as a room's.
 * @returns {Promise<Keys & {url: string}>} `url` says whose keys they are.
 */
export async function fetchKeys(issuer) {
  const { origin, protocol, hostname } = webUrl(issuer);
  if (protocol !== "https:" && !LOOPBACK.test(hostname)) {
    throw new Error(`keys from ${origin} would arrive without HTTPS; supply them yourself`);
  }
  const url = `${origin}/.well-known/grp.json`;
  const { keys } = await fetchJson(url);
  if (!Array.isArray(keys)) throw new Error(`${url} publishes no keys`);
  return { url, keys };
}

/** @param {string} url */
export function webUrl(url) {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error("url: expected an http or https URL");
  }
  return new URL(url);
}

/**
 * @param {string} url
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Record<string, any>>}
 */
export async function fetchJson(url, headers) {
  const body = parseJson(await fetchText(url, { accept: "application/json", ...headers }), url);
  if (!isObject(body)) throw new Error(`${url} did not answer with a JSON object`);
  return body;
}

/**
 * A redirect is not followed: it would hand credentials, or the choice of keys, to another host.
 * @param {string} url
 * @param {Record<string, string>} [headers]
 */
export async function fetchText(url, headers) {
  const response = await fetch(url, {
    headers,
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch((cause) => {
    throw new Error(`could not fetch ${url}: ${cause.cause?.message || cause.message}`, { cause });
  });
  if (!response.ok) {
    const { status } = response;
    const refusal = await response.json().catch(() => undefined);
    const detail = refusal?.error?.message ? `: ${refusal.error.message}` : "";
    throw Object.assign(new Error(`${url} answered ${status}${detail}`), { status });
  }
  return response.text();
}

/**
 * @param {string} text
 * @param {string} source
 */
function parseJson(text, source) {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${source} is not valid JSON: ${/** @type {Error} */ (cause).message}`);
  }
}
