// Small files that must survive a power cut whole.

import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, UserError } from "./errors.js";

/**
 * @param {string} file
 * @returns {any} Undefined if there is no such file.
 */
export function readJson(file) {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    // The parser's own message quotes the text, which may be a key.
    throw error instanceof SyntaxError ? new UserError(`${file} is not valid JSON.`) : error;
  }
}

/**
 * Replaces a file in one step. Only its owner can read it.
 * @param {string} file
 * @param {unknown} value
 */
export function writeJson(file, value) {
  const draft = `${file}.new`;
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
  flush(draft);
  renameSync(draft, file);
  flush(dirname(file));
}

/** @param {string} path A file or a folder. */
export function flush(path) {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
