// Times the host beside the floor: a bare JavaScript Durable Object on the same workerd.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createKey, signResponse } from "quorate";
import { inParallel } from "../support/async.js";
import { election, MECHANISMS } from "../support/elections.js";
import { startHost, startPlainWorker } from "../support/host.js";
import { apiOf, ok, send, sendAs } from "../support/http.js";
import { startIssuer } from "../support/loopback.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom } from "../support/seats.js";
import { inTurns, open, openMany, prepare, throughput, timed } from "./load.js";

const FLOOR = fileURLToPath(new URL("floor/wrangler.toml", import.meta.url));
const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

export async function* rows({ wanted }) {
  const issuer = await startIssuer({ maxAge: 300 });
  const host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: issuer.url } });
  const floor = await startPlainWorker(FLOOR);
  for (const part of [
    choices,
    additions,
    alone,
    reads,
    transports,
    overA2a,
    waking,
    roomSize,
    restart,
    coldDocuments,
    rowsWritten,
  ]) {
    if (wanted(part.name)) yield* await part({ host, floor, issuer });
  }
  await Promise.all([host.stop(), floor.stop(), issuer.stop()]);
}

export function row(work, against, [ours, theirs], unit, { atLeast, atMost } = {}) {
  const ratio = ours / theirs;
  const target = atLeast ? `${atLeast}× or more` : atMost && `${atMost}× or less`;
  return {
    work,
    against,
    ours,
    theirs,
    unit,
    ratio,
    target,
    met: atLeast ? ratio >= atLeast : ratio <= atMost,
  };
}

const rates = (...loads) => inTurns(loads.map((load) => () => throughput(load)));
const headersOf = ({ token, headers }) => (token ? { authorization: `Bearer ${token}` } : headers);
/** `caller` is a seat, or a room's `url` with the `headers` that open it. */
export const rest = (caller, path, body) =>
  prepare(apiOf(caller) + path, { body, headers: headersOf(caller) });

export function mcp({ url, slug, token }, name, args) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name, arguments: { slug, token, ...args }, _meta };
  const headers = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": name,
  };
  return prepare(new URL("/mcp", url), {
    body: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    headers,
  });
}

export function a2a({ url, slug, token }, method, params) {
  const headers = { "a2a-version": "1.0", authorization: `Bearer ${token}` };
  return prepare(new URL("/a2a", url), {
    body: { jsonrpc: "2.0", id: slug, method, params },
    headers,
  });
}

/** An early-close room where only some vote, so that each choice tests the lock and none seals. */
async function busyRoom(host, { mechanism = "plurality", members = 100, issue }) {
  const voting = Math.ceil(members * 0.3);
  const { options, votes } = election({ mechanism, voters: voting * 3 + 1, options: 10 });
  const organiser = await createRoom(host, {
    question: "Which?",
    options,
    config: { mechanism, early_close: true },
  });
  const seats = await inParallel(members - 1, 16, async () => {
    const mandate = await issue?.();
    return Object.assign(await admit(organiser, { mandate }), {
      headers: { "x-mandate": mandate },
    });
  });
  const ballots = votes.map(({ choice }, n) => ({ voter: seats[n % voting], body: { choice } }));
  const load = (request) => ({
    port: host.port,
    requests: ballots.map(({ voter, body }) => request(voter, body)),
  });
  return {
    organiser,
    ballots,
    load,
    choosing: load((voter, body) => rest(voter, "/choose", body)),
  };
}

async function choices({ host, floor }) {
  const found = [];
  for (const mechanism of MECHANISMS) {
    const { ballots, choosing } = await busyRoom(host, { mechanism });
    const requests = ballots.map(({ voter, body }) =>
      prepare(floor.url, { body, headers: headersOf(voter) }),
    );
    const measured = await rates(choosing, { port: floor.port, requests });
    found.push(row(`Durable choices, ${mechanism}`, "the floor", measured, "/s", { atLeast: 0.8 }));
  }
  return found;
}

