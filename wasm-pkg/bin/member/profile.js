// One member's secrets on disk: a key, and a file for each seat. Only their owner can read them.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { canonical } from "../../src/client/seat.js";
import { createKey } from "../../src/node.js";
import { readJson, UsageError } from "../terminal.js";

/** @import { PrivateJwk } from "../../dist/quorate.js" */
/** @import { Shown } from "./shown.js" */

/**
 * @typedef {object} HeldSeat
 * @property {string} url
 * @property {string} token
 * @property {string} [invite] Kept so that it can be withheld from results, as the token is.
 * @property {Shown} [shown] What the shell's commands last printed.
 */

export class Profile {
  /** @param {string} [name] */
  constructor(name = process.env.QUORATE_PROFILE || "default") {
    if (!/^\w[\w.-]{0,63}$/.test(name)) {
      throw new UsageError("--profile: expected a name of letters, digits, dots and dashes");
    }
    const { QUORATE_HOME, XDG_CONFIG_HOME } = process.env;
    const home = QUORATE_HOME || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "quorate");
    this.name = name;
    this.folder = join(home, name);
    fs.mkdirSync(join(this.folder, "seats"), { recursive: true, mode: 0o700 });
    /** @type {PrivateJwk} */
    this.key = this.#keyOrNew();
  }

  /** @returns {HeldSeat[]} */
  seats() {
    const folder = join(this.folder, "seats");
    const files = fs.readdirSync(folder).filter((file) => file.endsWith(".json"));
    return files.map((file) => readJson(join(folder, file)));
  }

  /**
   * @param {string} url
   * @returns {HeldSeat | undefined}
   */
  seat(url) {
    const file = this.#fileOf(url);
    return fs.existsSync(file) ? readJson(file) : undefined;
  }

  /** @param {HeldSeat} seat */
  save(seat) {
    const file = this.#fileOf(seat.url);
    fs.renameSync(draftOf(file, seat), file);
  }

  /** @param {string} url */
  forget(url) {
    fs.rmSync(this.#fileOf(url), { force: true });
  }

  /**
   * The whole URL names the file, so a token never goes to another host that has the same slug.
   * @param {string} url
   */
  #fileOf(url) {
    const name = createHash("sha256").update(canonical(url)).digest("hex").slice(0, 32);
    return join(this.folder, "seats", `${name}.json`);
  }

  #keyOrNew() {
    const file = join(this.folder, "key.json");
    if (!fs.existsSync(file)) {
      const draft = draftOf(file, createKey({ kid: this.name }));
      try {
        // Unlike a rename, this keeps the key of a process that started at the same moment.
        fs.linkSync(draft, file);
      } catch (error) {
        if (!fs.existsSync(file)) throw error;
      } finally {
        fs.rmSync(draft);
      }
    }
    return readJson(file);
  }
}

/**
 * @param {string} file
 * @param {object} value
 */
function draftOf(file, value) {
  const draft = `${file}.${process.pid}.tmp`;
  fs.writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
  return draft;
}
