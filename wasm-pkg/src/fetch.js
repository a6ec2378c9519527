// Fetching a room's record, and keys, from a host.

import { accessHeaders } from "./access.js";
import { isObject, named } from "./boundary.js";
import { parseJson } from "./files.js";
import { roomAt, webUrl } from "./link.js";

/** @import { Access } from "./access.js" */
/** @import { OnProgress } from "./recounting.js" */
/** @import { Keys } from "./verify.js" */

const PAGE_SIZE = 100;
const PAGES_AHEAD = 4;
const PATIENCE_MS = 60_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Fetches a room's whole record, which then verifies offline. `room` is its URL as receipts name it.
 * @param {string} url The room's page or API URL.
 * @param {Access} [access] For a restricted room.
 * @param {{pages?: boolean, onProgress?: OnProgress}} [options] Whether to fetch the pages of large
 *   receipts, as it does by default, and what to call after each.
 * @returns {Promise<{room: string, outcome: Record<string, any>}>}
 */
export async function fetchOutcome(url, access = {}, options = {}) {
  const { pages = true, onProgress } = named(options, ["pages", "onProgress"]);
  const { page: room, api } = roomAt(url);
  const outcome = await fetchRows(
    api,
    accessHeaders(named(access, ["token", "password", "mandate"])),
  );
  const paged = outcome.decisions.filter((row) => pages && row?.receipt_pages > 0);
  const total = paged.reduce((sum, row) => sum + row.receipt_pages, 0);
  let done = 0;
  for (const row of paged) {
    row.pages = [];
    for await (const page of fetchPages(url, access, row.seq, row.receipt_pages)) {
      row.pages.push(page);
      onProgress?.({ done: ++done, total, decision: row.seq });
    }
  }
  return { room, outcome };
}

/**
 * Yields the pages of one receipt in order, while the next few are on their way.
 * @param {string} url
 * @param {Access} access
 * @param {number} decision
 * @param {number} count
 * @returns {AsyncGenerator<string, void>}
 */
export async function* fetchPages(url, access, decision, count) {
  const pages = `${roomAt(url).api}/decisions/${Number(decision)}/receipt/pages`;
  const coming = [];
  for (let next = 0; next < count || coming.length > 0; ) {
    while (next < count && coming.length < PAGES_AHEAD) {
      const reply = fetchJson(`${pages}?page=${next++}`, accessHeaders(access));
      // Its failure is thrown in its turn, or not at all if the reader has stopped.
      reply.catch(() => {});
      coming.push(reply);
    }
    const page = (await coming.shift())?.page;
    if (typeof page !== "string") throw new Error(`${pages} did not answer with a page`);
    yield page;
  }
}

/**
 * Follows `/outcome` to its end.
 * @param {string} api
 * @param {Record<string, string>} headers
 * @returns {Promise<Record<string, any> & {decisions: any[]}>}
 */
async function fetchRows(api, headers) {
  const first = `${api}/outcome?limit=${PAGE_SIZE}`;
  const pages = [];
  const followed = new Set();
  let address = first;
  for (;;) {
    const { after: _, next_after, ...page } = await fetchJson(address, headers);
    if (!Array.isArray(page.decisions)) throw new Error(`${address} is not a room's record`);
    pages.push(page.decisions);
    if (next_after === undefined || next_after === null) {
      return { ...page, decisions: pages.flat() };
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
