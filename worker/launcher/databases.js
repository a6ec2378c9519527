// The SQLite files that workerd keeps. Use these only under the data folder's lock, while no
// workerd is running.

import { createHash, createHmac } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { errorMessage, UserError } from "./errors.js";

/** In each class's folder, workerd lists the pending alarms of its objects in this file. */
export const ALARMS_FILE = "metadata.sqlite";

/**
 * Opens a database, with whatever its write-ahead log holds, for the length of `work`.
 * @template T
 * @param {string} file
 * @param {(database: sqlite.Database) => T} work
 */
export function withDatabase(file, work) {
  // The library's own lock, which a killed launcher leaves behind.
  rmSync(`${file}.lock`, { recursive: true, force: true });
  const database = new sqlite.Database(file, { fileMustExist: true });
  try {
    // The library has no shared memory, so it reads a write-ahead log only in this mode.
    database.exec("PRAGMA locking_mode = EXCLUSIVE");
    return work(database);
  } finally {
    database.close();
  }
}

/**
 * Each alarm with its object's id, and the file that lists it.
 * @param {string} objects
 */
export function pendingAlarms(objects) {
  const files = readdirSync(objects).map((name) => join(objects, name, ALARMS_FILE));
  return files.filter(existsSync).flatMap(readAlarms);
}

/** @param {string} file */
function readAlarms(file) {
  try {
    return withDatabase(file, (database) => {
      // A workerd that was killed on its first start may not have made the table.
      if (!database.get("SELECT 1 FROM sqlite_master WHERE name = '_cf_ALARM'")) return [];
      return database
        .all("SELECT actor_id, scheduled_time / 1000000 AS at FROM _cf_ALARM")
        .map((row) => ({ file, id: String(row.actor_id), at: Number(row.at) }));
    });
  } catch (error) {
    throw new UserError(`The alarms in ${file} cannot be read: ${errorMessage(error)}.`);
  }
}

/**
 * The id that workerd derives from an object's name: half an HMAC of the name, then half an HMAC
 * of that half.
 * @param {string} className
 * @param {string} name
 */
export function objectId(className, name) {
  const key = createHash("sha256").update(className).digest();
  const half = (/** @type {string | Buffer} */ data) =>
    createHmac("sha256", key).update(data).digest().subarray(0, 16);
  return Buffer.concat([half(name), half(half(name))]).toString("hex");
}
