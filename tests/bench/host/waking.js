// Telling many of one change.

import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { inParallel } from "../../support/async.js";
import { apiOf } from "../../support/http.js";
import { admit, createRoom } from "../../support/seats.js";
import { cpuTime, inTurns, open, openMany, prepare, sendAll, timed } from "../load.js";
import { LUNCH, rest, toFloor } from "./requests.js";
import { row } from "./row.js";

const WATCHERS = 500;
const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
  "sec-websocket-protocol": "quorate.v1",
};

/** Resolves once a server has stopped working, and so has taken in all that it was sent. */
async function idle(server) {
  let before;
  do {
    before = cpuTime(server);
    await sleep(250);
  } while (cpuTime(server) - before > 1);
}

export async function waking({ host, floor }) {
  const wake = async (server, polls, act) => {
    const [actor, ...lanes] = await openMany(server.port, polls.length + 1);
    const woken = Promise.all(lanes.map((lane, n) => lane.ask(polls[n])));
    await idle(server);
    const time = await timed(() => Promise.all([actor.ask(act), woken]));
    for (const lane of [actor, ...lanes]) lane.close();
    return time;
  };
  const organiser = await createRoom(host);
  const members = await inParallel(1000, 16, () => admit(organiser));
  const polls = members.map((member) => rest(member, "/next-action?wait=50"));
  const choices = members.map((member) => rest(member, "/choose", { choice: "Soup" }));
  const ours = (responses) => async () => {
    const time = await wake(host, polls, rest(organiser, "/ask", LUNCH));
    await sendAll(host.port, responses);
    await organiser.cancelDecision("Again.");
    return time;
  };
  const bare = () =>
    wake(
      floor,
      polls.map(() => prepare(`${floor.url}/room/wait`)),
      toFloor(floor, organiser, LUNCH),
    );
  // The two take turns, so the one that leaves its question unanswered follows an answered one.
  const [afterMissing, afterVoting, least] = await inTurns([ours(choices), ours([]), bare]);
  return [
    row("Waking 1,000 long-polls", "the floor", [afterVoting, least], "ms", { atMost: 1.25 }),
    // Each seat then stores that it has been shown the new question.
    row("The same, when all missed the last question", "the floor", [afterMissing, least], "ms"),
  ];
}

/** Opens a socket or a stream. `told()` resolves when it next brings more than a heartbeat. */
async function follow(port, request) {
  const socket = connect({ port, host: "127.0.0.1" }).setEncoding("latin1");
  socket.write(request);
  await once(socket, "data");
  let listener;
  socket.on("data", (chunk) => listener?.(chunk));
  const told = () => new Promise((resolve) => (listener = (it) => it.includes("{") && resolve()));
  return { told, close: () => socket.destroy() };
}

/** The CPU time of one choice, until each of the followers that `requests` open has had it. */
async function choosingBefore(server, requests, choose, toClose) {
  const followers = await inParallel(requests.length, 16, (n) => follow(server.port, requests[n]));
  toClose.push(...followers);
  let round = 0;
  return async () => {
    const [lane, choice] = [await open(server.port), LUNCH.options[round++ % 2]];
    // Changes that come close together share a message, so these are kept well apart.
    await sleep(60);
    const before = cpuTime(server);
    await Promise.all([lane.ask(choose({ choice })), ...followers.map((it) => it.told())]);
    await sleep(5);
    lane.close();
    return cpuTime(server) - before;
  };
}

export async function watchers({ host, floor }) {
  const toClose = [];
  const ours = async (path, headers) => {
    const organiser = await createRoom(host, LUNCH);
    const members = await inParallel(WATCHERS, 16, () => admit(organiser));
    const since = `?since_seq=${(await organiser.readRoom()).current_through}`;
    const requests = members.map((it) =>
      prepare(apiOf(it) + path + (headers ? "" : since), {
        headers: { ...headers, authorization: `Bearer ${it.token}` },
      }),
    );
    return choosingBefore(
      host,
      path ? requests : [],
      (body) => rest(organiser, "/choose", body),
      toClose,
    );
  };
  const bare = (kind, headers) => {
    const requests = Array(WATCHERS).fill(prepare(`${floor.url}/${kind}/${kind}`, { headers }));
    return choosingBefore(floor, requests, (body) => toFloor(floor, {}, body, kind), toClose);
  };
  const [none, sockets, bareSockets, streams, bareStreams] = await inTurns(
    [
      await ours(""),
      await ours("/socket", UPGRADE),
      await bare("socket", UPGRADE),
      await ours("/events/stream"),
      await bare("stream"),
    ],
    { rounds: 25, warmUps: 5 },
  );
  for (const follower of toClose) follower.close();
  return Object.entries({
    sockets: [sockets, bareSockets],
    "event streams": [streams, bareStreams],
  }).flatMap(([kind, [time, least]]) => {
    const work = `CPU of a choice with ${WATCHERS} ${kind}`;
    return [
      row(work, "a floor that only fans out", [time, least], "ms", { atMost: 1.25 }),
      row(work, "no watchers", [time, none], "ms"),
    ];
  });
}
