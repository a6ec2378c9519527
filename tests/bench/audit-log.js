// The cost of the audit log's proofs as it grows to a million entries, in the real object's SQLite.

import { hash } from "node:crypto";
import { ok, send } from "../support/client.js";
import { startMeteredHost } from "../support/metered/start.js";
import { median, open, prepare, timed } from "./load.js";

const SIZES = [1_000, 10_000, 100_000, 1_000_000];
const BATCH = 1_000;
const SAMPLES = 500;
const STRIDE = 104_729;

const entry = (n) => hash("sha256", `${n}`);

export async function rows() {
  const host = await startMeteredHost();
  const found = [];
  const smallest = {};
  let held = 0;
  for (const size of SIZES) {
    for (; held < size; held += BATCH) {
      const Append = Array.from({ length: BATCH }, (_, n) => entry(held + n));
      await ok(send(`${host.url}/fill-log`, { body: { Append } }));
    }
    const proofs = {
      inclusion: (n) => `/inclusion/${entry(n)}`,
      consistency: (n) => `/consistency?from=${n + 1}`,
    };
    for (const [kind, route] of Object.entries(proofs)) {
      const urls = Array.from(
        { length: SAMPLES },
        (_, n) => `${host.url}/log${route((n * STRIDE) % size)}`,
      );
      const cost = await measure(host, urls);
      smallest[kind] ??= cost;
      found.push(...compared(`Audit log of ${size} entries: ${kind}`, cost, smallest[kind], size));
    }
  }
  await host.stop();
  return found;
}

async function measure(host, urls) {
  const lane = await open(host.port);
  const requests = urls.map((url) => prepare(url));
  // A first pass warms the wasm and the page cache.
  for (const request of requests) await lane.ask(request);
  const times = [];
  const { rowsRead } = await host.during(async () => {
    for (const request of requests) times.push(await timed(() => lane.ask(request)));
  });
  lane.close();
  return { ms: median(times), rows: rowsRead / urls.length };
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
