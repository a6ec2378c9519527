// Tools that take minutes to install are kept per user, so that every checkout shares them.

import { existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { exclusively } from "../shell.js";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "quorate");

/**
 * The `bin` folder of a cache entry, if it was installed to the end.
 * @param {string} name
 */
export function findCached(name) {
  return existsSync(join(cache, name, ".complete")) ? join(cache, name, "bin") : undefined;
}

/**
 * The `bin` folder of a cache entry, installed first if need be.
 * @param {string} name Includes the version, since an entry never changes.
 * @param {(prefix: string) => Promise<unknown>} install
 */
export async function cached(name, install) {
  const prefix = join(cache, name);
  if (!findCached(name)) {
    await exclusively(join(cache, "locks", name), async () => {
      if (findCached(name)) return;
      rmSync(prefix, { recursive: true, force: true });
      await install(prefix);
      writeFileSync(join(prefix, ".complete"), "");
    });
  }
  return join(prefix, "bin");
}
