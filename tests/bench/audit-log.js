// The cost of the audit log's proofs as it grows to a million entries, in the real object's SQLite.

import { hash } from "node:crypto";
import { ok, send } from "../support/http.js";
import { startMeteredHost } from "../support/metered/start.js";
import { inTurns, median, open, prepare, timed } from "./load.js";

const SIZES = [1_000, 10_000, 100_000, 1_000_000];
const BATCH = 1_000;
const SAMPLES = 200;
const STRIDE = 104_729;

const entry = (n) => hash("sha256", `${n}`);

const ROUTES = {
  inclusion: (n) => `/inclusion/${entry(n)}`,
  consistency: (n) => `/consistency?from=${n + 1}`,
};

/** A host for each size, so that they can be timed in turns and meet the same noise. */
export async function rows() {
  const logs = [];
  for (const size of SIZES) logs.push({ size, host: await hostHolding(size) });
  const found = [];
  for (const [kind, route] of Object.entries(ROUTES)) {
    const provers = logs.map((log) => prover(log, route));
    const times = await inTurns(provers, { rounds: 9, warmUps: 5 });
    const costs = [];
    for (const [n, { size, host }] of logs.entries()) {
      const { rowsRead } = await host.during(provers[n]);
      costs.push({ ms: times[n], rows: rowsRead / SAMPLES });
      found.push(...compared(`Audit log of ${size} entries: ${kind}`, costs[n], costs[0], size));
    }
  }
  await Promise.all(logs.map(({ host }) => host.stop()));
  return found;
}

async function hostHolding(size) {
  const host = await startMeteredHost();
  for (let held = 0; held < size; held += BATCH) {
    const Append = Array.from({ length: BATCH }, (_, n) => entry(held + n));
    await ok(send(`${host.url}/fill-log`, { body: { Append } }));
  }
  return host;
}

/** Each call asks for proofs from all over the log, and resolves to their median time. */
function prover({ size, host }, route) {
  let asked = 0;
  return async () => {
    const lane = await open(host.port);
    const times = [];
    while (times.length < SAMPLES) {
      const request = prepare(`${host.url}/log${route((asked++ * STRIDE) % size)}`);
      times.push(await timed(() => lane.ask(request)));
    }
    lane.close();
    return median(times);
  };
}

function compared(work, cost, smallest, size) {
  // Half as much again as the logarithm grows, for noise. Linear growth would be a thousandfold.
  const allowed = (1.5 * Math.log(size)) / Math.log(SIZES[0]);
  return Object.keys(cost).map((unit) => ({
    work: `${work} proof`,
    ours: cost[unit],
    unit,
    ...(size > SIZES[0] && {
      against: `${SIZES[0]} entries`,
      theirs: smallest[unit],
      ratio: cost[unit] / smallest[unit],
      target: `under ${allowed.toFixed(1)}× as much`,
      met: cost[unit] / smallest[unit] < allowed,
    }),
  }));
}
