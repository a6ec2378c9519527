// Rooms in a data folder. Use these only under the folder's lock, while no workerd is running.

import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ALARMS_FILE, objectId, withDatabase } from "./databases.js";
import { UserError } from "./errors.js";

const MARK = ".deleted";

/**
 * @param {string} objects
 * @param {string} id
 */
const fileOf = (objects, id, suffix = ".sqlite") => join(objects, "RoomObject", id + suffix);

/**
 * Erases a room without opening its database, which may be damaged or gone.
 * @param {string} objects
 * @param {string} room Its slug, or the id that names its file.
 * @returns {string} The file that was removed.
 */
export function deleteRoom(objects, room) {
  const id = /[0-9a-f]{64}/.exec(room)?.[0] ?? objectId("RoomObject", room);
  const file = fileOf(objects, id);
  if (!existsSync(file) && !indexedRooms(objects).includes(id))
    throw new UserError(`There is no room "${room}" in ${objects}.`);
  const alarms = join(objects, "RoomObject", ALARMS_FILE);
  if (existsSync(alarms)) {
    withDatabase(alarms, (it) => it.run("DELETE FROM _cf_ALARM WHERE actor_id = ?", id));
  }
  // The administrator's index takes this to mean that the room was deleted, and not lost.
  writeFileSync(fileOf(objects, id, MARK), "");
  for (const suffix of ["-wal", "-shm", ""]) rmSync(file + suffix, { force: true });
  return file;
}

/**
 * A mark beside a file that was put back by hand would pass a later loss off as a deletion.
 * @param {string} objects
 */
export function unmarkReturnedRooms(objects) {
  const folder = join(objects, "RoomObject");
  const marks = existsSync(folder) ? readdirSync(folder).filter((it) => it.endsWith(MARK)) : [];
  for (const mark of marks) {
    if (existsSync(fileOf(objects, basename(mark, MARK)))) rmSync(join(folder, mark));
  }
}

/**
 * The ids of the rooms that the administrator's index lists, and that nobody has deleted.
 * @param {string} objects
 * @returns {string[]}
 */
export function indexedRooms(objects) {
  const index = join(objects, "IndexObject", `${objectId("IndexObject", "index")}.sqlite`);
  if (!existsSync(index)) return [];
  // Entries are the only records of the index that are JSON arrays.
  const query = `
    SELECT entry.value ->> 'id' AS id
    FROM records, json_each(CAST(records.value AS TEXT)) AS entry
    WHERE CAST(records.value AS TEXT) LIKE '[%'
      AND entry.value ->> 'status' NOT IN ('deleted', 'vacant', 'damaged')`;
  return withDatabase(index, (it) => (hasRecords(it) ? it.all(query) : []))
    .map(({ id }) => String(id))
    .filter((id) => !existsSync(fileOf(objects, id, MARK)));
}

/** @param {import("node-sqlite3-wasm").Database} database */
export function hasRecords(database) {
  return database.get("SELECT 1 FROM sqlite_master WHERE name = 'records'") !== null;
}
