// Clients refuse a response over 2 MiB, however long the room has grown.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { verifyOutcome } from "quorate";
import { startHost } from "../support/host.js";
import { discover, ok, sendAs } from "../support/http.js";
import { connectMcp } from "../support/mcp.js";
import { createRoom, eventsOf } from "../support/seats.js";

const DECISIONS = 30;

let host;
let organiser;
before(async () => {
  host = await startHost({ env: { QUORATE_MAX_DISCUSSION_CHARS: "100000" } });
  organiser = await createRoom(host, { config: { early_close: true, choice_visibility: "never" } });
  for (let n = 1; n <= DECISIONS; n++) {
    await organiser.ask(`Draft ${n}?`, { options: ["no", `${n} "é"\n`.repeat(10_000)] });
    await organiser.discuss("word ".repeat(20_000));
    await organiser.choose(1, { rationale: "a hidden reason" });
  }
  await organiser.closeRoom();
});
after(() => host.stop());

async function bounded(path, limit = 2 * 2 ** 20) {
  const { status, text, body } = await sendAs(organiser, "GET", path);
  assert.equal(status, 200);
  assert.ok(Buffer.byteLength(text) <= limit, `${path} took ${text.length} bytes`);
  return body;
}

test("the view stays small, and the full read and events stay under the cap", async () => {
  assert.equal((await bounded("", 64_000)).decided_earlier, DECISIONS - 5);
  const { more, decisions } = await bounded("?include=full");
  assert.deepEqual(
    [Object.keys(more), decisions.at(-1).seq],
    [["decisions", "discussion"], DECISIONS],
  );
  assert.equal(decisions.length, DECISIONS, "older ones are there in outline");
  assert.equal((await bounded("/events?limit=1000", 64_000)).events.length, 4 * DECISIONS + 2);
});

test("deltas say how to go on, and together miss nothing", async () => {
  const pages = [await bounded("?since=0")];
  while (pages.at(-1).more.next)
    pages.push(await bounded(`?since=${pages.at(-1).current_through}`));
  assert.ok(pages.length > 2);
  const seqs = pages.flatMap((page) => page.new.map((entry) => entry.seq));
  assert.deepEqual(
    seqs,
    (await eventsOf(organiser)).map((event) => event.seq),
  );
});

for (const path of ["/outcome", "/decisions"]) {
  test(`${path} pages on request, and otherwise streams the whole chain`, async () => {
    const pages = [await bounded(`${path}?limit=4`)];
    while (pages.at(-1).next_after)
      pages.push(await bounded(`${path}?limit=4&after=${pages.at(-1).next_after}`));
    const whole = await ok(sendAs(organiser, "GET", path));
    assert.equal(whole.decisions.length, DECISIONS);
    assert.deepEqual(
      pages.flatMap((page) => page.decisions),
      whole.decisions,
    );
    assert.deepEqual(
      pages.map((page) => page.conclusion).filter(Boolean),
      [whole.conclusion].filter(Boolean),
    );
  });
}

test("MCP streams the same outcome", async () => {
  const mcp = await connectMcp(`${host.url}/mcp`);
  const outcome = await mcp.call("outcome", { slug: organiser.slug, token: organiser.token });
  await mcp.close();
  assert.deepEqual(outcome, { ok: true, ...(await organiser.outcome()) });
});

test("the export verifies as it is, holds the whole discussion, and keeps hidden choices hidden", async () => {
  const { text, body: record } = await sendAs(organiser, "GET", "/export");
  assert.equal(verifyOutcome(record, await discover(host)).ok, true);
  const said = record.timeline
    .filter((entry) => entry.type === "discussion")
    .map((entry) => entry.said.length);
  assert.deepEqual(said, Array(DECISIONS).fill(100_000));
  assert.deepEqual([record.agenda.length, record.participants.length], [DECISIONS, 1]);
  assert.ok(!text.includes("a hidden reason"));
  assert.ok(record.timeline.every((entry) => !("option" in entry)));
});

test("long drafts leave every open decision in the full read, and the outcome under the cap", async () => {
  const room = await createRoom(host, { config: { early_close: true, max_open_decisions: 2 } });
  for (const letter of "ab") await room.ask("Adopt?", { options: [letter.repeat(210_000), "no"] });
  const { decisions } = await room.readRoom({ include: "full" });
  assert.deepEqual(
    decisions.map((it) => it.options[0].length),
    [210_000, 210_000],
  );
  await room.cancelDecision("One at a time.", { decision: 2 });
  await room.choose(1);
  const { text } = await sendAs(room, "GET", "/outcome?limit=1&after=1");
  assert.ok(text.length < 2 * 2 ** 20);
  assert.equal(verifyOutcome(await room.outcome(), await discover(host)).ok, true);
});

test("an export lists open and sealed decisions by number, and no summary may contradict it", async () => {
  const room = await createRoom(host, { config: { early_close: true, max_open_decisions: 5 } });
  for (let n = 0; n < 5; n++) await room.ask("Adopt?", { options: ["yes", "no"] });
  for (const decision of [2, 5]) await room.choose("yes", { decision });
  const [record, keys] = [await room.exportRoom(), await discover(host)];
  assert.deepEqual(record.agenda, (await room.listDecisions()).decisions);
  assert.equal(verifyOutcome(record, keys).ok, true);
  assert.equal(verifyOutcome({ ...record, status: "canceled" }, keys).chain, "failed");

  for (const decision of [1, 3, 4]) await room.choose("yes", { decision });
  const outcome = await room.outcome();
  const claiming = (winner) => ({ ...outcome, resolution_payload: { winner } });
  assert.deepEqual(
    ["yes", "no"].map((it) => verifyOutcome(claiming(it), keys).chain),
    ["verified", "failed"],
  );
});
