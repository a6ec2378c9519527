import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { findDamage } from "./damage.js";
import { UserError } from "./errors.js";
import { flush } from "./files.js";

/**
 * Copies a data folder. Its lock keeps every writer out, so the databases and their write-ahead
 * logs agree. The copy is itself a data folder, and appears whole or not at all. A damaged
 * database fails it.
 * @param {import("./data-folder.js").DataFolder} folder
 * @param {string} destination
 * @returns {number} How many files were copied.
 */
export function backUp(folder, destination) {
  const target = resolve(destination);
  if (`${target}${sep}`.startsWith(`${folder.path}${sep}`)) {
    throw new UserError(`${target} is inside the data folder. Put the backup somewhere else.`);
  }
  if (existsSync(target) && (!statSync(target).isDirectory() || readdirSync(target).length > 0)) {
    throw new UserError(`${target} already exists and is not an empty folder. Name a new one.`);
  }

  mkdirSync(dirname(target), { recursive: true });
  const draft = mkdtempSync(`${target}.partial-`);
  try {
    for (const source of [folder.layoutFile, folder.keyFile, folder.objects].filter(existsSync)) {
      cpSync(source, join(draft, basename(source)), { recursive: true, dereference: true });
    }
    const damage = findDamage(join(draft, basename(folder.objects)));
    if (damage.length > 0) {
      const list = damage.map(({ name, problem }) => `  ${join(folder.objects, name)}: ${problem}`);
      throw new UserError(
        `No backup was made, because of damage to:\n${list.join("\n")}\n` +
          "Restore each file from an earlier backup, or erase a room with delete-room. " +
          "Remove a damaged index instead: an earlier one would take deleted rooms for lost.",
      );
    }
    const copies = readdirSync(draft, { recursive: true }).map((name) => join(draft, `${name}`));
    const count = copies.filter((path) => statSync(path).isFile()).length;
    for (const path of [...copies, draft]) flush(path);
    renameSync(draft, target);
    flush(dirname(target));
    return count;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
