// Damaged databases are named, and never repaired or replaced silently.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ALARMS_FILE, objectId, pendingAlarms } from "../../worker/launcher/databases.js";
import { eventually } from "../support/async.js";
import {
  runLauncher,
  sealDecision,
  startHost,
  storedReceipt,
  temporaryFolder,
} from "../support/host.js";
import { ok, refused, send } from "../support/http.js";
import { claimsOf, createRoom } from "../support/seats.js";

const UNAVAILABLE = "vendor:quorate:unavailable";
const PAGE = 4096;
const fileOf = (host, className, name) =>
  join(host.data, "objects", className, `${objectId(className, name)}.sqlite`);
const checkpoint = (host) => send(`${host.url}/log/checkpoint`);
const logHas = (host, size) =>
  eventually(async () => (await checkpoint(host)).text.split("\n")[1] === `${size}`);

const CORRUPTIONS = {
  "its header is overwritten": (file) => writeFileSync(file, readFileSync(file).fill("x", 0, 100)),
  "its pages are overwritten": (file) => writeFileSync(file, readFileSync(file).fill("x", PAGE)),
  "it is emptied": (file) => writeFileSync(file, ""),
};

for (const [damage, inflict] of Object.entries(CORRUPTIONS)) {
  test(`a room is named, fails a backup, and can be deleted when ${damage}`, async (t) => {
    const host = await startHost();
    t.after(() => host.stop());
    const [broken, sound] = [await sealDecision(host.url), await sealDecision(host.url)];
    await logHas(host, 2);
    await host.stop();
    const file = fileOf(host, "RoomObject", broken.slug);
    const id = objectId("RoomObject", broken.slug);
    inflict(file);

    await host.restart();
    const read = () => send(`${host.url}/api/rooms/${broken.slug}`, { token: broken.token });
    assert.ok((await read()).status >= 500);
    await host.waitForLog(new RegExp(`RoomObject/${id}.*"room":"${broken.slug.slice(0, 4)}"`));
    await host.stop();

    const to = join(temporaryFolder(), "backup");
    const backUp = () => runLauncher(["backup", "--data", host.data, "--to", to]);
    const failed = await backUp();
    assert.deepEqual([failed.status, existsSync(to)], [1, false]);
    assert.deepEqual(failed.output.match(/\S+\.sqlite/g), [file]);

    const remove = (room) => runLauncher(["delete-room", "--data", host.data, "--room", room]);
    assert.equal((await remove(damage.includes("header") ? id : broken.slug)).status, 0);
    assert.match((await remove(broken.slug)).output, /There is no room/);
    assert.equal((await backUp()).status, 0);
    await host.restart();
    await refused(read(), 404, "room.not_found");
    assert.equal(await storedReceipt(host.url, sound), sound.receipt);
  });
}

for (const [damage, inflict] of Object.entries({
  ...CORRUPTIONS,
  "its folder is removed": (file) => rmSync(join(file, ".."), { recursive: true }),
})) {
  test(`the audit log is named, signs nothing, and fails /readyz when ${damage}`, async (t) => {
    const host = await startHost();
    t.after(() => host.stop());
    await sealDecision(host.url);
    await logHas(host, 1);
    await host.stop();
    const file = fileOf(host, "AuditLogObject", "log");
    const intact = readFileSync(file);
    inflict(file);

    await host.restart();
    assert.ok(host.log().includes(`AuditLogObject/${objectId("AuditLogObject", "log")}`));
    await sealDecision(host.url);
    const { status, body } = await send(`${host.url}/readyz`);
    assert.deepEqual([status, body], [503, { status: "not_ready", failing: "audit_log" }]);
    await refused(checkpoint(host), 503, UNAVAILABLE);

    await host.stop();
    for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
    writeFileSync(file, intact);
    await host.restart();
    await ok(send(`${host.url}/readyz`));
    await logHas(host, 2);
  });
}

test("an emptied room is not started afresh by its alarm, and seals once it is put back", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const config = { early_close: true, settle_window: 3 };
  const room = await createRoom(host, { question: "Lunch?", options: ["Soup", "Salad"], config });
  await room.choose("Soup");
  await host.kill();
  const [file, id] = [fileOf(host, "RoomObject", room.slug), objectId("RoomObject", room.slug)];
  const intact = ["", "-wal"].map((suffix) => [file + suffix, readFileSync(file + suffix)]);
  for (const [path] of intact) writeFileSync(path, "");

  await host.restart();
  await host.waitForLog(new RegExp(`RoomObject/${id}.sqlite: the file is empty`));
  // Nobody has asked for the room, so it is the alarm that fails to open it.
  await host.waitForLog(/file is not a database/);
  await refused(room.readRoom(), 503, UNAVAILABLE);

  await host.stop();
  for (const [path, bytes] of intact) writeFileSync(path, bytes);
  await host.restart();
  await eventually(async () => (await room.readRoom()).status === "resolved");
});

test("a room whose file is emptied under a running host is not taken for a missing one", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const room = await createRoom(host);
  // This closes the room's file, and drops its alarm.
  await host.stop();
  rmSync(join(host.data, "objects", "RoomObject", ALARMS_FILE));
  await host.restart();
  writeFileSync(fileOf(host, "RoomObject", room.slug), "");
  await refused(room.readRoom(), 503, UNAVAILABLE, /damaged/);
  await host.waitForLog(new RegExp(`${objectId("RoomObject", room.slug)}: the file is empty`));
});

test("an emptied service is named at the start, but not a file that a kill left half made", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  await host.stop();
  const [index, halfMade] = ["index", "keys"].map((name) => fileOf(host, "IndexObject", name));
  const newRoom = fileOf(host, "RoomObject", "never answered for");
  for (const file of [index, halfMade, `${halfMade}-journal`, newRoom]) writeFileSync(file, "");

  await host.restart();
  const named = [...host.log().matchAll(/"database_emptied","message":"(\S+):/g)];
  assert.deepEqual(
    named.map(([, name]) => join(host.data, "objects", name)),
    [index],
  );
  const { status, body } = await send(`${host.url}/readyz`);
  assert.deepEqual([status, body], [503, { status: "not_ready", failing: "index" }]);
  await ok(send(`${host.url}/.well-known/grp.json`));
});

for (const damage of ["its header is overwritten", "its pages are overwritten"]) {
  test(`the list of alarms stops the start when ${damage}, and rooms seal without it`, async (t) => {
    const host = await startHost();
    t.after(() => host.stop());
    const room = await createRoom(host);
    await room.ask("Lunch?", { options: ["Soup", "Salad"], voting_window: 5 });
    await room.choose("Soup");
    const deadline = (await room.readRoom({ include: "full" })).voting_ends_at;
    await host.stop();
    const file = join(host.data, "objects", "RoomObject", ALARMS_FILE);
    // This moves the write-ahead log into the file.
    assert.equal(
      pendingAlarms(join(host.data, "objects")).filter((it) => it.file === file).length,
      1,
    );
    CORRUPTIONS[damage](file);
    await assert.rejects(host.restart(), new RegExp(`ended \\(1\\)[^]*${file} cannot be read`));

    rmSync(file);
    await sleep(Date.parse(deadline) + 1000 - Date.now());
    await host.restart();
    const [{ resolved_winner, receipt_jws }] = (await room.outcome()).decisions;
    assert.equal(resolved_winner, "Soup");
    assert.equal(claimsOf(receipt_jws).grp.windows.voting_ended_at, deadline);
  });
}
