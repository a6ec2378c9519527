// Moving a room to another host, and a host to another address.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { compactVerify, createRemoteJWKSet } from "jose";
import { createKey, fetchKeys, issuerOf, readRecord, verifyRecord, writeMinutes } from "quorate";
import { AdminClient } from "../../worker/launcher/admin/client.js";
import { loadObject, ROOM, readObject, sha256 } from "../../worker/launcher/admin/transfer.js";
import {
  ADMIN_KEY,
  administer,
  command,
  fails,
  LUNCH,
  listRooms,
  openSocket,
  seatAt,
  startAdministered,
  succeeds,
  verifies,
} from "../support/admin.js";
import { temporaryFolder } from "../support/host.js";
import { discover, ok, refused } from "../support/http.js";
import { admit, createRoom } from "../support/seats.js";

const MOVED = [410, "vendor:quorate:moved"];
const move = (from, to, room) => command(from, ["move-room", "--room", room.slug, "--to", to.url]);
const twoHosts = (t) => Promise.all([1, 2].map(() => startAdministered(t)));

/** One decision has sealed, and a second is open. */
async function busyRoom(host) {
  const room = await createRoom(host, {
    ...LUNCH,
    config: { type: "persistent", early_close: true },
  });
  await room.choose("Soup");
  const member = await admit(room, "Ana");
  await room.ask("Dinner?", { options: ["Fish", "Rice"] });
  await member.choose("Rice", { decision: 2 });
  return room;
}

test("a room moves with its tokens and open vote, and its old links lead on", async (t) => {
  const [old, fresh] = await twoHosts(t);
  const room = await busyRoom(old);
  const [socket, there] = [await openSocket(room), seatAt(fresh, room)];
  assert.match(await succeeds(move(old, fresh, room)), new RegExp(`now at ${there.url}`));
  await socket.closed;
  assert.equal((await refused(room.readRoom(), ...MOVED)).details.url, there.url);
  const page = await fetch(room.url, { redirect: "manual" });
  assert.deepEqual([page.status, page.headers.get("location")], [308, there.url]);

  await there.choose("Rice", { decision: 2 });
  const report = await verifies(there);
  assert.deepEqual(
    report.receipts.map((it) => it.content.room),
    [room.url, there.url],
  );
  assert.equal((await discover(fresh)).keys.length, 1, "the old host signs for no other room");

  const record = await there.exportRoom();
  const jwks = createRemoteJWKSet(new URL(record.verification.jwks_url));
  for (const { receipt_jws } of record.decisions) await compactVerify(receipt_jws, jwks);
  const oldKeys = createRemoteJWKSet(new URL(`${old.url}/.well-known/grp.json`));
  const { payload } = await compactVerify(record.moves[0].departure_jws, oldKeys);
  const { iss, to, prev_hash } = JSON.parse(Buffer.from(payload));
  assert.deepEqual([iss, to, prev_hash], [room.url, there.url, record.decisions[0].receipt_hash]);

  const keys = await fetchKeys(fresh.url);
  const html = writeMinutes(record, keys);
  assert.ok(html.includes(`The room moved from ${room.url} to ${there.url}.`));
  const minutes = readRecord(Buffer.from(html), "minutes");
  assert.deepEqual([issuerOf(minutes), verifyRecord(minutes, keys).ok], [there.url, true]);

  // The way on outlives a restore of the old host.
  const [backup, restored] = [join(temporaryFolder(), "backup"), await startAdministered(t)];
  await succeeds(command(old, ["backup", "--to", backup]));
  await succeeds(command(restored, ["restore", "--from", backup]));
  await fails(
    command(restored, ["restore", "--from", backup, "--room", room.slug]),
    /has moved to/,
  );
  await refused(seatAt(restored, room).readRoom(), ...MOVED);

  await succeeds(move(fresh, old, room));
  await verifies(room);
});

test("a move that was cut short is finished by running it again", async (t) => {
  const [old, fresh] = await twoHosts(t);
  const [room] = [await busyRoom(old), await busyRoom(old)];
  const { keys } = await discover(fresh);
  await ok(administer(old, "POST", `/rooms/${room.slug}/depart`, { to: fresh.url, keys }));
  await refused(room.discuss("Hello?"), 503, "vendor:quorate:unavailable", /moving/);
  await old.restart();
  await fails(command(old, ["doctor"]), /An unfinished move holds up 1 room/);
  assert.match(await succeeds(command(old, ["move-host", "--to", fresh.url])), /Moved 2 rooms/);
  await verifies(seatAt(fresh, room));
  assert.deepEqual(await listRooms(old), []);
  await fails(move(fresh, fresh, room), /already holds a room/);
});

test("a move that is run again brings back no room that the other host has deleted", async (t) => {
  const [old, fresh] = await twoHosts(t);
  const room = await busyRoom(old);
  const { keys } = await discover(fresh);
  const path = `/rooms/${room.slug}`;
  const departure = await ok(administer(old, "POST", `${path}/depart`, { to: fresh.url, keys }));
  process.env.QUORATE_ADMIN_KEY = ADMIN_KEY;
  const [source, target] = [old, fresh].map((it) => new AdminClient(it.url));
  const object = { class: ROOM, name: room.slug };
  await loadObject(target, object, readObject(source, object), { copy: sha256("the first try") });
  await ok(administer(fresh, "POST", `${path}/arrive`, { departure_jws: departure.departure_jws }));
  await seatAt(fresh, room).deleteRoom();

  await fails(move(old, fresh, room), /has had this room, and has deleted it/);
  await refused(seatAt(fresh, room).readRoom(), 404, "room.not_found");
});

test("a host takes a new address, except where signed ballots name the old", async (t) => {
  const host = await startAdministered(t);
  const [room, signed] = [await busyRoom(host), await createRoom(host, LUNCH)];
  await (await admit(signed, { key: createKey() })).choose("Soup", { decision: 1 });
  const renamed = { url: `http://localhost:${host.port}` };
  await host.restart({ env: { QUORATE_ADMIN_KEYS: ADMIN_KEY, QUORATE_PUBLIC_URL: renamed.url } });
  await fails(command(renamed, ["doctor"]), /receipts of 2 rooms.\n +Run move-host/);
  await fails(
    command(renamed, ["move-host"]),
    new RegExp(`${signed.slug}: decision 1 has responses`),
  );

  await seatAt(renamed, room).choose("Rice", { decision: 2 });
  const { receipts } = await verifies(seatAt(renamed, room));
  assert.deepEqual(
    receipts.map((it) => it.content.room),
    [room.url, seatAt(renamed, room).url],
  );
  await verifies(room);
  await signed.cancelDecision("Moving.");
  assert.match(await succeeds(command(renamed, ["move-host"])), /Moved 1 room /);
  await succeeds(command(renamed, ["doctor"]));
});
