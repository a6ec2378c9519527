// workerd dies when it runs out of file descriptors, and each open object holds three. So they are
// shared out: three fifths to what requests open, one to what alarms open, and one to connections.

import { execFileSync } from "node:child_process";
import { pendingAlarms, withDatabase } from "./databases.js";

/** What workerd holds while idle, with the audit log and the registry open. */
const RESERVED = 64;
const PER_OBJECT = 3;
/** workerd closes an object ten seconds after its last use. */
const OPEN_SECONDS = 12;
/** Stands in for "unlimited". */
const MOST = 1 << 20;

/** The value of the Worker's setting `QUORATE_DESCRIPTORS`, for the limit that workerd inherits. */
export function descriptorBudget() {
  const limit = Number(execFileSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" })) || MOST;
  const fifth = Math.max(1, Math.floor((Math.min(limit, MOST) - RESERVED) / 5));
  const alarms = Math.max(1, Math.floor(fifth / PER_OBJECT / OPEN_SECONDS));
  return { for_requests: 3 * fifth, alarms_per_second: alarms };
}

/**
 * workerd fires every overdue alarm the moment that it starts. This spaces the pending alarms out,
 * oldest first. No deadline moves: a room seals as of its own, and at once if someone asks it.
 * @param {string} objects
 * @param {number} perSecond
 */
export function spreadAlarms(objects, perSecond) {
  const pending = pendingAlarms(objects).sort((a, b) => a.at - b.at);

  /** @type {Map<string, [bigint, string][]>} */
  const moved = new Map(pending.map(({ file }) => [file, []]));
  let free = Date.now();
  for (const { file, id, at } of pending) {
    if (at < free) moved.get(file)?.push([BigInt(Math.ceil(free)) * 1_000_000n, id]);
    free = Math.max(at, free) + 1000 / perSecond;
  }
  for (const [file, rows] of moved) {
    if (rows.length === 0) continue;
    withDatabase(file, (database) => {
      database.exec("BEGIN");
      for (const row of rows) {
        database.run("UPDATE _cf_ALARM SET scheduled_time = ? WHERE actor_id = ?", row);
      }
      database.exec("COMMIT");
    });
  }
}
