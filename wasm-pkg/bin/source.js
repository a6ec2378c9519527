// The record that a command is pointed at, and the keys to check it with.

import { buffer } from "node:stream/consumers";
import { linkIn } from "../src/link.js";
import * as quorate from "../src/node.js";
import { showProgress } from "./progress.js";
import { readFile, UsageError } from "./terminal.js";

/** @import { SavedRecord } from "../src/record.js" */

/** @typedef {Record<string, any>} Flags */

export const SOURCE = {
  operand: "one room URL, one file, or - for standard input",
  usage: `  --keys FILE      trust this JWKS, JWK or grp.json, and fetch no keys from the issuer
  --token TOKEN    for a restricted room; or set QUORATE_TOKEN
  --password TEXT  likewise; or set QUORATE_PASSWORD
  --mandate JWS    likewise; or set QUORATE_MANDATE`,
  options: /** @type {const} */ ({
    keys: { type: "string" },
    token: { type: "string" },
    password: { type: "string" },
    mandate: { type: "string" },
  }),
};

/**
 * @param {string} source
 * @param {Flags} flags
 * @param {{pages?: boolean}} [wanted] Whether to fetch the pages of a room's large receipts too.
 */
export async function load(source, flags, { pages = true } = {}) {
  const { record, room } = await (linkIn(source) ? fromRoom(source, flags, pages) : saved(source));
  const { keys, url } =
    flags.keys === undefined ? await issuersKeys(record, room) : usersKeys(flags.keys);
  return { record, room, keys: { keys }, keysFrom: url };
}

/** @param {Flags} flags */
export function accessIn(flags) {
  return {
    token: flags.token ?? process.env.QUORATE_TOKEN,
    password: flags.password ?? process.env.QUORATE_PASSWORD,
    mandate: flags.mandate ?? process.env.QUORATE_MANDATE,
  };
}

/**
 * @param {Error & {status?: number}} error
 * @returns {never}
 */
export function adviseOnAccess(error) {
  if (error.status !== 401 && error.status !== 403) throw error;
  throw new UsageError(`${error.message} (a restricted room needs --token or --password)`);
}

/**
 * @param {string} source
 * @returns {Promise<{record: SavedRecord, room?: string}>}
 */
async function saved(source) {
  const bytes = source === "-" ? await buffer(process.stdin) : readFile(source);
  return { record: quorate.readRecord(bytes, source) };
}

/**
 * @param {string} url
 * @param {Flags} flags
 * @param {boolean} pages
 * @returns {Promise<{record: SavedRecord, room?: string}>}
 */
async function fromRoom(url, flags, pages) {
  const fetching = quorate.fetchOutcome(url, accessIn(flags), {
    pages,
    onProgress: showProgress("Fetching"),
  });
  const { room, outcome } = await fetching.catch(adviseOnAccess);
  return { room, record: { kind: "outcome", outcome, carriesKeys: false } };
}

/**
 * @param {SavedRecord} record
 * @param {string} [room]
 */
async function issuersKeys(record, room) {
  const issuer = room ?? quorate.issuerOf(record);
  if (issuer === undefined) return { keys: [], url: null };
  return quorate.fetchKeys(issuer).catch((error) => {
    throw new Error(`${error.message} (to verify offline, give the host's grp.json as --keys)`);
  });
}

/** @param {string} path */
function usersKeys(path) {
  return { ...quorate.readKeys(readFile(path), path), url: path };
}