/** Choices under a group's own rules, and signed ones, each beside plain ones of the same shape. */
async function additions({ host }) {
  const ruled = async (mechanism, rules) => {
    const { options, votes } = election({ mechanism, voters: 90, options: 10 });
    const organiser = await createRoom(host, { config: { rules } });
    const keys = votes.map(() => createKey());
    const seats = await inParallel(90, 16, (n) =>
      admit(organiser, rules.signed ? { key: keys[n] } : {}),
    );
    await organiser.ask("Which?", { options });
    const read = await organiser.readDecision(1);
    const decision = { ...read, ...read.decision };
    // The host checks a signature in full each time that it is sent.
    const body = ({ choice }, n) =>
      rules.signed ? signResponse({ key: keys[n], decision, choice }) : { choice };
    return {
      port: host.port,
      requests: votes.map((vote, n) => rest(seats[n], "/choose", body(vote, n))),
    };
  };
  const found = [];
  for (const [work, mechanism, rules] of [
    [
      "Anonymous STV choices",
      "ranked_choice",
      { mechanism: "stv", seats: 3, choice_visibility: "anonymous" },
    ],
    ["Signed choices", "plurality", { mechanism: "plurality", signed: true }],
  ]) {
    const measured = await rates(
      await ruled(mechanism, rules),
      (await busyRoom(host, { mechanism })).choosing,
    );
    found.push(row(work, "choices without rules", measured, "/s"));
  }
  return found;
}

/** Twelve members, a result behind them, and a decision under way with discussion and choices. */
async function livelyRoom(host, issue) {
  const room = await busyRoom(host, { members: 12, issue });
  await room.organiser.cancelDecision("Asked too soon.");
  await room.organiser.ask("Which?", { options: election({ voters: 0, options: 10 }).options });
  for (const { voter, body } of room.ballots.slice(0, 5)) {
    await voter.readRoom();
    await voter.discuss("This one is cheaper, and we could start on it next week.");
    await voter.call("choose", body);
  }
  return room;
}

async function reads({ host, floor }) {
  const { organiser, load } = await livelyRoom(host);
  const since = (await organiser.readRoom()).current_through - 3;
  const bare = {
    ...load((voter) => prepare(floor.url, { headers: headersOf(voter) })),
    port: floor.port,
  };
  const [view, delta, least] = await rates(
    load((it) => rest(it, "")),
    load((it) => rest(it, `?since=${since}`)),
    bare,
  );
  return [
    row("Agent view reads", "the floor", [view, least], "/s", { atLeast: 0.6 }),
    row("Delta reads", "the floor", [delta, least], "/s", { atLeast: 0.6 }),
  ];
}

async function transports({ host, issuer }) {
  const plain = await livelyRoom(host);
  const mandated = await livelyRoom(host, () => issuer.issue());
  const found = [];
  for (const [work, path, tool] of [
    ["Reads", "", "read_room"],
    ["Choices", "/choose", "choose"],
  ]) {
    const overRest = (voter, body) => rest(voter, path, path ? body : undefined);
    const overMcp = (voter, body) => mcp(voter, tool, path && body);
    const [token, viaMcp, mandate] = await rates(
      plain.load(overRest),
      plain.load(overMcp),
      mandated.load(overRest),
    );
    found.push(
      row(`${work} over MCP`, "REST with a token", [viaMcp, token], "/s", { atLeast: 0.8 }),
      row(`${work} under a mandate`, "REST with a token", [mandate, token], "/s", { atLeast: 0.8 }),
    );
  }
  return found;
}

/** Each of these also reads the task, so it makes three or four calls to the room. */
async function overA2a({ host }) {
  const { load } = await livelyRoom(host);
  const choosing = (voter, body) => {
    const parts = [{ data: { operation: "choose", ...body } }];
    // Without an id that repeats, no message is answered from its first reply.
    const message = { messageId: randomUUID(), role: "ROLE_USER", contextId: voter.slug, parts };
    return a2a(voter, "SendMessage", { message, configuration: { returnImmediately: true } });
  };
  const fresh = load(choosing);
  const [read, task, choice, message] = await inTurns([
    () => throughput(load((voter) => rest(voter, ""))),
    () => throughput(load((voter) => a2a(voter, "GetTask", { id: voter.slug }))),
    () => throughput(load((voter, body) => rest(voter, "/choose", body))),
    () =>
      throughput({
        ...fresh,
        requests: Array.from({ length: 400 }, () => load(choosing).requests).flat(),
      }),
  ]);
  return [
    row("A2A `GetTask`", "a REST read", [task, read], "/s"),
    row("Choices over A2A", "REST with a token", [message, choice], "/s"),
  ];
}

