// The folder that a live backup makes.
//
// Each segment is a file named by its SHA-256, which is never changed. `manifest.json` lists those
// of each object, and is replaced in one step once they are all on disk. So whenever a run is cut
// short, the folder is still exactly the last backup that succeeded.

import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorCode, UserError } from "../errors.js";
import { flush, readJson, writeJson } from "../files.js";
import { acquireLock } from "../lock.js";
import { sha256 } from "./transfer.js";

/**
 * @typedef {object} Manifest
 * @property {string} url The host's public URL.
 * @property {string} began_at Everything acknowledged before this time is in the backup.
 * @property {number} storage_format
 * @property {object[]} keys The public keys that the host published.
 * @property {{size: number, root: string}} [log] The audit log's head, shortly before it was copied.
 * @property {Copy[]} objects
 */

/**
 * @typedef {object} Copy
 * @property {string} class
 * @property {string} name
 * @property {string[]} segments
 * @property {{noticed_at: string, copied_at: string}} [deleted] For a room that the host has since deleted.
 */

const FORMAT = 1;
const MANIFEST = "manifest.json";
const SEGMENTS = "segments";
const LOCKS = "run";
/** What a first run can leave, and what a new disk has. */
const HARMLESS = [SEGMENTS, LOCKS, `${MANIFEST}.new`, "lost+found"];

export class Archive {
  /** @param {string} path */
  constructor(path) {
    this.path = resolve(path);
  }

  /** @returns {Manifest | undefined} */
  readManifest() {
    const file = join(this.path, MANIFEST);
    const stored = readJson(file);
    if (stored === undefined) return undefined;
    if (stored?.format > FORMAT) throw new UserError(`A newer quorate-host wrote ${file}.`);
    const isIntact = stored?.backup && stored.sha256 === sha256(JSON.stringify(stored.backup));
    if (isIntact) return stored.backup;
    throw new UserError(`${file} does not match its checksum, so this backup cannot be used.`);
  }

  /**
   * A segment's text. Undefined if it is missing, or does not match its checksum.
   * @param {string} digest
   */
  readSegment(digest) {
    try {
      const bytes = readFileSync(this.fileOf(digest));
      return sha256(bytes) === digest ? bytes.toString() : undefined;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  /**
   * @param {string} digest
   * @param {string} text
   */
  writeSegment(digest, text) {
    if (this.readSegment(digest) !== undefined) return;
    const file = this.fileOf(digest);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }

  /**
   * Makes this the backup, and then removes the segments that only the last one needed.
   * @param {Manifest} backup
   */
  commit(backup) {
    const root = join(this.path, SEGMENTS);
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const names = readdirSync(root).filter((name) => /^[0-9a-f]{2}$/.test(name));
    const folders = names.map((name) => join(root, name));
    for (const folder of [...folders, root]) flush(folder);
    const checksum = sha256(JSON.stringify(backup));
    writeJson(join(this.path, MANIFEST), { format: FORMAT, sha256: checksum, backup });

    const needed = new Set(backup.objects.flatMap((object) => object.segments));
    for (const folder of folders) {
      const ours = readdirSync(folder).filter((name) => /^[0-9a-f]{64}(\.new)?$/.test(name));
      for (const name of ours) if (!needed.has(name)) rmSync(join(folder, name));
    }
  }

  /** @param {string} digest */
  fileOf(digest) {
    return join(this.path, SEGMENTS, digest.slice(0, 2), digest);
  }
}

/**
 * Runs `work` on a backup's folder, which no other process may be writing. A new folder gets its
 * name only once `work` has succeeded.
 * @template T
 * @param {string} destination
 * @param {(archive: Archive) => Promise<T>} work
 */
export async function writeArchive(destination, work) {
  const target = resolve(destination);
  const path = existsSync(target) ? target : `${target}.partial`;
  mkdirSync(dirname(path), { recursive: true });
  if (!existsSync(path)) mkdirSync(path, { mode: 0o700 });
  const names = statSync(path).isDirectory() ? readdirSync(path) : undefined;
  const archive = new Archive(path);
  if (!names || !(archive.readManifest() || names.every((name) => HARMLESS.includes(name)))) {
    throw new UserError(`${path} exists, and is neither empty nor an earlier live backup.`);
  }
  chmodSync(path, 0o700);
  mkdirSync(join(path, LOCKS), { recursive: true, mode: 0o700 });
  const deadline = Date.now() + 1500;
  const lock = await acquireLock(join(path, LOCKS), (pid) => {
    if (Date.now() > deadline) throw new UserError(`Process ${pid} is already writing ${path}.`);
  });
  const result = await work(archive).finally(lock.release);
  if (path !== target) {
    renameSync(path, target);
    flush(dirname(target));
  }
  return result;
}
