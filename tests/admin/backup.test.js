// What a live backup holds, and what a restore does with it.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fetchKeys, fetchLogProofs, verifyLog, writeMinutes } from "quorate";
import { generateKey } from "../../worker/launcher/keys.js";
import {
  ADMIN_KEY,
  administer,
  command,
  fails,
  LUNCH,
  listRooms,
  seatAt,
  startAdministered,
  succeeds,
  verifies,
} from "../support/admin.js";
import { eventually, inParallel } from "../support/async.js";
import { temporaryFolder } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { admit, claimsOf, createRoom } from "../support/seats.js";

const newFolder = () => join(temporaryFolder(), "backup");
const backUp = (host, to) => command(host, ["backup", "--to", to]);
const restore = (host, from) => command(host, ["restore", "--from", from]);
const checkpoint = async (host) => (await send(`${host.url}/log/checkpoint`)).text;
const logHas = (host, size) =>
  eventually(async () => (await checkpoint(host)).split("\n")[1] === `${size}`);
const pathsIn = (folder) => readdirSync(folder, { recursive: true }).map((it) => join(folder, it));
const segmentsIn = (folder) => pathsIn(folder).filter((path) => /[0-9a-f]{64}$/.test(path));
const fetchedKilobytes = (output) => {
  const [, amount, unit] = output.match(/([\d.]+) ([kM])B fetched/);
  return amount * (unit === "M" ? 1000 : 1);
};

test("a large room is copied whole while it changes, and later only in part", async (t) => {
  const env = { QUORATE_MAX_DISCUSSION_CHARS: "100000" };
  const [host, fresh] = await Promise.all([1, 2].map(() => startAdministered(t, { env })));
  const [room, other] = [await createRoom(host, LUNCH), await createRoom(host, LUNCH)];
  const voters = await inParallel(8, 8, () => admit(room, {}));
  await inParallel(40, 4, (n) => room.discuss(`${n} ${"é😀".repeat(15_000)}`));
  const [to, load] = [newFolder(), { isOver: false }];
  const voting = inParallel(voters.length, voters.length, async (n) => {
    for (let turn = 0; !load.isOver; turn++) await voters[n].choose(LUNCH.options[turn % 2]);
  });
  const first = await succeeds(backUp(host, to)).finally(() =>
    Object.assign(load, { isOver: true }),
  );
  await voting;

  // A ballot and its event are rows far apart, so they agree only in a consistent copy.
  await succeeds(restore(fresh, to));
  const copy = seatAt(fresh, room);
  const { timeline } = await copy.exportRoom();
  const choices = timeline.filter((entry) => entry.type === "choice_submitted");
  const cast = new Map(choices.map((entry) => [entry.who, entry.at]));
  const { participants } = await copy.readRoom({ include: "full" });
  const standing = participants.filter((it) => it.voted_at);
  assert.deepEqual(new Map(standing.map((it) => [it.display_name, it.voted_at])), cast);
  assert.equal(timeline.filter((entry) => entry.said?.endsWith("😀")).length, 40);

  await succeeds(backUp(host, to));
  assert.match(await succeeds(backUp(host, to)), /2 rooms .* 0 new or changed, 0 kB fetched/);
  await voters[0].abstain("Enough.");
  await ok(administer(host, "DELETE", `/rooms/${other.slug}`));
  const later = await succeeds(backUp(host, to));
  assert.match(later, /1 room .* 1 new or changed/);
  assert.ok(fetchedKilobytes(later) * 4 < fetchedKilobytes(first), first + later);
  const { objects } = JSON.parse(readFileSync(join(to, "manifest.json"))).backup;
  assert.equal(segmentsIn(to).length, new Set(objects.flatMap((it) => it.segments)).size);
  assert.deepEqual(
    [to, ...pathsIn(to)].filter((path) => statSync(path).mode & 0o077),
    [],
  );
});

