// Backing up a running host.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../errors.js";
import { writeArchive } from "./archive.js";
import { Refusal, retrying } from "./client.js";
import { forEach, pathOf, ROOM, readObject } from "./transfer.js";
import { listed } from "./wording.js";

/** @import { Archive, Copy } from "./archive.js" */
/** @import { AdminClient } from "./client.js" */
/** @import { ObjectName } from "./transfer.js" */

/** On Cloudflare only the index can list rooms, and a new one's alarm takes a moment to tell it. */
const NOTICE_MS = 3000;
/** Past this many failures, it is the host that is at fault. */
const MOST_FAILURES = 20;
/** A damaged room is deleted before it is restored, so its copy must outlast a run in between. */
const DELETED_KEPT_MS = 7 * 86_400_000;

/**
 * Makes a backup, or brings one up to date.
 * @param {AdminClient} client
 * @param {string} destination
 */
export async function backUpHost(client, destination) {
  const host = await client.describe();
  const summary = await writeArchive(destination, async (archive) => {
    const run = new Run(client, archive, host.time);
    const started = Date.now();
    await forEach(host, client.rooms({ status: "all" }), (room) => run.copyRoom(room));
    if (host.runtime !== "workerd") {
      await sleep(Math.max(0, started + NOTICE_MS - Date.now()));
      await forEach(host, client.rooms({ status: "all" }), (room) => run.copyRoom(room));
    }
    const log = await logHead(client.origin);
    for (const service of host.services) await run.copy(service);
    run.check();
    const { url, time: began_at, storage_format } = host;
    // The key may have been rotated meanwhile.
    const { keys } = await client.describe();
    archive.commit({ url, began_at, storage_format, keys, log, objects: run.objects });
    const rooms = run.objects.filter((it) => it.class === ROOM && !it.deleted).length;
    return { rooms, changed: run.changed, bytes: run.bytes };
  });
  await client.call("POST", "/backups", { began_at: host.time });
  return summary;
}

/**
 * The audit log's head, now or at a size. Undefined if the log is off, or is shorter.
 * @param {string} origin
 * @param {number} [size]
 */
export async function logHead(origin, size) {
  const response = await fetch(`${origin}/log/checkpoint${size ? `?size=${size}` : ""}`);
  const [, stated, root] = (await response.text()).split("\n");
  return response.ok ? { size: Number(stated), root } : undefined;
}

class Run {
  /** @type {Copy[]} */
  objects = [];
  /** @type {string[]} */
  failures = [];
  /** @type {string[]} Services that had records in the last backup, and have none now. */
  emptied = [];
  seen = new Set();
  changed = 0;
  bytes = 0;

  /**
   * @param {AdminClient} client
   * @param {Archive} archive
   * @param {string} time When this run began.
   */
  constructor(client, archive, time) {
    this.client = client;
    this.archive = archive;
    const last = archive.readManifest();
    this.deletion = { noticed_at: time, copied_at: last?.began_at ?? time };
    /** The last backup's objects that the host has yet to account for. */
    this.earlier = new Map(last?.objects.map((it) => [pathOf(it), it]));
  }

  /** @param {Record<string, any>} room As the index lists it. */
  async copyRoom({ id, slug, status, problem }) {
    if (this.seen.has(id)) return;
    this.seen.add(id);
    const object = { class: ROOM, name: slug };
    if (status === "deleted") this.keepDeleted(this.earlier.get(pathOf(object)));
    else if (slug) await this.copy(object);
    else this.fail(`room ${id}`, problem);
  }

  /** @param {Copy} [copy] The last backup's, of a room that has been deleted. */
  keepDeleted(copy) {
    if (!copy) return;
    this.earlier.delete(pathOf(copy));
    const { deleted = this.deletion } = copy;
    const age = Date.parse(this.deletion.noticed_at) - Date.parse(deleted.noticed_at);
    if (age < DELETED_KEPT_MS) this.objects.push({ ...copy, deleted });
  }

  /** @param {ObjectName} object */
  async copy(object) {
    const earlier = this.earlier.get(pathOf(object));
    const before = earlier?.segments ?? [];
    this.earlier.delete(pathOf(object));
    const name = `${object.class === ROOM ? "room" : object.class} ${object.name}`;
    try {
      const known = before.filter((digest) => this.archive.readSegment(digest) !== undefined);
      const segments = await retrying(() => this.fetch(object, known));
      if (segments.length === 0 && object.class === ROOM) {
        // Unless it has just been deleted, its data was lost.
        const room = await this.client.room(object.name);
        if (room) this.fail(name, room.problem ?? "it changed while it was being copied");
        else this.keepDeleted(earlier);
        return;
      }
      if (segments.length === 0 && before.length > 0) this.emptied.push(name);
      this.objects.push({ ...object, segments });
      if (object.class === ROOM && `${segments}` !== `${before}`) this.changed++;
    } catch (error) {
      if (!(error instanceof Refusal) || error.status < 500) throw error;
      this.fail(name, error.message);
    }
  }

  /**
   * @param {ObjectName} object
   * @param {string[]} known
   */
  async fetch(object, known) {
    const segments = [];
    for await (const { digest, rows } of readObject(this.client, object, known)) {
      segments.push(digest);
      if (!rows) continue;
      const text = JSON.stringify(rows);
      this.archive.writeSegment(digest, text);
      this.bytes += text.length;
    }
    return segments;
  }

  /**
   * @param {string} name
   * @param {string} problem
   */
  fail(name, problem) {
    if (this.failures.push(`${name}: ${problem}`) >= MOST_FAILURES) this.check();
  }

  /** Throws unless the run may take the last backup's place. */
  check() {
    if (this.failures.length > 0) {
      throw new UserError(
        `No backup was made, and any earlier one is as it was. These could not be copied:\n` +
          `${listed(this.failures)}\n` +
          "Erase a damaged room with delete-room, and bring it back with restore --room.",
      );
    }
    // A nightly run against a host that was wiped must not wipe its backup too.
    const rooms = [...this.earlier.values()].filter((object) => object.class === ROOM);
    for (const room of rooms) if (room.deleted) this.keepDeleted(room);
    const lost = [
      ...rooms.filter((it) => !it.deleted).map((it) => `room ${it.name}`),
      ...this.emptied,
    ];
    if (lost.length > 0) {
      throw new UserError(
        "No backup was made, because the earlier one holds data that this host neither has nor " +
          `has deleted:\n${listed(lost)}\n` +
          "Restore it, or back this host up to a new folder.",
      );
    }
  }
}
