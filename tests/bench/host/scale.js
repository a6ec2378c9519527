// Large rooms, old rooms, and starting cold.

import { inParallel } from "../../support/async.js";
import { ok, send } from "../../support/http.js";
import { admit, createRoom } from "../../support/seats.js";
import { cpuTime, inTurns, open, throughput, timed } from "../load.js";
import { LUNCH, rest } from "./requests.js";
import { votedRoom } from "./rooms.js";
import { row } from "./row.js";

/** Fewer voters make for a quicker run. */
const VOTERS = Number(process.env.BENCH_VOTERS ?? 100_000);

/** The time of each of `requests()` on a host that has just started and has answered `warmUp()`. */
async function afterRestart(host, warmUp, requests) {
  let times;
  const restart = async () => {
    await host.restart();
    const lane = await open(host.port);
    // The runtime compiles each function on its first use, whichever room that is in.
    for (const request of warmUp()) await lane.ask(request);
    times = await inParallel(requests.length, 1, (n) => timed(() => lane.ask(requests[n]())));
    lane.close();
  };
  const [, ...medians] = await inTurns([restart, ...requests.map((_, n) => () => times[n])], {
    warmUps: 0,
  });
  return medians;
}

/** Everyone has voted, and each request is by a member drawn at random. */
export async function largeRoom({ host }) {
  const rooms = [await votedRoom(host, VOTERS), await votedRoom(host, 10)];
  const [size, against] = [VOTERS.toLocaleString("en"), "a room of 10"];
  const both = ({ anyone, choice }, member = anyone()) => [choice(member), rest(member, "")];
  const found = [];
  for (const [connections, name] of [
    [1, "one connection"],
    [32, "32 connections"],
  ]) {
    const pairs = (room) => async () => {
      const requests = Array.from({ length: 2000 }, () => both(room)).flat();
      return 2e6 / (await throughput({ port: host.port, requests, connections, once: true }));
    };
    const work = `A choice then a read, in a room of ${size}, ${name}`;
    found.push(row(work, against, await inTurns(rooms.map(pairs)), "µs", { atMost: 1.3 }));
  }
  const spare = await votedRoom(host, 1000);
  for (const [n, kind] of ["choice", "read"].entries()) {
    const times = await afterRestart(
      host,
      () => both(spare),
      rooms.map((room) => () => both(room)[n]),
    );
    found.push(
      row(`First ${kind} after a restart, in a room of ${size}`, against, times, "ms", {
        atMost: 15,
      }),
    );
  }
  return found;
}

/** With the cache that is the default on Cloudflare. On workerd it is larger. */
export async function manyRooms({ host }) {
  await host.restart({ env: { QUORATE_ROOM_CACHE_MB: "40" } });
  const size = VOTERS / 10;
  const rooms = await inParallel(9, 1, () => votedRoom(host, size));
  const choosingIn = (some) => async () => {
    const choice = (_, n) => some[n % some.length].choice(some[n % some.length].anyone());
    const load = () => ({
      port: host.port,
      requests: Array.from({ length: 3000 }, choice),
      once: true,
    });
    // The rooms that the other side left out may have been unloaded.
    await throughput(load(), 100);
    return throughput(load());
  };
  const measured = await inTurns([choosingIn(rooms), choosingIn(rooms.slice(3))], { rounds: 5 });
  return [
    row(`Choices in nine busy rooms of ${size.toLocaleString("en")}`, "six", measured, "/s", {
      atLeast: 0.8,
    }),
  ];
}

/** A hundred members, of whom three take part in each decision. */
export async function oldRoom({ host }) {
  const roomWith = async (decisions) => {
    const organiser = await createRoom(host, { config: { early_close: true, quorum: 3 } });
    const members = await inParallel(100, 16, (n) => admit(organiser, `Member ${n}`));
    for (let n = 0; n < decisions; n++) {
      const three = [0, 1, 2].map((offset) => (n * 3 + offset) % members.length);
      await organiser.call("ask", { ...LUNCH, eligible: three.map((it) => `Member ${it}`) });
      await members[three[0]].discuss("Soup again?");
      await Promise.all(three.map((it) => members[it].choose("Soup", { decision: n + 1 })));
    }
    return rest(members[0], "");
  };
  const [old, young, spare] = await Promise.all([1000, 1, 6].map(roomWith));
  const times = await afterRestart(host, () => [spare], [() => old, () => young]);
  const work = "First read after a restart, 100 members and 1,000 decisions";
  return [row(work, "1 decision", times, "ms", { atMost: 1.5 })];
}

export async function coldDocuments({ host }) {
  const first = (path, options) => async () => {
    await host.restart();
    const before = cpuTime(host);
    await ok(send(host.url + path, options));
    return cpuTime(host) - before;
  };
  const list = {
    body: { jsonrpc: "2.0", id: 1, method: "tools/list" },
    headers: { "content-type": "application/json" },
  };
  const times = await inTurns([first("/mcp/host", list), first("/v1/openapi.json")], { rounds: 3 });
  return ["CPU for a cold `tools/list`", "CPU for a cold OpenAPI request"].map((work, n) =>
    row(work, "the free plan's limit", [times[n], 10], "ms", { atMost: 0.7 }),
  );
}