test("a restored host seals, sends webhooks, and says that it was restored", async (t) => {
  const receiver = await startServer();
  t.after(receiver.stop);
  const key = JSON.stringify(generateKey());
  const env = { QUORATE_LOOPBACK_ORIGINS: receiver.url, QUORATE_SIGNING_KEY: key };
  const host = await startAdministered(t, { env });
  const [room, to] = [await createRoom(host), newFolder()];
  await room.registerWebhook(receiver.url, {
    event_types: ["decision.completed", "room.restored"],
  });
  await room.ask("Lunch?", { options: LUNCH.options, voting_window: 5 });
  await room.choose("Soup");
  await succeeds(backUp(host, to));
  await room.choose("Salad");
  await room.cancelDecision("This receipt will be lost.");
  await logHas(host, 1);
  const since = await checkpoint(host);
  await host.kill();
  receiver.requests.length = 0;

  const fresh = await startAdministered(t, { env, port: host.port });
  await succeeds(restore(fresh, to));
  const sent = () => receiver.requests.map((it) => JSON.parse(it.body).event_type).sort();
  await eventually(() => sent().length === 2);
  assert.deepEqual(sent(), ["decision.completed", "room.restored"]);
  const { decisions, restorations, moves } = await room.outcome();
  assert.deepEqual([decisions[0].resolved_winner, moves], ["Soup", undefined]);
  const { restored_from } = restorations[0];
  assert.equal(claimsOf(decisions[0].receipt_jws).grp.restored_from, restored_from);
  assert.match((await verifies(room)).reasons.chain, /restored from a backup before decision 1/);
  const minutes = writeMinutes(await room.exportRoom(), await fetchKeys(fresh.url));
  assert.ok(minutes.includes(`went back to a backup of ${restored_from}`));

  await logHas(fresh, 1);
  assert.match(
    await checkpoint(fresh),
    new RegExp(`\nrestored \\S+ from a backup of ${restored_from}\n`),
  );
  const proofs = await fetchLogProofs(fresh.url, [], { since });
  const { consistency, reasons } = verifyLog([], proofs, await fetchKeys(fresh.url), { since });
  assert.equal(consistency, "failed");
  assert.match(reasons.consistency, /says that it was restored/);
});

test("a restore overwrites nothing, and a lost host cannot empty its backup", async (t) => {
  const [host, other] = await Promise.all([1, 2].map(() => startAdministered(t)));
  const [room, doomed, to] = [await createRoom(host, LUNCH), await createRoom(host), newFolder()];
  await room.cancelDecision("For the log.");
  await logHas(host, 1);
  await succeeds(backUp(host, to));
  await room.discuss("After the backup.");
  await ok(administer(host, "DELETE", `/rooms/${doomed.slug}`));
  const [before, note] = [await room.exportRoom(), await checkpoint(host)];
  assert.match(await succeeds(restore(host, to)), /Restored 0 rooms.*\nLeft 2 rooms/);
  assert.deepEqual([await room.exportRoom(), await checkpoint(host)], [before, note]);
  await refused(doomed.readRoom(), 404, "room.not_found");

  await fails(backUp(other, to), new RegExp(`neither has nor has deleted[^]*${room.slug}`));
  await (await createRoom(other, LUNCH)).cancelDecision("This host has a log of its own.");
  await logHas(other, 1);
  assert.match(
    await succeeds(restore(other, to)),
    /also publishes the backup's key.*keeps its own audit log/s,
  );
  await logHas(other, 2);
  assert.match(await checkpoint(other), /\nrestored /);

  await other.restart();
  await verifies(seatAt(other, room));
  const [{ kid }] = (await discover(host)).keys;
  await ok(administer(other, "DELETE", `/keys/${kid}`));
  await succeeds(restore(other, to));
  assert.ok((await discover(other)).keys.every((key) => key.kid !== kid));
});

test("a backup does not replace people's records with nothing", async (t) => {
  const [host, to] = [await startAdministered(t), newFolder()];
  const body = { redirect_uris: ["https://client.example/back"] };
  assert.equal((await send(`${host.url}/oauth/register`, { body })).status, 201);
  await succeeds(backUp(host, to));
  await host.stop();
  rmSync(join(host.data, "objects", "SignInObject"), { recursive: true });
  await host.restart();
  await fails(backUp(host, to), /neither has nor has deleted:\s+SignInObject sign-in/);
  await succeeds(restore(host, to));
  await succeeds(backUp(host, to));
});

test("a backup that has rotted is refused whole, and mended by the next run", async (t) => {
  const [host, fresh] = await Promise.all([1, 2].map(() => startAdministered(t)));
  const to = newFolder();
  await inParallel(3, 3, () => createRoom(host, LUNCH));
  await succeeds(backUp(host, to));
  const [segment] = segmentsIn(to);
  writeFileSync(segment, readFileSync(segment, "utf8").replace(/"[A-Z]/, '"0'));
  await fails(restore(fresh, to), new RegExp(`Nothing was restored[^]*${segment}`));
  assert.deepEqual(await listRooms(fresh), []);
  await succeeds(backUp(host, to));
  assert.match(await succeeds(restore(fresh, to)), /Restored 3 rooms/);

  const manifest = join(to, "manifest.json");
  writeFileSync(manifest, readFileSync(manifest, "utf8").replace("RoomObject", "Room"));
  await fails(restore(fresh, to), /does not match its checksum/);
  await fails(backUp(host, host.data), /neither empty nor an earlier live backup/);
  await fails(restore(fresh, host.data), /is a data folder/);
  const load = `${fresh.url}/admin/objects/ClientObject/x/load`;
  const body = { copy: "0".repeat(64), position: 0, is_last: true };
  await refused(send(load, { token: ADMIN_KEY, body }), 404, "vendor:quorate:not_found");
});
