// Listing, suspending, deleting and expiring rooms, and what the host records meanwhile.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { debianProgram } from "../../scripts/setup/debian-programs.js";
import { objectId, withDatabase } from "../../worker/launcher/databases.js";
import {
  ADMIN_KEY,
  administer,
  command,
  fails,
  fileOf,
  LUNCH,
  listRooms,
  openSocket,
  seatAt,
  startAdministered,
  succeeds,
} from "../support/admin.js";
import { eventually, inParallel } from "../support/async.js";
import { runLauncher, temporaryFolder } from "../support/host.js";
import { apiOf, discover, ok, refused, send, sendAs } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom } from "../support/seats.js";

const SUSPENDED = [403, "vendor:quorate:suspended"];
const slugs = (rooms) => rooms.map((room) => room.slug);
const linesOf = (host) => (host.log().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));

test("rooms are listed, searched, sorted and paged, with no ballot", async (t) => {
  const host = await startAdministered(t);
  const rooms = await inParallel(7, 1, (n) => createRoom(host, { about: `Café \u001b[2J${n}` }));
  const voting = await createRoom(host, { ...LUNCH, config: { choice_visibility: "never" } });
  await (await admit(voting, "Ana")).choose("Salad", { rationale: "A secret reason" });
  const [largest] = await eventually(async () => {
    const found = await listRooms(host, "?sort=members&limit=1");
    return found[0].members === 2 && found;
  });
  assert.deepEqual(
    [largest.slug, largest.status, largest.title],
    [voting.slug, "active", "Lunch?"],
  );
  assert.ok(largest.bytes > 0 && largest.last_activity_at > largest.created_at);
  const read = await administer(host, "GET", `/rooms/${voting.slug}`);
  assert.doesNotMatch(read.text + JSON.stringify(largest), /Salad|secret/);

  for (const sort of ["", "&sort=created"]) {
    const paged = [];
    for (let url = `${host.url}/admin/rooms?q=CAFÉ&limit=3${sort}`; url; ) {
      const page = await ok(send(url, { token: ADMIN_KEY }));
      paged.push(...slugs(page.rooms));
      url = page.next_url;
    }
    const expected = slugs(rooms).toReversed();
    assert.deepEqual(sort ? paged : paged.sort(), sort ? expected : expected.sort());
  }
  assert.deepEqual(slugs(await listRooms(host, `?q=${voting.url}`)), [voting.slug]);
  for (const query of ["limit=0", "after=x", "sort=age", "page=2"]) {
    await refused(administer(host, "GET", `/rooms?${query}`), 400, "input.invalid");
  }
  const table = await succeeds(command(host, ["rooms", "--search", "café"]));
  assert.equal(table.trim().split("\n").length, 8);
  assert.ok(!table.includes("\u001b"));
});

test("suspending a room ends every wait on it, until it is resumed", async (t) => {
  const host = await startAdministered(t);
  const room = await createRoom(host, { ...LUNCH, config: { visibility: "public" } });
  const stream = await fetch(`${apiOf(room)}/events/stream`);
  const socket = await openSocket(room);
  const poll = sendAs(room, "GET", "/next-action?for=completion&wait=50");
  await succeeds(command(host, ["suspend-room", "--room", room.url, "--reason", "Spam"]));

  assert.equal((await refused(poll, ...SUSPENDED)).details.reason, "Spam");
  await Promise.all([stream.text(), socket.closed]);
  await refused(room.choose("Soup"), ...SUSPENDED);
  const page = await send(room.url);
  assert.deepEqual([page.status, page.text.includes("Lunch")], [403, false]);
  assert.deepEqual(slugs(await listRooms(host, "?status=suspended")), [room.slug]);

  await succeeds(command(host, ["resume-room", "--room", room.slug]));
  await room.choose("Soup");
  const token = (await succeeds(command(host, ["reissue-token", "--room", room.slug]))).trim();
  await refused(room.readRoom(), 401, "participant.token_superseded");
  const { timeline } = await seatAt(host, { slug: room.slug, token }).exportRoom();
  const told = ["room_suspended", "room_resumed", "choice_submitted", "seat_recovered"];
  assert.deepEqual(
    timeline.slice(-4).map((entry) => entry.type),
    told,
  );
  assert.ok(!host.log().includes(token));
});