/** One caller at a time, who gains nothing from sharing a commit. */
async function alone({ host, floor }) {
  const { choosing } = await busyRoom(host, {});
  const bare = { port: floor.port, requests: [prepare(floor.url, { body: LUNCH })] };
  const measured = await rates({ ...choosing, connections: 1 }, { ...bare, connections: 1 });
  return [row("Durable choices, one connection", "the floor", measured, "/s")];
}

async function waking({ host, floor }) {
  const organiser = await createRoom(host);
  const members = await inParallel(1000, 16, () => admit(organiser));
  const wake = async (port, polls, act) => {
    const [actor, ...lanes] = await openMany(port, polls.length + 1);
    const woken = Promise.all(lanes.map((lane, n) => lane.ask(polls[n])));
    await sleep(600);
    const time = await timed(() => Promise.all([actor.ask(act), woken]));
    for (const lane of [actor, ...lanes]) lane.close();
    return time;
  };
  const polls = members.map((member) => rest(member, "/next-action?wait=50"));
  const ours = () =>
    wake(host.port, polls, rest(organiser, "/ask", LUNCH)).finally(() =>
      organiser.cancelDecision("Again."),
    );
  const bare = () =>
    wake(
      floor.port,
      polls.map(() => prepare(`${floor.url}/wait`)),
      prepare(floor.url, { body: LUNCH }),
    );
  return [
    row("Waking 1,000 long-polls", "the floor", await inTurns([ours, bare]), "ms", {
      atMost: 1.25,
    }),
  ];
}

async function roomSize({ host }) {
  const [large, small] = [
    await busyRoom(host, { members: 10_000 }),
    await busyRoom(host, { members: 10 }),
  ];
  const times = (await rates(large.choosing, small.choosing)).map((rate) => 1e6 / rate);
  return [row("A choice in a room of 10,000", "a room of 10", times, "µs", { atMost: 1.2 })];
}

async function restart({ host }) {
  const roomWith = async (decisions) => {
    const organiser = await createRoom(host, { config: { early_close: true } });
    for (let n = 0; n < decisions; n++) {
      await organiser.call("ask", LUNCH);
      await organiser.discuss("Soup again?");
      await organiser.choose("Soup");
    }
    await organiser.readRoom();
    return organiser;
  };
  const [old, young, warmUp] = [await roomWith(1000), await roomWith(1), await roomWith(6)];
  const firstRead = (organiser) => async () => {
    await host.restart();
    // The runtime compiles each function on its first use, whichever room that is in.
    await warmUp.readRoom();
    const lane = await open(host.port);
    return timed(() => lane.ask(rest(organiser, ""))).finally(lane.close);
  };
  const times = await inTurns([firstRead(old), firstRead(young)]);
  return [
    row("First read after a restart, 1,000 decisions", "1 decision", times, "ms", { atMost: 1.5 }),
  ];
}

/** CPU time on workerd's own thread, without that of V8's compiler in the background. */
async function coldDocuments({ host }) {
  const used = () => Number.parseInt(readFileSync(`/proc/${host.pid}/schedstat`, "utf8"), 10) / 1e6;
  const first = (path, options) => async () => {
    await host.restart();
    const before = used();
    await ok(send(host.url + path, options));
    return used() - before;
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

async function rowsWritten() {
  const host = await startMeteredHost();
  const { ballots } = await busyRoom(host, { mechanism: "ranked_choice" });
  const counted = await host.during(() =>
    inParallel(ballots.length, 1, (n) =>
      ok(sendAs(ballots[n].voter, "POST", "/choose", { body: ballots[n].body })),
    ),
  );
  await host.stop();
  assert.ok(counted.rowsWritten > 0);
  const ours = counted.rowsWritten / ballots.length;
  return [
    { work: "Rows written per choice", ours, unit: "rows", target: "2 or fewer", met: ours <= 2 },
  ];
}
