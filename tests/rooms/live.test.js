// Long-polls and event streams.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { eventually, inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { apiOf, refused, settled } from "../support/http.js";
import { admit, createRoom, eventsOf } from "../support/seats.js";
import { openStream } from "../support/sse.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

let host;
let strict;
before(async () => {
  const env = { QUORATE_STREAM_SECONDS: "4", QUORATE_MAX_STREAMS: "200", QUORATE_MAX_WAITERS: "3" };
  [host, strict] = await Promise.all([startHost(), startHost({ env })]);
});
after(() => Promise.all([host.stop(), strict.stop()]));

test("one act wakes every parked poll, and lists each owed decision", async () => {
  const organiser = await createRoom(host, { config: { max_open_decisions: 2 } });
  const members = await inParallel(50, 8, () => admit(organiser));
  const polls = members.map((member) => member.nextAction({ wait: 50 }));
  await organiser.call("ask", LUNCH);
  assert.deepEqual(
    new Set((await Promise.all(polls)).map((woken) => woken.decision.seq)),
    new Set([1]),
  );
  await organiser.call("ask", LUNCH);
  const { decision, also_actionable: also } = await members[0].nextAction({
    for: "activity",
    since_seq: 0,
    wait: 0,
  });
  assert.deepEqual([decision.seq, also.map((it) => it.seq)], [1, [2]]);
});

test("a poll for completion is woken by the alarm", async () => {
  const organiser = await createRoom(host);
  await organiser.call("ask", { ...LUNCH, voting_window: 1 });
  const { decision } = await organiser.nextAction({ for: "completion", wait: 50 });
  assert.deepEqual([decision.status, decision.resolved_outcome], ["resolved", "no_pass"]);
});

test("a stream sends history, follows live, and resumes from each kind of cursor", async () => {
  const organiser = await createRoom(host, LUNCH);
  const stream = await openStream(organiser);
  await organiser.discuss("Line one\r\nline two");
  await organiser.choose("Soup");
  await stream.until("vote.cast");
  stream.close();
  const events = await eventsOf(organiser);
  assert.deepEqual(stream.events, events);
  assert.ok(stream.text.includes(`id: ${events[1].id}\nevent: decision.opened\ndata: {`));

  const cursors = [
    ["?since_seq=2"],
    [`?since_event_id=${events[1].id}`],
    ["?since_seq=0", { "last-event-id": events[1].id }],
  ];
  for (const cursor of cursors) {
    const resumed = await openStream(organiser, ...cursor);
    await resumed.until("vote.cast");
    resumed.close();
    assert.deepEqual(resumed.events, events.slice(2));
  }
});

test("streams that share their events each get all of them once, wherever they began", async () => {
  const organiser = await createRoom(host, LUNCH);
  const members = await inParallel(6, 1, () => admit(organiser));
  const streams = await Promise.all(members.slice(1).map((member) => openStream(member)));
  const [ahead, leaver] = [
    await openStream(organiser, "?since_seq=100"),
    await openStream(members[0]),
  ];
  await members[0].leaveRoom();
  // Together they pass what one batch holds.
  const burst = inParallel(200, 50, (n) => organiser.abstain(`${n} `.padEnd(500, "x")));
  streams.push(await openStream(organiser));
  await burst;
  await organiser.cancelDecision("Enough.");
  await Promise.all([ahead, ...streams].map((it) => it.until("decision.completed")));
  await leaver.ended;
  const events = await eventsOf(organiser);
  for (const stream of streams) assert.deepEqual(stream.events, events);
  assert.deepEqual(ahead.events, events.slice(100));
  assert.doesNotMatch(leaver.text, /choice.abstained/);
  for (const stream of [ahead, ...streams]) stream.close();
});

test("a quiet stream sends comments as heartbeats", async () => {
  const stream = await openStream(await createRoom(host), "?since_seq=1");
  await eventually(() => stream.text.match(/^:/gm)?.length > 1);
  stream.close();
  assert.doesNotMatch(stream.text, /data:|\r/);
});

test("a hidden choice is in no stream, and access ends with the credential", async () => {
  const organiser = await createRoom(host, {
    ...LUNCH,
    config: { choice_visibility: "after_decided" },
  });
  const { invite_token: invite } = await organiser.inviteToRoom("Guest");
  const guest = await admit(organiser, { invite });
  const stream = await openStream(guest);
  const poll = settled(guest.nextAction({ for: "completion", wait: 50 }));
  await organiser.choose("Salad");
  assert.equal((await stream.until("vote.cast")).data.choice_redacted, true);
  await admit(organiser, { invite });
  await stream.ended;
  assert.equal(stream.events.at(-1).event_type, "vote.cast");
  assert.doesNotMatch(stream.text, /Salad/);
  await refused(poll, 401, "participant.token_superseded");
});

test("streams end by themselves, and dropped ones give their places back", async () => {
  const organiser = await createRoom(strict);
  await (await openStream(organiser)).ended;

  const isRefused = async (streams) => {
    const response = await fetch(`${apiOf(organiser)}/events/stream`, {
      headers: { authorization: `Bearer ${organiser.token}` },
    });
    streams.push(response);
    return response.status === 429;
  };
  const first = [];
  await eventually(async () => (await inParallel(201, 50, () => isRefused(first))).includes(true));
  await Promise.all(first.map((response) => response.body.cancel()));
  await eventually(async () => {
    const second = [];
    const refusals = await inParallel(200, 50, () => isRefused(second));
    await Promise.all(second.map((response) => response.text()));
    return !refusals.includes(true);
  });
});

test("long-polls past the limit are refused, and the rest go on waiting", async () => {
  const organiser = await createRoom(strict);
  const polls = [1, 2, 3, 4].map(() => settled(organiser.nextAction({ wait: 50 })));
  const refusal = await Promise.race(polls);
  await refused(refusal, 429, "rate_limit.exceeded", /3 long-polls/);
  assert.ok(refusal.body.error.retry_after > 0);
  await organiser.call("ask", LUNCH);
  assert.deepEqual((await Promise.all(polls)).map((it) => it.status).sort(), [200, 200, 200, 429]);
});
