// Live backup and restore as a host grows to 10,000 rooms, and what they cost its voters.
//
// BACKUP_ROOMS=100,400 changes the sizes.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { command, LUNCH, startAdministered, succeeds } from "../support/admin.js";
import { inParallel } from "../support/async.js";
import { temporaryFolder } from "../support/host.js";
import { apiOf } from "../support/http.js";
import { admit, createRoom } from "../support/seats.js";
import { median, prepare, throughput, timed } from "./load.js";

const SIZES = (process.env.BACKUP_ROOMS ?? "1000,10000").split(",").map(Number);
/** workerd holds a room's files for ten seconds, so this bounds how fast rooms can be visited. */
const DESCRIPTORS = 16_384;
const SETTLE_MS = 13_000;
const REPORTS_MEMORY = `--import=data:text/javascript,process.on('exit',()=>console.log('peak',process.resourceUsage().maxRSS))`;

export async function rows() {
  const runs = [];
  for (const size of SIZES) runs.push(await measure(size));
  const [smallest] = runs;
  return runs
    .flatMap((run) =>
      Object.entries(run.costs).flatMap(([work, cost]) => {
        const [name, base] = [`${work} of ${run.size} rooms`, smallest.costs[work]];
        const grown = (what, unit, of, most) => ({
          work: `${name}: ${what}`,
          ours: of(cost, run.size),
          unit,
          ...(run !== smallest &&
            compared(`${smallest.size} rooms`, of(cost, run.size), of(base, smallest.size), most)),
        });
        return [
          grown("time for each", "ms", (it, size) => it.ms / size, 2),
          grown("the command's peak memory", "MB", (it) => it.commandMb, 2),
          grown("workerd's peak memory", "MB", (it) => it.hostMb, 3),
        ];
      }),
    )
    .concat(runs.at(-1).speeds);
}

function compared(against, ours, theirs, most) {
  const ratio = ours / theirs;
  return { against, theirs, ratio, target: `under ${most}× as much`, met: ratio < most };
}

async function measure(size) {
  const start = () => startAdministered(undefined, { descriptors: DESCRIPTORS });
  const [source, to] = [await start(), join(temporaryFolder(), "backup")];
  await inParallel(size, 8, () => makeRoom(source));
  await sleep(SETTLE_MS);
  const [backUp, restore] = [
    ["backup", "--to", to],
    ["restore", "--from", to],
  ];
  const costs = {
    "First backup": await cost(source, backUp),
    "Later backup": await cost(source, backUp),
  };
  const speeds = [
    await speedDuring("backup", source, ["backup", "--to", join(temporaryFolder(), "b")]),
  ];
  await source.stop();
  for (const work of [
    async (host) => Object.assign(costs, { Restore: await cost(host, restore) }),
    async (host) => speeds.push(await speedDuring("restore", host, restore)),
  ]) {
    const host = await start();
    await work(host).finally(host.stop);
  }
  return { size, costs, speeds };
}

/** One decision has sealed, and a second is open. */
async function makeRoom(host) {
  const config = { type: "persistent", early_close: true };
  const room = await createRoom(host, { ...LUNCH, config, patience: 600_000 });
  await room.choose("Soup");
  await room.ask("Dinner?", { options: ["Fish", "Rice"], voting_window: 86_400 });
}

/** On a host that has just started, so that its peak is this command's doing. */
async function cost(host, args) {
  await host.restart();
  let output;
  const ms = await timed(async () => {
    output = await succeeds(
      command(host, args, { env: { NODE_OPTIONS: REPORTS_MEMORY }, limitMs: 3_600_000 }),
    );
  });
  const [, hostKb] = readFileSync(`/proc/${host.pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/);
  return { ms, commandMb: output.match(/peak (\d+)/)[1] / 1000, hostMb: hostKb / 1000 };
}

/** Choices in one busy room, before the command and for the first seconds of it. */
async function speedDuring(work, host, args) {
  await host.restart();
  const room = await createRoom(host, LUNCH);
  const voters = await inParallel(32, 8, () => admit(room, {}));
  const requests = LUNCH.options.flatMap((choice) =>
    voters.map(({ token }) =>
      prepare(`${apiOf(room)}/choose`, {
        body: { choice },
        headers: { authorization: `Bearer ${token}` },
      }),
    ),
  );
  const sample = async (goesOn) => {
    const speeds = [];
    do speeds.push(await throughput({ port: host.port, requests }, 1000));
    while (goesOn(speeds.length));
    return median(speeds);
  };
  const alone = await sample((count) => count < 7);
  const [stopper, state] = [new AbortController(), { isRunning: true }];
  const ended = command(host, args, { signal: stopper.signal });
  ended.then(() => Object.assign(state, { isRunning: false }));
  const meanwhile = await sample((count) => state.isRunning && count < 25);
  stopper.abort();
  const { status, output } = await ended;
  if (status !== 0 && status !== "SIGKILL") throw new Error(output);
  const ratio = meanwhile / alone;
  return {
    work: `Choices during a ${work}`,
    ours: meanwhile,
    unit: "/s",
    against: "the same host, idle",
    theirs: alone,
    ratio,
    target: "half as fast, or better",
    met: ratio >= 0.5,
  };
}
