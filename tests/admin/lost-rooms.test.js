// A room whose file is lost is named, and never taken for one that does not exist.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { objectId, withDatabase } from "../../worker/launcher/databases.js";
import {
  command,
  fails,
  fileOf,
  LUNCH,
  listRooms,
  startAdministered,
  succeeds,
} from "../support/admin.js";
import { eventually } from "../support/async.js";
import { runLauncher, temporaryFolder } from "../support/host.js";
import { ok, refused, send } from "../support/http.js";
import { createRoom, reopen } from "../support/seats.js";

const UNAVAILABLE = "vendor:quorate:unavailable";
const LOSSES = {
  removed: (file) => rmSync(file),
  "replaced by a new database": (file) => {
    writeFileSync(file, "");
    withDatabase(file, (database) => database.exec("PRAGMA journal_mode = WAL"));
  },
};
const newFolder = () => join(temporaryFolder(), "backup");
const backUp = (host, to) => command(host, ["backup", "--to", to]);
const naming = (room) => new RegExp(`RoomObject/${objectId("RoomObject", room.slug)}.*is gone`);
const indexed = (host, count) => eventually(async () => (await listRooms(host)).length === count);

/** Leaves the host stopped. */
async function lose(host, room, inflict) {
  await host.stop();
  const file = fileOf(host, "RoomObject", room.slug);
  for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
  inflict(file);
  return file;
}

for (const [loss, inflict] of Object.entries(LOSSES)) {
  test(`a room whose file is ${loss} answers 503, fails a backup, and can be restored`, async (t) => {
    const [host, to] = [await startAdministered(t), newFolder()];
    const [lost, sound] = [await createRoom(host, LUNCH), await createRoom(host, LUNCH)];
    await succeeds(backUp(host, to));
    const manifest = () => readFileSync(join(to, "manifest.json"), "utf8");
    const before = manifest();
    await lose(host, lost, inflict);

    await host.restart();
    await refused(lost.readRoom(), 503, UNAVAILABLE, /data is lost/);
    await refused(lost.choose("Soup"), 503, UNAVAILABLE, /data is lost/);
    assert.equal((await send(lost.url)).status, 503);
    await host.waitForLog(naming(lost));
    for (const folder of [to, newFolder()]) {
      const { status, output } = await backUp(host, folder);
      assert.equal(status, 1, output);
      assert.deepEqual([output.includes(lost.slug), output.includes(sound.slug)], [true, false]);
    }
    assert.equal(manifest(), before);

    await succeeds(command(host, ["delete-room", "--room", lost.slug]));
    await refused(lost.readRoom(), 404, "room.not_found");
    await succeeds(command(host, ["restore", "--from", to, "--room", lost.slug]));
    await lost.choose("Soup");
  });

  test(`with the host stopped, a room whose file is ${loss} fails a backup until it is deleted`, async (t) => {
    const [host, kept, to] = [await startAdministered(t), newFolder(), newFolder()];
    const [lost, sound] = [await createRoom(host, LUNCH), await createRoom(host, LUNCH)];
    await succeeds(backUp(host, kept));
    const file = await lose(host, lost, inflict);
    const stopped = (...args) => runLauncher([...args, "--data", host.data]);

    const failed = await stopped("backup", "--to", to);
    assert.deepEqual([failed.status, existsSync(to)], [1, false]);
    assert.deepEqual(failed.output.match(/\S+\.sqlite/g), [file]);
    await succeeds(stopped("delete-room", "--room", lost.slug));
    await fails(stopped("delete-room", "--room", lost.slug), /There is no room/);
    await succeeds(stopped("backup", "--to", to));
    await host.restart();
    await refused(lost.readRoom(), 404, "room.not_found");
    await sound.readRoom();

    // The deletion is over once the room is back, and does not explain a second loss.
    await succeeds(command(host, ["restore", "--from", kept, "--room", lost.slug]));
    await indexed(host, 2);
    await lose(host, lost, inflict);
    await host.restart();
    await refused(lost.readRoom(), 503, UNAVAILABLE);
  });

  test(`a creation that is sent again does not start afresh a room whose file is ${loss}`, async (t) => {
    const host = await startAdministered(t);
    const headers = { "idempotency-key": randomUUID() };
    const create = () => send(`${host.url}/api/rooms`, { body: LUNCH, headers });
    const { slug, creator_token: token } = await ok(create());
    await indexed(host, 1);
    await lose(host, { slug }, inflict);
    await host.restart();
    await refused(create(), 503, UNAVAILABLE);
    await refused(reopen({ url: `${host.url}/r/${slug}` }, { token }).readRoom(), 503, UNAVAILABLE);
  });
}

test("a room answers 503 once a deadline has started its emptied file afresh", async (t) => {
  const host = await startAdministered(t);
  const room = await createRoom(host);
  await room.ask("Lunch?", { options: LUNCH.options, voting_window: 15 });
  await eventually(async () => (await listRooms(host))[0]?.open_decisions === 1);
  // The alarm for telling the index again goes off first. The restart then closes the room's file.
  await sleep(3000);
  await host.restart();
  const file = fileOf(host, "RoomObject", room.slug);
  for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
  writeFileSync(file, "");

  await host.waitForLog(/alarm handler canceled/);
  await refused(room.readRoom(), 503, UNAVAILABLE, /data is lost/);
  await host.waitForLog(naming(room));
});