test("deleting a room logs its receipts first, and closes its sockets", async (t) => {
  const host = await startAdministered(t);
  const [room, own] = [await createRoom(host, LUNCH), await createRoom(host)];
  const socket = await openSocket(room);
  await room.cancelDecision("Enough.");
  await ok(administer(host, "DELETE", `/rooms/${room.slug}`));
  await socket.closed;
  await refused(room.readRoom(), 404, "room.not_found");
  await refused(administer(host, "DELETE", `/rooms/${room.slug}`), 404, "room.not_found");
  assert.equal((await send(`${host.url}/log/checkpoint`)).text.split("\n")[1], "1");

  await ok(sendAs(own, "DELETE", "", { headers: { "x-confirm-delete": own.slug } }));
  await eventually(async () => (await listRooms(host)).length === 0);
  assert.equal((await listRooms(host, "?status=deleted")).length, 2);

  const lines = linesOf(host).filter((line) => line.room === room.slug.slice(0, 4) && line.event);
  assert.deepEqual(
    lines.map((line) => line.operation ?? line.event),
    ["room_created", "decision_sealed", "room_erased", "delete_room", "delete_room"],
  );
  assert.ok(linesOf(host).every((line) => Date.parse(line.time) > 0));
  assert.ok(!host.log().includes(room.slug));
});

const RECEIPTS = "key >> 42 = 8";
const DAMAGE = [
  (file) => writeFileSync(file, readFileSync(file).fill("x", 0, 100)),
  (file) => writeFileSync(file, readFileSync(file).fill("x", 4096)),
  (file) => writeFileSync(file, ""),
  (file) => rmSync(file),
  (file) =>
    withDatabase(file, (it) => it.run("UPDATE records SET value = x'7b' WHERE key = 1 << 42")),
  (file) =>
    withDatabase(file, (it) => it.run(`UPDATE records SET value = x'41' WHERE ${RECEIPTS}`)),
];

