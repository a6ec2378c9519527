// Reads, and the other transports.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { apiOf } from "../../support/http.js";
import { inTurns, open, prepare, rates, throughput } from "../load.js";
import { a2a, mcp, rest, toFloor } from "./requests.js";
import { livelyRoom } from "./rooms.js";
import { row } from "./row.js";

/** The rate of `reading`, while one more connection sends the next of `choices` every 10 ms. */
async function amid(choices, reading, afterChoice) {
  const lane = await open(reading.port);
  let isDone = false;
  const measured = throughput(reading).finally(() => (isDone = true));
  for (let n = 0; !isDone; n++) {
    await Promise.all([lane.ask(choices[n % choices.length]), sleep(10)]);
    afterChoice?.();
  }
  lane.close();
  return measured;
}

export async function reads({ host, floor }) {
  const { organiser, ballots, load, choosing } = await livelyRoom(host);
  const bare = (request) => ({ ...load(request), port: floor.port });
  const deltas = async () => {
    let since = (await organiser.readRoom()).current_through - 6;
    const reading = { port: host.port };
    const stayBehind = () => {
      since++;
      reading.requests = ballots.slice(0, 10).map(({ voter }) => rest(voter, `?since=${since}`));
    };
    stayBehind();
    return amid(choosing.requests, reading, stayBehind);
  };
  const [view, delta, least] = await inTurns([
    () =>
      amid(
        choosing.requests,
        load((it) => rest(it, "")),
      ),
    deltas,
    () =>
      amid(
        bare((it, body) => toFloor(floor, it, body)).requests,
        bare((it) => toFloor(floor, it)),
      ),
  ]);
  const target = { atLeast: 0.6 };
  return [
    row("Agent view reads, in a busy room of 100", "the floor", [view, least], "/s", target),
    row("Delta reads of five events, in the same", "the floor", [delta, least], "/s", target),
  ];
}

export async function transports({ host, issuer }) {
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

export async function overA2a({ host }) {
  const { load, choosing } = await livelyRoom(host);
  const message = (voter, body) => {
    const parts = [{ data: { operation: "choose", ...body } }];
    const message = {
      messageId: randomUUID(),
      role: "ROLE_USER",
      taskId: `${voter.slug}.2`,
      parts,
    };
    return a2a(voter, "SendMessage", { message, configuration: { returnImmediately: true } });
  };
  const keyed = (voter, body) => {
    const headers = { authorization: `Bearer ${voter.token}`, "idempotency-key": randomUUID() };
    return prepare(`${apiOf(voter)}/choose`, { body, headers });
  };
  // A request that came again would be answered from its first reply.
  const eachOnce = (request) => () => {
    const requests = Array.from({ length: 20 }, () => load(request).requests).flat();
    return throughput({ port: host.port, requests, once: true });
  };
  const repeating = (request) => () => throughput(load(request));
  const [read, task, receipt, ended, choice, keyedChoice, sent] = await inTurns([
    repeating((voter) => rest(voter, "/decisions/2")),
    repeating((voter) => a2a(voter, "GetTask", { id: `${voter.slug}.2` })),
    repeating((voter) => rest(voter, "/decisions/1/receipt")),
    repeating((voter) => a2a(voter, "GetTask", { id: `${voter.slug}.1` })),
    () => throughput(choosing),
    eachOnce(keyed),
    eachOnce(message),
  ]);
  const target = { atLeast: 0.7 };
  return [
    row("A2A `GetTask`", "REST's read of the decision", [task, read], "/s", target),
    row(
      "A2A `GetTask`, once it has ended",
      "REST's read of the receipt",
      [ended, receipt],
      "/s",
      target,
    ),
    row("Choices over A2A", "REST", [sent, choice], "/s", target),
    row("Choices over A2A", "REST with an idempotency key", [sent, keyedChoice], "/s"),
  ];
}
