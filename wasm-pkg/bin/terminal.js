// What every command shares: its shape, its files, and text that is safe to print.

import { readFileSync } from "node:fs";
import { parseJson, unfenced } from "../src/files.js";
import { printable } from "../src/printable.js";

/**
 * @typedef {object} Command
 * @property {string} usage
 * @property {string} [operand] What its one positional argument is, if it takes one.
 * @property {import("node:util").ParseArgsConfig["options"]} options
 * @property {(flags: Record<string, any>, operand: string) => unknown} run
 */

export class UsageError extends Error {}

/** @param {string[]} lines */
export function print(lines) {
  console.log(lines.map(printable).join("\n"));
}

/**
 * JSON leaves some controls unescaped. Escaping them too does not change what it parses to.
 * @param {unknown} value
 */
export function printJson(value) {
  print(JSON.stringify(value, null, 2).split("\n"));
}

/** @param {string} path */
export function readFile(path) {
  try {
    return readFileSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/**
 * @param {string} path
 * @param {unknown} error What reading it threw.
 */
export function unreadable(path, error) {
  const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
  const advice = path.includes("://")
    ? "this takes a file, not a URL"
    : `there is no such file${path.includes("/r/") ? "; a room's URL starts with https://" : ""}`;
  return new Error(`${path} cannot be read: ${code === "ENOENT" ? advice : message}`);
}

/** @param {string} path */
export function readJson(path) {
  return parseJson(unfenced(readFile(path)), path);
}
