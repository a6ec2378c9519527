// The largest rooms, against the limits that Cloudflare enforces and local workerd does not; and
// what a typical room is billed for.

import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyOutcome } from "quorate";
import { eventually, inParallel } from "../support/async.js";
import { election, MECHANISMS } from "../support/elections.js";
import { apiOf, discover, settled } from "../support/http.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import { openMany, prepare, timed } from "./load.js";

const MB = 1e6;
const padded = (count) => Array.from({ length: count }, (_, n) => `Option ${n}`.padEnd(20, "."));
/** The shortest names let the most ballots of 500 options fit. */
const terse = Array.from({ length: 500 }, (_, n) => `o${n.toString(36)}`);

export async function* rows({ wanted }) {
  if (wanted("largest")) {
    const longestReason = () => ["/abstain", { reason: "😀".repeat(500) }];
    yield* await largest("all abstaining at length", "plurality", padded(2), longestReason);
    yield* await largest("20 options ranked", "ranked_choice", padded(20));
    for (const mechanism of MECHANISMS) {
      yield* await largest(`500 options, ${mechanism}`, mechanism, terse);
    }
  }
  for (const part of [churn, typicalRoom]) {
    if (wanted(part.name)) yield* await part();
  }
}

const limited = (work, ours, unit, most) => ({
  work,
  ours,
  unit,
  target: `under ${most} ${unit}`,
  met: ours < most,
});

/** Fills a room until it refuses a join, has everyone respond, and seals on the last response. */
async function largest(name, mechanism, options, respond) {
  const host = await startMeteredHost({ inspectorPort: 0 });
  const config = { mechanism, max_options: 500, early_close: true };
  const organiser = await createRoom(host, { question: "Which?", options, config });
  // Holds the early close back until everyone has responded.
  const { invite } = await organiser.inviteToRoom("Latecomer");
  const tokens = [organiser.token];
  await inParallel(16, 16, async () => {
    for (;;) {
      const { status, body } = await settled(reopen(organiser).call("join_room"));
      if (status !== 200) return assert.equal(body.error.code, "room.at_capacity");
      tokens.push(body.participant_token);
    }
  });
  const { votes } = election({ mechanism, voters: 499, options: options.length });
  const byNumber = votes.map(({ choice }) =>
    JSON.parse(JSON.stringify(choice).replaceAll("Option ", "#")),
  );
  respond ??= (n) => ["/choose", { choice: byNumber[n % byNumber.length] }];
  const lanes = await openMany(host.port, 16);
  await Promise.all(
    lanes.map(async (lane, first) => {
      for (let n = first; n < tokens.length; n += lanes.length) {
        const [path, body] = respond(n);
        await lane.ask(
          prepare(apiOf(organiser) + path, {
            body,
            headers: { authorization: `Bearer ${tokens[n]}` },
          }),
        );
      }
      lane.close();
    }),
  );

  const readAll = async () => {
    await organiser.readRoom({ include: "full" });
    return organiser.outcome();
  };
  const heap = await watchHeap(host, { collects: false });
  const sealing = await timed(() => organiser.revokeInvite(invite.code));
  const outcome = await readAll();
  const heapBytes = await heap.stop();
  const liveHeap = await watchHeap(host, { collects: true });
  await readAll();
  const [liveBytes, { wasmBytes, largestRow }] = [await liveHeap.stop(), await host.read()];
  assert.equal(verifyOutcome(outcome, await discover(host)).ok, true);
  await host.stop();
  assert.ok(largestRow < 2 * MB, "a row is too large for the platform");
  const room = `${name}, ${tokens.length.toLocaleString("en")} members`;
  const wasm = `${Math.round(wasmBytes / MB)} MB of it wasm`;
  const receipt = `${Math.round(outcome.decisions[0].receipt_jws.length / MB)} MB receipt`;
  return [
    limited(`Seal: ${room}, ${receipt}`, sealing / 1000, "s", 30),
    limited(`Memory in use: ${room} (${wasm})`, (wasmBytes + liveBytes) / MB, "MB", 128),
    { work: `Memory with garbage: ${room}`, ours: (wasmBytes + heapBytes) / MB, unit: "MB" },
  ];
}

/** Samples what JavaScript holds, through the inspector: with its garbage, or after collecting it. */
async function watchHeap({ inspectorPort }, { collects }) {
  const [{ id }] = await (await fetch(`http://127.0.0.1:${inspectorPort}/json`)).json();
  const socket = new WebSocket(`ws://127.0.0.1:${inspectorPort}/${id}`);
  await once(socket, "open");
  const ask = async (method) => {
    socket.send(JSON.stringify({ id: 1, method }));
    return JSON.parse((await once(socket, "message"))[0].data).result;
  };
  let [peak, isWatching] = [0, true];
  const sampling = (async () => {
    do {
      if (collects) await ask("HeapProfiler.collectGarbage");
      const { usedSize, backingStorageSize = 0 } = await ask("Runtime.getHeapUsage");
      peak = Math.max(peak, usedSize + backingStorageSize);
      await sleep(5);
    } while (isWatching);
    socket.close();
    return peak;
  })();
  return {
    stop() {
      isWatching = false;
      return sampling;
    },
  };
}

/** Three waves of 500 rooms of 200 KB, each left idle. */
async function churn() {
  const host = await startMeteredHost();
  const sizes = [];
  for (let wave = 0; wave < 3; wave++) {
    if (wave > 0) await sleep(15_000);
    await inParallel(500, 8, () =>
      createRoom(host, { question: "Which?", options: ["a".repeat(100_000), "b".repeat(100_000)] }),
    );
    sizes.push((await host.read()).wasmBytes / MB);
  }
  await host.stop();
  const [theirs, , ours] = sizes;
  const ratio = ours / theirs;
  return [
    {
      work: "Wasm memory after three waves of 500 rooms",
      against: "the first wave",
      ours,
      theirs,
      unit: "MB",
      ratio,
      target: "levels off",
      met: ratio < 1.1 && ours < 128,
    },
  ];
}

/** Five members; three decisions, each with a read, two messages, a delta, a wait and a choice apiece.
 * The client sends an idempotency key with each change, which is a row more. */
async function typicalRoom() {
  const host = await startMeteredHost();
  let milliseconds;
  const counts = await host.during(async () => {
    milliseconds = await timed(async () => {
      const organiser = await createRoom(host, {
        about: "Plans",
        config: { early_close: true, quorum: 5 },
      });
      const members = [organiser, ...(await inParallel(4, 1, () => admit(organiser)))];
      for (let n = 0; n < 3; n++) {
        await organiser.ask("Lunch?", { options: ["Soup", "Salad"] });
        for (const member of members) {
          await member.nextAction();
          const { current_through: since } = await member.readRoom();
          for (const body of ["I lean to soup.", "Yes, soup."]) await member.discuss(body);
          await member.readRoom({ since });
          await member.choose("Soup");
        }
      }
      await organiser.closeRoom();
      await organiser.outcome();
    });
    await eventually(async () => (await host.read()).alarms > 0);
    await sleep(500);
  });
  await host.stop();
  const count = (work, ours, unit) => ({ work: `A typical room: ${work}`, ours, unit });
  return [
    count("Worker requests", counts.requests, "requests"),
    count("object requests and alarms", counts.objectRequests + counts.alarms, "requests"),
    count("rows written", counts.rowsWritten, "rows"),
    count("rows read", counts.rowsRead, "rows"),
    count("time with a request in flight", milliseconds, "ms"),
  ];
}
