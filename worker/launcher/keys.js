// The data folder's key file. What it holds is decided in Rust, in worker/keys.

import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import * as rust from "./dist/keys.js";
import { UserError } from "./errors.js";
import { readJson, writeJson } from "./files.js";

/** @typedef {import("./data-folder.js").DataFolder} DataFolder */

rust.initSync({ module: readFileSync(new URL("dist/keys_bg.wasm", import.meta.url)) });

/** @returns {{kty: string, crv: string, x: string, d: string}} */
export function generateKey() {
  return JSON.parse(rust.createKey(randomBytes(32)));
}

/**
 * The Worker's two key settings. Makes the folder's key if the host has no other.
 * @param {DataFolder} folder
 * @param {Record<string, string | undefined>} given The administrator's settings.
 * @returns {Record<string, string>}
 */
export function keySettings(folder, given) {
  const { QUORATE_SIGNING_KEY: key, QUORATE_RETIRED_KEYS: retired } = given;
  if (key === undefined && readJson(folder.keyFile) === undefined) createKeyFile(folder);
  return withKeyFile(folder, (file) => JSON.parse(file.settings(key, retired))) ?? {};
}

/**
 * Lists the administrator's key as retired, so that its receipts still verify if the host is later
 * started without it. A folder with no key of its own would refuse that start.
 * @param {DataFolder} folder
 * @param {string} givenKey
 */
export function rememberGivenKey(folder, givenKey) {
  withKeyFile(folder, (file) => file.remember(givenKey) && save(folder, file));
}

/**
 * Replaces the signing key, keeping only the public half of the old one.
 * @param {DataFolder} folder
 * @returns The ids of both keys.
 */
export function rotateKey(folder) {
  const ids = withKeyFile(folder, (file) => {
    const retired = file.signingKeyId();
    file.rotate(randomBytes(32));
    save(folder, file);
    return { retired, current: file.signingKeyId() };
  });
  if (!ids) throw new UserError(`${folder.keyFile} does not exist, so there is no key to rotate.`);
  return ids;
}

/**
 * Undefined if the folder has no key file.
 * @template T
 * @param {DataFolder} folder
 * @param {(file: rust.KeyFile) => T} work
 */
function withKeyFile({ keyFile }, work) {
  const stored = readJson(keyFile);
  if (stored === undefined) return undefined;
  try {
    return work(rust.KeyFile.parse(keyFile, JSON.stringify(stored)));
  } catch (error) {
    // Rust throws its refusals as strings.
    throw typeof error === "string" ? new UserError(error) : error;
  }
}

/**
 * @param {DataFolder} folder
 * @param {rust.KeyFile} file
 */
function save({ keyFile }, file) {
  writeJson(keyFile, JSON.parse(file.contents()));
}

/** @param {DataFolder} folder */
function createKeyFile(folder) {
  // A fresh key here would silently unpublish the one that signed the stored receipts.
  const files = readdirSync(folder.objects, { recursive: true, encoding: "utf8" });
  if (files.some((file) => /[0-9a-f]{64}\.sqlite$/.test(file))) {
    throw new UserError(
      `The data folder holds rooms but no key. Restore ${folder.keyFile}, or set QUORATE_SIGNING_KEY.`,
    );
  }
  save(folder, rust.KeyFile.create(folder.keyFile, randomBytes(32)));
}
