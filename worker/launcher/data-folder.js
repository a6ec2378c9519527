import { existsSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "./errors.js";
import { readJson, writeJson } from "./files.js";
import { acquireLock } from "./lock.js";

/** The arrangement of files in the folder. What is inside each database has its own version. */
const LAYOUT_VERSION = 1;

/** Long enough for a host that was just killed to be gone. */
const LOCK_PATIENCE_MS = 1500;

/**
 * @typedef {object} DataFolder
 * @property {string} path
 * @property {string} layoutFile
 * @property {string} keyFile
 * @property {string} objects One SQLite database for each Durable Object.
 * @property {string} scratch The lock and workerd's configuration; nothing worth keeping.
 * @property {import("./lock.js").Lock} lock The caller releases it.
 */

/**
 * Opens a data folder for this process alone.
 * @param {string} location
 * @param {{create?: boolean}} [options]
 * @returns {Promise<DataFolder>}
 */
export async function openDataFolder(location, { create = false } = {}) {
  const path = resolve(location);
  if (existsSync(path) && !statSync(path).isDirectory()) {
    throw new UserError(`${path} is a file, but the data needs a folder.`);
  }
  const layoutFile = join(path, "layout.json");
  // Before the lock, which is a write.
  const isNew = !checkLayout(layoutFile);
  if (isNew && !create) throw new UserError(`${path} is not a Quorate data folder.`);

  mkdirSync(path, { recursive: true, mode: 0o700 });
  const scratch = join(path, "run");
  const deadline = Date.now() + LOCK_PATIENCE_MS;
  const lock = await acquireLock(scratch, (pid) => {
    if (Date.now() < deadline) return;
    throw new UserError(
      `The data folder ${path} is in use by process ${pid} or its workerd. Stop that host first.`,
    );
  });

  const objects = join(path, "objects");
  try {
    if (isNew) writeJson(layoutFile, { version: LAYOUT_VERSION });
    mkdirSync(objects, { recursive: true, mode: 0o700 });
  } catch (error) {
    lock.release();
    throw error;
  }
  return { path, layoutFile, keyFile: join(path, "keys.json"), objects, scratch, lock };
}

/**
 * Whether the folder has a layout yet. Refuses one that this version cannot read.
 * @param {string} layoutFile
 */
function checkLayout(layoutFile) {
  const layout = readJson(layoutFile);
  if (layout === undefined) return false;
  if (layout?.version === LAYOUT_VERSION) return true;
  throw new UserError(
    layout?.version > LAYOUT_VERSION
      ? `${layoutFile} says that a newer quorate-host wrote this folder (layout ${layout.version}; ` +
          `this one reads ${LAYOUT_VERSION}). Nothing was changed. Upgrade quorate-host.`
      : `${layoutFile} names no layout version that quorate-host has used. Nothing was changed.`,
  );
}
