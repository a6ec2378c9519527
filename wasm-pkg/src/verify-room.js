// Verifying a room where it is hosted, with the pages of its large receipts as a stream.

import { named } from "./boundary.js";
import { fetchKeys, fetchOutcome, fetchPages } from "./fetch.js";
import { recordCheck } from "./record.js";
import { withArrivingPages } from "./recounting.js";

/** @import { OutcomeReport } from "../dist/quorate.js" */
/** @import { Access } from "./access.js" */
/** @import { SavedRecord } from "./record.js" */
/** @import { OnProgress, Paged } from "./recounting.js" */
/** @import { Keys } from "./verify.js" */

/**
 * @typedef {object} Streaming
 * @property {OnProgress} [onProgress] Called after each page.
 * @property {boolean} [keepPages] Leaves them in the record, which can then be saved.
 */

/**
 * Fetches a room's record and verifies it. `record` is what was checked.
 * @param {string} url The room's page or API URL.
 * @param {Access & Streaming & {keys?: Keys}} [options] By default, the keys are the host's own.
 * @returns {Promise<OutcomeReport & {record: Record<string, any>}>}
 */
export async function verifyRoom(url, options = {}) {
  const names = ["token", "password", "mandate", "keys", "onProgress", "keepPages"];
  const { keys: given, onProgress, keepPages, ...access } = named(options, names);
  const keys = given ?? (await fetchKeys(url));
  const { room, outcome } = await fetchOutcome(url, access, { pages: false });
  const record = { kind: /** @type {const} */ ("outcome"), outcome, carriesKeys: false };
  const report = await verifyHosted(record, keys, { url, access, room, onProgress, keepPages });
  return { ...report, record: outcome };
}

/**
 * Verifies a record that came from `url` without its pages.
 * @param {SavedRecord} record
 * @param {Keys} keys
 * @param {Streaming & {url: string, access: Access, room?: string}} from
 */
export function verifyHosted(record, keys, { url, access, room, onProgress, keepPages }) {
  /** @param {Paged} paged */
  async function* pagesOf({ row, decision, count }) {
    /** @type {string[]} */
    const kept = [];
    if (keepPages && record.kind === "receipt") record.shown = { ...record.shown, pages: kept };
    else if (keepPages) row.pages = kept;
    for await (const page of fetchPages(url, access, decision, count)) {
      if (keepPages) kept.push(page);
      yield page;
    }
  }
  return withArrivingPages(recordCheck(record, keys, room), pagesOf, onProgress);
}
