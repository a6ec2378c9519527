// The spacing of alarms that fell due while the host was stopped.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ALARMS_FILE, pendingAlarms, withDatabase } from "../../worker/launcher/databases.js";
import { spreadAlarms } from "../../worker/launcher/descriptors.js";
import { temporaryFolder } from "../support/host.js";

const NOW = Date.UTC(2030, 0, 31);
const HOUR = 3_600_000;

/** Lists a class's alarms as workerd does, in nanoseconds. */
function writeAlarms(objects, className, alarms) {
  const file = join(objects, className, ALARMS_FILE);
  mkdirSync(join(objects, className));
  writeFileSync(file, "");
  withDatabase(file, (database) => {
    database.exec("CREATE TABLE _cf_ALARM (actor_id TEXT PRIMARY KEY, scheduled_time INTEGER)");
    database.exec("BEGIN");
    for (const [id, at] of alarms) {
      database.run("INSERT INTO _cf_ALARM VALUES (?, ?)", [id, BigInt(at) * 1_000_000n]);
    }
    database.exec("COMMIT");
  });
}

test("7,000 overdue alarms are spaced at the given rate, oldest first", (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: NOW });
  const objects = temporaryFolder();
  // Neither the ids nor the rows are in order of age.
  const overdue = Array.from({ length: 7000 }, (_, n) => [`${(n * 7919) % 7000}`, NOW - HOUR + n]);
  const [soon, later] = [
    ["soon", NOW + 1000],
    ["later", NOW + HOUR],
  ];
  writeAlarms(objects, "RoomObject", [later, soon, ...overdue.toSpliced(3500, 1).reverse()]);
  writeAlarms(objects, "IndexObject", [overdue[3500]]);

  spreadAlarms(objects, 5);
  const spread = pendingAlarms(objects).sort((a, b) => a.at - b.at);
  assert.deepEqual(
    spread.map(({ id, at }) => [id, at]),
    [...[...overdue, soon].map(([id], n) => [id, NOW + 200 * n]), later],
  );
});
