// Damaged databases are named, and never repaired or replaced silently.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { objectId } from "../../worker/launcher/databases.js";
import { administer, startAdministered } from "../support/admin.js";
import { eventually } from "../support/async.js";
import {
  runLauncher,
  sealDecision,
  startHost,
  storedReceipt,
  temporaryFolder,
} from "../support/host.js";
import { ok, refused, send } from "../support/http.js";
import { createRoom } from "../support/seats.js";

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
  "it is emptied": (file) => writeFileSync(file, ""),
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

test("a room whose file was emptied is named, and not taken for a missing one", async (t) => {
  const host = await startAdministered(t);
  const room = await createRoom(host);
  // While the room has an alarm set, workerd opens its file unasked, and starts it afresh.
  await eventually(async () => (await administer(host, "GET", "/host")).body.rooms.active === 1);
  // The alarm that would have told the index again goes off two seconds later.
  await sleep(4000);
  await room.readRoom();
  await host.stop();
  writeFileSync(fileOf(host, "RoomObject", room.slug), "");
  await host.restart();
  await refused(room.readRoom(), 503, UNAVAILABLE, /damaged/);
  await host.waitForLog(new RegExp(`${objectId("RoomObject", room.slug)}: the file is empty`));
});
