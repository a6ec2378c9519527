// `quorate verify`: finds the record and the keys, and reports.

import { buffer } from "node:stream/consumers";
import { linkIn } from "../src/link.js";
import * as quorate from "../src/node.js";
import { checkLog } from "./log.js";
import { describe } from "./report.js";
import { print, printJson, readFile, UsageError } from "./terminal.js";

/** @import { SavedRecord } from "../src/record.js" */

/**
 * @typedef {object} Trust
 * @property {string | null} source The file or URL that the keys came from.
 * @property {"issuer" | "user"} chosen_by
 * @property {boolean} ignored_keys_in_file
 */

/** @type {import("./terminal.js").Command} */
export const verify = {
  usage: `quorate verify <room URL | file | -> [--keys FILE] [--log] [--checkpoint FILE] [--json]
  Checks signatures and the chain, and recounts the ballots. A file holds a receipt,
  the body of /outcome, or the output of \`grp outcome --json\`.
  --keys FILE      trust this JWKS, JWK or grp.json, and fetch no keys from the issuer
  --log            also check the issuer's audit log, which is sent each receipt's hash
  --checkpoint FILE  likewise, and that the log extends the checkpoint saved in FILE,
                   which is then brought up to date, or made
  --json           print the whole report as JSON
  --token TOKEN    for a restricted room; or set QUORATE_TOKEN
  --password TEXT  likewise; or set QUORATE_PASSWORD
  --mandate JWS    likewise; or set QUORATE_MANDATE`,
  operand: "one room URL, one file, or - for standard input",
  options: {
    keys: { type: "string" },
    log: { type: "boolean" },
    checkpoint: { type: "string" },
    json: { type: "boolean" },
    token: { type: "string" },
    password: { type: "string" },
    mandate: { type: "string" },
  },
  async run(flags, source) {
    const { record, room } = linkIn(source) ? await fromRoom(source, flags) : await saved(source);
    const { keys, url } =
      flags.keys === undefined ? await issuersKeys(record, room) : usersKeys(flags.keys);
    const report = quorate.verifyRecord(record, { keys }, { room });
    /** @type {Trust} */
    const trust = {
      source: url,
      chosen_by: flags.keys === undefined ? "issuer" : "user",
      ignored_keys_in_file: record.carriesKeys && flags.keys !== source,
    };
    const file = flags.checkpoint;
    const wantsLog = flags.log || file !== undefined;
    const log = wantsLog ? await checkLog(report, { keys }, { room, file }) : undefined;
    const whole = { ...report, ok: report.ok && log?.ok !== false };
    const lone = record.kind === "receipt" ? report.receipts[0] : {};
    if (flags.json) printJson({ ...lone, ...whole, keys: trust, log });
    else print(describe(whole, trust, log));
    process.exitCode = whole.ok ? 0 : 1;
  },
};

/**
 * @param {string} source
 * @returns {Promise<{record: SavedRecord, room?: string}>}
 */
async function saved(source) {
  const bytes = source === "-" ? await buffer(process.stdin) : readFile(source);
  return { record: quorate.readRecord(bytes) };
}

/**
 * @param {string} url
 * @param {Record<string, string | undefined>} flags
 * @returns {Promise<{record: SavedRecord, room?: string}>}
 */
async function fromRoom(url, flags) {
  const access = {
    token: flags.token ?? process.env.QUORATE_TOKEN,
    password: flags.password ?? process.env.QUORATE_PASSWORD,
    mandate: flags.mandate ?? process.env.QUORATE_MANDATE,
  };
  const { room, outcome } = await quorate.fetchOutcome(url, access).catch((error) => {
    if (error.status !== 401 && error.status !== 403) throw error;
    throw new UsageError(`${error.message} (a restricted room needs --token or --password)`);
  });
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
