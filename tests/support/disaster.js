// Backs a host up under write load, loses it, and checks everything that a fresh one then holds.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fetchKeys, fetchLogProofs, verifyLog } from "quorate";
import {
  command,
  fails,
  LUNCH,
  listRooms,
  seatAt,
  startAdministered,
  succeeds,
  verifies,
} from "./admin.js";
import { eventually, inParallel } from "./async.js";
import { temporaryFolder } from "./host.js";
import { send } from "./http.js";
import { admit, createRoom } from "./seats.js";

const ROOMS = 200;
const WRITERS = 4;

/**
 * @param {{url: string}} source A running host, with the administrator's key.
 * @param {{destroy: () => Promise<void>, kills: boolean}} options With `kills`, the backup and the
 *   restore are each killed midway, and run again.
 */
export async function surviveDisaster(t, source, { destroy, kills }) {
  const rooms = await inParallel(ROOMS, 8, () => makeRoom(source));
  const load = { isOver: false, acts: 0 };
  const writers = inParallel(WRITERS, WRITERS, (n) => keepActing(rooms, n, load));
  await eventually(() => load.acts > 50);
  const to = join(temporaryFolder(), "backup");
  const backUp = (options) => command(source, ["backup", "--to", to], options);
  if (kills) {
    const written = join(`${to}.partial`, "segments");
    await killWhen(backUp, () => existsSync(written) && readdirSync(written).length > 30);
    assert.ok(!existsSync(to), "a backup appears whole or not at all");
    await fails(command(source, ["restore", "--from", `${to}.partial`]), /no complete backup/);
  }

  // A room that is only a moment old must be in the backup too.
  rooms.push(await makeRoom(source));
  const [owed, before] = [rooms.map((room) => [...room.acknowledged]), load.acts];
  const since = (await send(`${source.url}/log/checkpoint`)).text;
  assert.match(await succeeds(backUp()), new RegExp(`Backed up ${rooms.length} rooms`));
  assert.ok(load.acts > before, "votes went on during the backup");
  load.isOver = true;
  await writers;
  await destroy();

  const fresh = await startAdministered(t);
  const restore = (options) => command(fresh, ["restore", "--from", to], options);
  if (kills) await killWhen(restore, async () => (await listRooms(fresh)).length > 30);
  const [, restored] = (await succeeds(restore())).match(/Restored (\d+) rooms/);
  assert.equal(Number(restored) < rooms.length, kills);

  const hashes = await inParallel(rooms.length, 8, (n) => checkRoom(fresh, rooms[n], owed[n]));
  const [all, keys] = [hashes.flat(), await fetchKeys(fresh.url)];
  await eventually(async () =>
    (await send(`${fresh.url}/log/checkpoint`)).text.includes(`\n${all.length}\n`),
  );
  const report = verifyLog(all, await fetchLogProofs(fresh.url, all, { since }), keys, { since });
  assert.ok(report.ok, JSON.stringify(report.reasons));
}

/** Runs a command, and kills it once it has got so far. */
async function killWhen(run, hasGotFar) {
  const killer = new AbortController();
  const ended = run({ signal: killer.signal });
  await eventually(hasGotFar);
  killer.abort();
  assert.equal((await ended).status, "SIGKILL");
}

/** One decision has sealed, and a second waits for the organiser's choice. */
async function makeRoom(host) {
  const config = { type: "persistent", early_close: true, quorum: 2 };
  const organiser = await createRoom(host, { ...LUNCH, config });
  const voter = await admit(organiser, "Voter");
  await organiser.cancelDecision("So that the chain has begun.");
  await organiser.ask("Dinner?", { options: ["Fish", "Rice"] });
  await voter.choose("Fish", { decision: 2 });
  return { organiser, voter, acknowledged: [] };
}

/** Each act carries a mark of its own. */
async function keepActing(rooms, lane, load) {
  for (let n = lane; !load.isOver; n += WRITERS) {
    const [{ voter, acknowledged }, mark] = [rooms[n % ROOMS], `act ${n}`];
    await voter.choose("Fish", { decision: 2, rationale: mark });
    acknowledged.push(mark);
    load.acts++;
  }
}

/** Resolves to the hashes of the room's receipts. */
async function checkRoom(host, room, owed) {
  const organiser = seatAt(host, room.organiser);
  assert.equal((await organiser.choose("Fish", { decision: 2 })).status, "resolved");
  const { timeline, decisions } = await organiser.exportRoom();
  const marks = timeline.flatMap((entry) => entry.rationale ?? []);
  assert.deepEqual(marks.slice(0, owed.length), owed);
  assert.deepEqual(marks, room.acknowledged.slice(0, marks.length), "the copy has no hole");
  assert.deepEqual(decisions[1].tallies, { Fish: 2, Rice: 0 });
  const { receipts } = await verifies(seatAt(host, room.voter));
  const saysRestored = receipts.map(({ content }) => Boolean(content.restored_from));
  assert.deepEqual(saysRestored, [false, true]);
  return receipts.map((receipt) => receipt.receipt_hash);
}
