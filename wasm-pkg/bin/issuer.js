// `quorate keygen`, `mandate` and `revoke`: an issuer is a key file and a document to publish.

import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import {
  createKey,
  issueMandate,
  publicKey,
  publishKey,
  readKeys,
  readText,
  revokeMandate,
} from "../src/node.js";
import { print, printJson, readFile, readJson, UsageError } from "./terminal.js";

/** @import { Command } from "./terminal.js" */

const KEY = /** @type {const} */ ({ type: "string", default: "issuer-key.json" });
const DOCUMENT = /** @type {const} */ ({ type: "string", default: "public/.well-known/grp.json" });
const MANDATE_ID = /^urn:uuid:[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400 };

/** @type {Command} */
export const keygen = {
  usage: `quorate keygen [--key FILE] [--document FILE] [--kid NAME]
  Makes a private key, and adds its public half to the document that you publish.
  --key FILE       default ${KEY.default}; never overwritten
  --document FILE  default ${DOCUMENT.default}`,
  options: { key: KEY, document: DOCUMENT, kid: { type: "string" } },
  run({ key: keyPath, document: documentPath, kid }) {
    if (existsSync(keyPath)) throw new Error(`${keyPath} exists; name a new file with --key`);
    if (isPublishedWith(documentPath, keyPath)) {
      throw new UsageError(
        `${keyPath} would be published with ${documentPath}; name another --key`,
      );
    }
    const key = createKey({ kid });
    const document = publishKey(key, existsSync(documentPath) ? readJson(documentPath) : undefined);
    writeFileSync(keyPath, toFile(key), { flag: "wx", mode: 0o600 });
    writeDocument(documentPath, document);
    print([
      `Wrote the private key to ${keyPath}. Keep it secret.`,
      `Added its public half to ${documentPath}. Publish that at https://YOUR-SITE/.well-known/grp.json.`,
    ]);
  },
};

/** @type {Command} */
export const mandate = {
  usage: `quorate mandate --issuer URL --subject AGENT --rooms LIST --actions LIST
  Prints a signed mandate, and on standard error the id by which to revoke it.
  --rooms LIST      slugs or room URLs, separated by commas, or '*'
  --actions LIST    of choose, propose, discuss, ask, start_choosing, close, member_leave
  --valid-for TIME  like 90m, 12h or 30d; default 1d
  --weight-cap N    default 1; a full quadratic ballot needs 9
  --rate N/TIME     at most N acts in that time, like 100/1h
  --agent-key FILE  the public key with which the agent must sign its responses
  --key FILE        default ${KEY.default}
  --json            print {mandate, jti, expires_at}`,
  options: {
    issuer: { type: "string" },
    subject: { type: "string" },
    rooms: { type: "string", multiple: true },
    actions: { type: "string", multiple: true },
    "valid-for": { type: "string" },
    "weight-cap": { type: "string" },
    rate: { type: "string" },
    "agent-key": { type: "string" },
    key: KEY,
    json: { type: "boolean" },
  },
  run(flags) {
    const missing = ["issuer", "subject", "rooms", "actions"].filter((name) => !flags[name]);
    if (missing.length > 0) throw new UsageError(`mandate needs --${missing.join(", --")}`);
    const issued = issueMandate(readJson(flags.key), {
      issuer: flags.issuer,
      subject: flags.subject,
      rooms: list(flags.rooms),
      actions: list(flags.actions),
      valid_for_seconds: flags["valid-for"] && seconds("--valid-for", flags["valid-for"]),
      weight_cap: flags["weight-cap"] && Number(flags["weight-cap"]),
      rate_caps: flags.rate && rateCaps(flags.rate),
      agent_key: flags["agent-key"] === undefined ? undefined : onlyKeyIn(flags["agent-key"]),
    });
    if (flags.json) return printJson(issued);
    print([issued.mandate]);
    console.error(
      `Valid until ${new Date(issued.expires_at * 1000).toISOString()}. To end it sooner:`,
    );
    console.error(`  quorate revoke ${issued.jti}`);
  },
};

/** @type {Command} */
export const revoke = {
  usage: `quorate revoke <mandate id | file> [--reason TEXT] [--document FILE]
  Appends a revocation to the document that you publish. A file holds the mandate.
  --any-id  take an id that \`quorate mandate\` did not make, exactly as it is given`,
  operand: "one mandate's id (its jti), or the file that holds the mandate",
  options: { reason: { type: "string" }, document: DOCUMENT, "any-id": { type: "boolean" } },
  run({ reason, document: path, "any-id": isVerbatim }, mandate) {
    const jti = isVerbatim || MANDATE_ID.test(mandate) ? mandate : idIn(mandate);
    writeDocument(path, revokeMandate(readJson(path), { jti, reason }));
    print([`${path} now revokes ${jti}. It takes effect once you publish the file again.`]);
  },
};

/**
 * A mistyped id would revoke nothing, so any other form must come from the mandate itself.
 * @param {string} file Holds what `quorate mandate` printed.
 * @returns {string}
 */
function idIn(file) {
  try {
    const saved = readText(readFile(file));
    const payload = () => Buffer.from(saved.split(".")[1], "base64url").toString();
    return JSON.parse(saved.startsWith("{") ? saved : payload()).jti.toString();
  } catch {
    // The operand is not repeated, since it may be the mandate itself.
    throw new UsageError(
      "expected a mandate's id, like urn:uuid:<UUID>, or its file, but not the mandate; any other id needs --any-id",
    );
  }
}

/**
 * The site is the folder that holds the document or its `.well-known`, short of the working one.
 * @param {string} document
 * @param {string} path
 */
function isPublishedWith(document, path) {
  const folder = dirname(resolve(document));
  const published = [folder, ...(basename(folder) === ".well-known" ? [dirname(folder)] : [])];
  const holdsPath = (/** @type {string} */ it) =>
    it !== resolve() && resolve(path).startsWith(it + sep);
  return resolve(path) === resolve(document) || published.some(holdsPath);
}

/** @param {string} file Holds a JWK, or a set of one. */
function onlyKeyIn(file) {
  const { keys } = readKeys(readFile(file));
  if (keys.length !== 1)
    throw new Error(`${file} holds ${keys.length} keys; expected the agent's alone`);
  return publicKey(keys[0]);
}

/** @param {string[]} values */
function list(values) {
  return values.flatMap((value) => value.split(",")).map((item) => item.trim());
}

/**
 * @param {string} flag
 * @param {string} time
 */
function seconds(flag, time) {
  const [, count, unit] = time.match(/^(\d+)([smhd])$/) ?? [];
  if (!count) throw new UsageError(`${flag}: expected a time with its unit, like 90m, 12h or 30d`);
  return Number(count) * SECONDS[/** @type {keyof typeof SECONDS} */ (unit)];
}

/** @param {string} rate */
function rateCaps(rate) {
  const [, limit, time] = rate.match(/^(\d+)\/(.+)$/) ?? [];
  if (!limit) throw new UsageError("--rate: expected acts and a time, like 100/1h");
  return { limit: Number(limit), window_seconds: seconds("--rate", time) };
}

/**
 * Replaces the file in one step, because a web server may be reading it.
 * @param {string} path
 * @param {object} document
 */
export function writeDocument(path, document) {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, toFile(document));
  renameSync(draft, path);
}

/** @param {object} value */
function toFile(value) {
  return `${JSON.stringify(value, null, 2)}\n`;
}