test("a damaged room fails a backup, can be deleted, and comes back from the last", async (t) => {
  const host = await startAdministered(t);
  const rooms = await inParallel(DAMAGE.length + 1, 1, () => createRoom(host, LUNCH));
  for (const room of rooms) await room.cancelDecision("So that it has a receipt.");
  const to = join(temporaryFolder(), "backup");
  await succeeds(command(host, ["backup", "--to", to]));
  const manifest = readFileSync(join(to, "manifest.json"));
  await host.stop();
  for (const [n, inflict] of DAMAGE.entries()) {
    const file = fileOf(host, "RoomObject", rooms[n].slug);
    withDatabase(file, (it) => it.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    inflict(file);
  }
  await host.restart();

  const { status, output } = await command(host, ["backup", "--to", to]);
  assert.equal(status, 1);
  assert.deepEqual(
    rooms.map((room) => output.includes(room.slug)),
    [...DAMAGE.map(() => true), false],
  );
  assert.deepEqual(readFileSync(join(to, "manifest.json")), manifest);
  for (const room of rooms.slice(0, -1)) {
    await ok(administer(host, "DELETE", `/rooms/${room.slug}`));
    await refused(room.readRoom(), 404, "room.not_found");
  }
  // A nightly backup may come between the deletion and the restore.
  const { began_at } = JSON.parse(manifest).backup;
  assert.match(await succeeds(command(host, ["backup", "--to", to])), /Backed up 1 room/);
  assert.match(await succeeds(command(host, ["restore", "--from", to])), /Restored 0 rooms/);
  for (const room of rooms.slice(0, 2)) {
    await succeeds(command(host, ["restore", "--from", to, "--room", room.slug]));
    assert.deepEqual(
      (await room.outcome()).restorations.map((it) => it.restored_from),
      [began_at],
    );
  }
});

test("on workerd, rooms that never told the index are listed at once", async (t) => {
  const host = await startAdministered(t);
  const [sound, broken, removed] = await inParallel(3, 1, () => createRoom(host, LUNCH));
  await listRooms(host);
  await host.stop();
  const offline = ["delete-room", "--data", host.data, "--room", removed.slug];
  await succeeds(runLauncher(offline));
  await host.restart();
  assert.deepEqual(slugs(await listRooms(host, "?status=deleted")), [removed.slug]);

  await host.stop();
  rmSync(join(host.data, "objects", "IndexObject"), { recursive: true });
  rmSync(join(host.data, "objects", "RoomObject", "metadata.sqlite"));
  writeFileSync(fileOf(host, "RoomObject", broken.slug), "");
  await host.restart();
  const id = objectId("RoomObject", broken.slug);
  const listed = (await listRooms(host, "?sort=size")).map((it) => [it.slug ?? it.id, it.status]);
  assert.deepEqual(listed, [
    [id, "damaged"],
    [sound.slug, "active"],
  ]);
  await fails(command(host, ["doctor"]), /PROBLEM +Damage keeps 1 room/);
  await succeeds(command(host, ["delete-room", "--room", id]));
  assert.deepEqual(slugs(await listRooms(host)), [sound.slug]);
});

test("rooms work while the index is damaged, and /readyz names it", async (t) => {
  const host = await startAdministered(t);
  await createRoom(host);
  await listRooms(host);
  await host.stop();
  const file = fileOf(host, "IndexObject", "index");
  withDatabase(file, (it) => it.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
  DAMAGE[0](file);
  await host.restart();
  await (await createRoom(host, LUNCH)).choose("Soup");
  assert.equal((await send(`${host.url}/readyz`)).body.failing, "index");
  assert.match((await administer(host, "GET", "/metrics")).text, /^quorate_index_up 0$/m);
  await fails(command(host, ["doctor"]), /its index storage fails/);

  await host.stop();
  for (const suffix of ["", "-wal", "-shm"]) rmSync(file + suffix, { force: true });
  await host.restart();
  assert.equal((await listRooms(host)).length, 2);
});

test("a retention is advertised, and erases idle rooms", async (t) => {
  const vars = { QUORATE_ADMIN_KEYS: ADMIN_KEY, QUORATE_RETENTION_DAYS: "1" };
  const host = await startMeteredHost({ vars });
  t.after(() => host.stop());
  assert.deepEqual((await discover(host)).room_retention, { policy: "expire_anonymous", days: 1 });
  const [idle, used] = [await createRoom(host), await createRoom(host)];
  await used.ask("Lunch?", { options: LUNCH.options, voting_window: 3 * 86_400 });
  await eventually(async () => (await listRooms(host)).length === 2);
  await ok(send(`${host.url}/next-day`));
  await ok(send(`${host.url}/readyz`));
  await eventually(async () => (await listRooms(host)).length === 1);
  await refused(idle.readRoom(), 404, "room.not_found");
  await used.readRoom();
});

test("promtool accepts the metrics, and they count what happened", async (t) => {
  const receiver = await startServer((_request, response) => response.writeHead(500).end());
  t.after(receiver.stop);
  const host = await startAdministered(t, { env: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
  const room = await createRoom(host);
  await room.registerWebhook(receiver.url);
  await room.ask("Lunch?", { options: LUNCH.options, voting_window: 1 });
  await refused(room.choose("Pie"), 400, "choice.invalid_option");
  const metrics = async () => (await administer(host, "GET", "/metrics")).text;
  await eventually(async () => /^quorate_sealed_decisions 1$/m.test(await metrics()));
  const text = await metrics();

  const promtool = await debianProgram("promtool");
  const check = (input) => execFileSync(promtool, ["check", "metrics"], { input, stdio: "pipe" });
  check(text);
  assert.throws(() => check(text.replace('"}', "}")));
  for (const line of [
    'quorate_room_calls_total{operation="choose"} 1',
    'quorate_room_call_duration_seconds_count{operation="choose"} 1',
    'quorate_refusals_total{code="choice.invalid_option"} 1',
    'quorate_rooms{status="active"} 1',
    "quorate_seals_total 1",
    "quorate_seal_lateness_seconds_count 1",
    "quorate_webhook_backlog_events 2",
    "quorate_room_reloads_total 0",
  ]) {
    assert.ok(text.split("\n").includes(line), `${line} is not in:\n${text}`);
  }
  assert.match(text, /^quorate_storage_bytes [1-9]/m);
  assert.ok(!text.includes(room.slug));
  await host.restart();
  await room.readRoom();
  assert.match(await metrics(), /^quorate_room_loads_total 1$/m);
});

test("rooms from before the host had a key are listed with their titles", async (t) => {
  const host = await startAdministered(t, { env: { QUORATE_ADMIN_KEYS: undefined } });
  await (await createRoom(host, LUNCH)).readRoom();
  await eventually(() => existsSync(fileOf(host, "IndexObject", "index")));
  await host.restart({ env: { QUORATE_ADMIN_KEYS: ADMIN_KEY } });
  assert.equal((await listRooms(host))[0].title, "Lunch?");
});
