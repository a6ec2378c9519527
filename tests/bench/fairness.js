// Whether one room can hold up the rest.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { openSocket } from "../support/admin.js";
import { startHost } from "../support/host.js";
import { apiOf } from "../support/http.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import { a2a, LUNCH, mcp, rest } from "./host/requests.js";
import { row } from "./host/row.js";
import { inTurns, open, openMany, prepare, sendAll, timed } from "./load.js";

const PASSWORD = "correct horse battery";

export async function* rows({ wanted }) {
  for (const part of [wakingVoters, neighbours]) {
    if (!wanted(part.name)) continue;
    const host = await startHost();
    yield* await part(host);
    await host.stop();
  }
}

/** A room with `size` members besides its organiser, who all choose on `vote()`. */
async function votedRoom(host, size, config = {}) {
  const organiser = await createRoom(host, { ...LUNCH, config });
  const joined = await sendAll(host.port, Array(size).fill(rest(reopen(organiser), "/join", {})));
  const members = joined.map((it) =>
    reopen(organiser, { token: JSON.parse(it).participant_token }),
  );
  const choices = members.map((member) => rest(member, "/choose", { choice: "Soup" }));
  return { organiser, members, vote: () => sendAll(host.port, choices) };
}

/** A member who read the room before voting has a cursor from before everyone's ballots. */
async function wakingVoters(host) {
  const { organiser, members } = await votedRoom(host, 4000);
  const cursor = async () => (await organiser.readRoom()).current_through;
  const wake = (isFresh) => async () => {
    const before = await cursor();
    const ballots = members.map((it) => rest(it, "/choose", { choice: isFresh ? 2 : 1 }));
    await sendAll(host.port, ballots);
    const path = `/next-action?for=activity&wait=50&since_seq=${isFresh ? await cursor() : before}`;
    const lanes = [];
    // In groups, since the listening socket's backlog is short.
    while (lanes.length < members.length) lanes.push(...(await openMany(host.port, 500)));
    const woken = Promise.all(members.map((member, n) => lanes[n].ask(rest(member, path))));
    await cursor();
    await sleep(1000);
    const time = await timed(() => Promise.all([organiser.discuss("Hi"), woken]));
    assert.ok((await woken).every((reply) => reply.includes("discussion")));
    for (const lane of lanes) lane.close();
    return time;
  };
  const times = await inTurns([wake(false), wake(true)], { rounds: 3, warmUps: 0 });
  return [row("Waking 4,000 members who have voted", "fresh cursors", times, "ms", { atMost: 2 })];
}

/** The organiser of a room of 10,000 whose first receipt has pages, and one voter's id. */
async function pagedRoom(host) {
  const config = { early_close: true, settle_window: 0 };
  const { organiser, members } = await votedRoom(host, 10_000, config);
  const reason = "No. ".repeat(125);
  await sendAll(
    host.port,
    members.map((member) => rest(member, "/abstain", { reason })),
  );
  await organiser.choose("Soup");
  const voter = `participant:${(await members.at(-1).readSeat()).id}`;
  assert.ok((await organiser.call("read_receipt_proof", { decision: 1, voter })).proof);
  return { organiser, voter };
}

