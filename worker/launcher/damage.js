// Finding damaged databases. Use these only under the data folder's lock, while no workerd is running.

import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { pendingAlarms, withDatabase } from "./databases.js";
import { errorMessage } from "./errors.js";
import { hasRecords, indexedRooms } from "./room-files.js";

/** What an emptied file is given to hold. SQLite refuses to open it. */
const MARK = "Quorate found this database empty. The manual has the remedy, in docs/deploy.md.\n";
/**
 * A kill can leave one of these empty before it has a journal, so only an alarm shows that it held
 * anything. The Worker itself checks a room's file before a request opens it.
 */
const MADE_OFTEN = /^(RoomObject|ClientObject)\/[0-9a-f]{64}/;

/**
 * Reads every database below a folder, and lists those that are damaged or lost.
 * @param {string} objects
 * @returns {{name: string, problem: string}[]} Each name is relative to `objects`.
 */
export function findDamage(objects) {
  const damage = databasesIn(objects)
    .map((name) => ({ name, problem: checkDatabase(join(objects, name)) }))
    .filter(({ problem }) => problem !== "ok");
  if (damage.some(({ name }) => name.startsWith("IndexObject"))) return damage;
  const named = new Set(damage.map(({ name }) => name));
  const lost = indexedRooms(objects)
    .map((id) => join("RoomObject", `${id}.sqlite`))
    .filter((name) => !named.has(name) && !holdsRoom(join(objects, name)))
    .map((name) => ({ name, problem: "the index lists this room, but its data is gone" }));
  return [...damage, ...lost];
}

/** @param {string} file */
function holdsRoom(file) {
  return existsSync(file) && withDatabase(file, hasRecords);
}

/**
 * workerd would silently start a new database in an emptied file, and an alarm opens one unasked.
 * Once marked, the file fails as any other damaged one does, until the administrator has dealt with it.
 * @param {string} objects
 * @returns {string[]} The files that were marked, relative to `objects`.
 */
export function markEmptied(objects) {
  const emptied = databasesIn(objects).filter((name) => isEmptied(join(objects, name)));
  const withAlarms = new Set(emptied.length > 0 ? pendingAlarms(objects).map(({ id }) => id) : []);
  const marked = emptied.filter(
    (name) => !MADE_OFTEN.test(name) || withAlarms.has(basename(name, ".sqlite")),
  );
  for (const name of marked) writeFileSync(join(objects, name), MARK, { flush: true });
  return marked;
}

/** @param {string} objects */
function databasesIn(objects) {
  const names = readdirSync(objects, { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".sqlite"));
}

/**
 * workerd writes a header to each database that it makes. A journal shows that it was killed at that
 * moment, before anything was stored.
 * @param {string} file
 */
function isEmptied(file) {
  return statSync(file).size === 0 && !existsSync(`${file}-journal`);
}

/** @param {string} file */
function checkDatabase(file) {
  if (isEmptied(file)) return "the file is empty";
  try {
    return withDatabase(file, (it) => String(it.get("PRAGMA quick_check(1)")?.quick_check));
  } catch (error) {
    if (error instanceof sqlite.SQLite3Error) return errorMessage(error);
    throw error;
  }
}
