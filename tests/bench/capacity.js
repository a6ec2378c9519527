// What idle rooms leave in memory, and what a typical room is billed for.

import { setTimeout as sleep } from "node:timers/promises";
import { eventually, inParallel } from "../support/async.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom } from "../support/seats.js";
import { timed } from "./load.js";

const MB = 1e6;

export async function* rows({ wanted }) {
  for (const part of [churn, typicalRoom]) {
    if (wanted(part.name)) yield* await part();
  }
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
