import { createHash, generateKeyPairSync } from "node:crypto";
import { readdirSync } from "node:fs";
import { UserError } from "./errors.js";
import { readJson, writeJson } from "./files.js";

/**
 * @typedef {{kty: string, crv: string, x: string, kid?: string}} PublicKey
 * @typedef {PublicKey & {d: string}} PrivateKey
 * @typedef {{signing: PrivateKey, retired: PublicKey[]}} KeyFile One file, so a rotation is atomic.
 * @typedef {import("./data-folder.js").DataFolder} DataFolder
 */

/** @returns {PrivateKey} */
export function generateKey() {
  const jwk = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const { kty, crv, x, d } = /** @type {PrivateKey} */ (jwk);
  return { kty, crv, x, d };
}

/**
 * The Worker's two key settings. A key that the operator gives wins over the folder's, and every
 * key that the folder has held stays published.
 * @param {DataFolder} folder
 * @param {Record<string, string>} given The operator's settings.
 * @returns {Record<string, string>}
 */
export function keySettings(folder, given) {
  const givenKey = /** @type {string | undefined} */ (given.QUORATE_SIGNING_KEY);
  const stored = readKeys(folder) ?? (givenKey === undefined ? createKeys(folder) : undefined);
  if (!stored) return {};

  const signing = givenKey ?? JSON.stringify(stored.signing);
  const givenRetired = parseRetired(given.QUORATE_RETIRED_KEYS ?? "[]");
  const retired = [...stored.retired, publicHalf(stored.signing)].filter(
    ({ x }) => !signing.includes(x) && !givenRetired.some((key) => key?.x === x),
  );
  const namesake = retired.find(({ kid }) => kid && kid === parsed(signing)?.kid);
  if (namesake) {
    throw new UserError(
      `An earlier key in ${folder.keyFile} has the kid "${namesake.kid}". Give the new key another.`,
    );
  }
  return {
    QUORATE_SIGNING_KEY: signing,
    QUORATE_RETIRED_KEYS: JSON.stringify([...retired, ...givenRetired]),
  };
}

/**
 * Lists the operator's key as retired, so that its receipts still verify if the host is later
 * started without it. A folder with no key of its own would refuse that start.
 * @param {DataFolder} folder
 * @param {string} givenKey One that the Worker has accepted.
 */
export function rememberGivenKey(folder, givenKey) {
  const stored = readKeys(folder);
  const key = JSON.parse(givenKey);
  if (!stored || [stored.signing, ...stored.retired].some(({ x }) => x === key.x)) return;
  const retired = [...stored.retired, { kty: "OKP", crv: "Ed25519", x: key.x, kid: key.kid }];
  writeJson(folder.keyFile, { ...stored, retired });
}

/**
 * Replaces the signing key, keeping only the public half of the old one.
 * @param {DataFolder} folder
 * @returns The ids of both keys.
 */
export function rotateKey(folder) {
  const old = readKeys(folder);
  if (!old) throw new UserError(`${folder.keyFile} does not exist, so there is no key to rotate.`);
  const signing = generateKey();
  writeJson(folder.keyFile, { signing, retired: [...old.retired, publicHalf(old.signing)] });
  return { retired: thumbprint(old.signing), current: thumbprint(signing) };
}

/**
 * @param {DataFolder} folder
 * @returns {KeyFile | undefined}
 */
function readKeys({ keyFile }) {
  const keys = readJson(keyFile);
  if (keys === undefined) return undefined;
  const intact =
    typeof keys?.signing?.d === "string" &&
    Array.isArray(keys.retired) &&
    [keys.signing, ...keys.retired].every((key) => typeof key?.x === "string");
  if (!intact) throw new UserError(`${keyFile} is damaged. Restore it from a backup.`);
  return keys;
}

/**
 * @param {DataFolder} folder
 * @returns {KeyFile}
 */
function createKeys({ keyFile, objects }) {
  // A fresh key here would silently unpublish the one that signed the stored receipts.
  const files = readdirSync(objects, { recursive: true, encoding: "utf8" });
  if (files.some((file) => /[0-9a-f]{64}\.sqlite$/.test(file))) {
    throw new UserError(
      `The data folder holds rooms but no key. Restore ${keyFile}, or set QUORATE_SIGNING_KEY.`,
    );
  }
  const keys = { signing: generateKey(), retired: [] };
  writeJson(keyFile, keys);
  return keys;
}

/**
 * The Worker checks the keys themselves; merging only needs the list.
 * @param {string} text
 * @returns {(Partial<PublicKey> | null)[]}
 */
function parseRetired(text) {
  const keys = parsed(text);
  if (Array.isArray(keys)) return keys;
  throw new UserError("QUORATE_RETIRED_KEYS must be a JSON array of public JWKs.");
}

/**
 * Undefined if it is not JSON. The parser's own message would quote a key.
 * @param {string} text
 */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {PublicKey} key
 * @returns {PublicKey}
 */
function publicHalf({ kty, crv, x }) {
  return { kty, crv, x };
}

/**
 * The key's id in receipts (RFC 7638).
 * @param {PublicKey} key
 */
function thumbprint({ crv, kty, x }) {
  return createHash("sha256").update(JSON.stringify({ crv, kty, x })).digest("base64url");
}