/** Every kind of request that can be repeated, by name. Refusals count: they cost the host too. */
async function kindsOfRequest(host, { organiser, members: [member] }, paged, locked) {
  const own = (method, path, body) =>
    prepare(apiOf(organiser) + path, {
      method,
      body,
      headers: { authorization: `Bearer ${organiser.token}` },
    });
  const withPassword = (password) =>
    rest({ url: locked.url, headers: { "x-room-password": password } }, "");
  const named = (paths) => Object.fromEntries(paths.map((it) => [`\`${it}\``, [own("GET", it)]]));
  const receipt = (path) => [rest(paged.organiser, `/decisions/1/receipt${path}`)];
  const { invite_token } = await organiser.call("invite_to_room", {
    label: "Ana",
    expected: false,
  });
  const reads = {
    ...named([
      "?include=full",
      "?since=0",
      "/next-action?wait=0",
      "/next-action?wait=0&for=activity&since_seq=0",
      "/next-action?wait=0&for=completion&since_seq=0",
      "/outcome",
      "/decisions",
      "/decisions/1",
      "/decisions/1/receipt",
      "/decisions/2/responses",
      "/overview",
      "/seat",
      "/members",
      "/events?since_seq=0&limit=10000",
      "/webhooks",
      "/export",
    ]),
    "a receipt with pages": receipt(""),
    "a receipt's pages": [0, 1, 2].flatMap((page) => receipt(`/pages?page=${page}`)),
    "a receipt's proof": receipt(`/proof?voter=${paged.voter}`),
    "`/invitation`": [rest({ url: organiser.url, token: invite_token }, "/invitation")],
    "the room's page": [prepare(`${host.url}/r/${organiser.slug}`)],
    "MCP's full read": [mcp(member, "read_room", { include: "full" })],
    "MCP's `wait`": [mcp(member, "wait", { since: 0, wait: 0 })],
    "MCP's result in brief": [mcp(member, "outcome", { decision: 1 })],
    "A2A's `GetTask`": [a2a(member, "GetTask", { id: member.slug })],
    "A2A's `ListTasks`": [a2a(member, "ListTasks", { contextId: member.slug })],
  };
  const lists = named(["/messages", "/invites", "/mail"]);
  // A read that was refused would seem cheap.
  await sendAll(host.port, Object.values({ ...reads, ...lists }).flat());
  return {
    ...reads,
    "an event stream from the start": `${apiOf(organiser)}/events/stream?since_seq=0`,
    sockets: async () => {
      const socket = await openSocket(member);
      socket.close();
      await socket.closed;
    },
    "the right password": [withPassword(PASSWORD)],
    "wrong passwords": [withPassword("not the password")],
    responses: [own("POST", "/choose", { choice: 1 }), own("POST", "/abstain", { reason: "No." })],
    messages: [own("POST", "/discuss", { body: "Soup again?" })],
    proposals: [own("POST", "/options", { option: "Bread" })],
    settings: [1, 2].map((quorum) => own("PATCH", "/settings", { settings: { quorum } })),
    roles: ["observer", "participant"].map((role) => own("PATCH", "/members/Guest", { role })),
    invites: [own("POST", "/invites", { label: "Late", expected: false })],
    "`/invitations`": [own("POST", "/invitations", { members: [{ name: "Ben" }] })],
    // By now there is something to list.
    ...lists,
    joins: [rest(reopen(organiser), "/join", {})],
    "asking and canceling": [own("POST", "/ask", LUNCH), own("POST", "/cancel", { reason: "No." })],
  };
}

/**
 * Repeats a kind of request on one connection until `signal` fires. A URL is streamed instead, and a
 * function makes its own connections.
 */
async function repeat(host, kind, signal) {
  if (typeof kind === "function") {
    while (!signal.aborted) await kind();
    return;
  }
  if (typeof kind === "string") {
    const follow = async () => (await fetch(kind, { signal })).body.pipeTo(new WritableStream());
    return follow().catch((error) => assert.equal(error.name, "AbortError"));
  }
  const lane = await open(host.port, { mayBeRefused: true });
  for (let n = 0; !signal.aborted; n++) await lane.ask(kind[n % kind.length]);
  lane.close();
}

async function neighbours(host) {
  const large = await votedRoom(host, 10_000, { visibility: "public" });
  await large.vote();
  await large.organiser.cancelDecision("Again.");
  await large.organiser.call("ask", LUNCH);
  await large.vote();
  await admit(large.organiser, "Guest");
  const locked = await createRoom(host, { ...LUNCH, password: PASSWORD });
  const kinds = await kindsOfRequest(host, large, await pagedRoom(host), locked);
  const quiet = await createRoom(host, LUNCH);
  const choices = LUNCH.options.map((choice) => rest(quiet, "/choose", { choice }));

  // The mean, because a median would hide a stall that comes now and then.
  const choiceBeside = async (kind) => {
    const [lane, stop, times] = [await open(host.port), new AbortController(), []];
    await lane.ask(choices[1]);
    const load = Promise.all(Array.from({ length: 8 }, () => repeat(host, kind, stop.signal)));
    for (const end = performance.now() + 700; performance.now() < end; ) {
      await sleep(5);
      times.push(await timed(() => lane.ask(choices[times.length % 2])));
    }
    stop.abort();
    lane.close();
    await load;
    return times.reduce((sum, time) => sum + time) / times.length;
  };
  const [usual] = await inTurns([() => choiceBeside([rest(large.members[0], "")])], { rounds: 3 });
  console.error(`  beside ordinary reads: ${usual.toFixed(1)} ms`);
  let worst = { time: 0 };
  for (const [name, kind] of Object.entries(kinds)) {
    const time = await choiceBeside(kind);
    console.error(`  beside ${name}: ${time.toFixed(1)} ms`);
    if (time > worst.time) worst = { name, time };
  }
  const work = `A quiet room's choice, beside 8 connections to a room of 10,000 (worst: ${worst.name})`;
  return [row(work, "ordinary reads", [worst.time, usual], "ms", { atMost: 5 })];
}
