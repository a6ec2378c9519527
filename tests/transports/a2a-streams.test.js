// A2A: following a task, by a stream or a blocking send.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ClientFactory } from "@a2a-js/sdk/client";
import {
  act,
  as,
  COMPLETED,
  client,
  EARLY,
  host,
  INPUT_REQUIRED,
  LUNCH,
  next,
  request,
  useA2a,
  WORKING,
} from "../support/a2a.js";
import { inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { admit, createRoom } from "../support/seats.js";

useA2a();

test("a stream tells its caller when a choice is owed, and keeps hidden choices hidden", async () => {
  const config = { type: "persistent", choice_visibility: "never", early_close: true };
  const chair = await createRoom(host, { config });
  const planner = await admit(chair, "Planner");
  const ask = act("ask", { ...LUNCH, proposal_window: 600 });
  const feed = client.sendMessageStream(request([ask], { contextId: chair.slug }), as(chair.token));
  assert.equal((await next(feed, (task) => task.id)).status.state, WORKING);
  await chair.startChoosing();
  await next(feed, (update) => update.status.state === INPUT_REQUIRED);
  await planner.choose("Salad");
  const { metadata } = await next(feed, (update) => update.metadata["grp:event"]);
  assert.equal(metadata["grp:event"].data.choice_redacted, true);
  await planner.leaveRoom();
  await chair.choose("Soup");
  await next(feed, (update) => update.status?.state === COMPLETED);
});

test("a stream ends with its caller's access, and before its subrequests run out", async () => {
  const chair = await createRoom(host, LUNCH);
  const [planner, guest] = [await admit(chair, "Planner"), await admit(chair, "Guest")];
  const [gone, busy] = [planner, guest].map((it) =>
    client.resubscribeTask({ id: it.slug }, as(it.token)),
  );
  await Promise.all([gone.next(), busy.next()]);
  await planner.leaveRoom();
  await chair.discuss("Now that Planner has left");
  await assert.rejects(
    next(gone, (update) => update.metadata["grp:event"]),
    /ended before|not a seat/,
  );

  await next(busy, (update) => update.metadata["grp:event"]);
  let votes = 0;
  do await chair.choose(LUNCH.options[votes++ % 2]);
  while (!(await busy.next()).done);
  assert.ok(votes > 35 && votes < 50, `${votes} votes`);
});

test("a blocking send outlasts the room's streams, and never returns a working task", async (t) => {
  const own = await startHost({ env: { QUORATE_STREAM_SECONDS: "1" } });
  t.after(() => own.stop());
  const ownClient = await new ClientFactory().createFromUrl(own.url);
  const block = async (config) => {
    const chair = await createRoom(own, { ...LUNCH, config });
    const planner = await admit(chair, "Planner");
    const message = request([act("choose", { choice: 1 })], { contextId: chair.slug, wait: true });
    return { planner, reply: ownClient.sendMessage(message, as(chair.token)) };
  };
  const patient = await block(EARLY.config);
  await sleep(2500);
  await patient.planner.choose("Soup");
  assert.equal((await patient.reply).status.state, COMPLETED);

  // Each proposal makes the request read its task again, until it has no subrequests left.
  const busy = await block({});
  let isWaiting = true;
  const refusal = assert.rejects(busy.reply, /has acted, but its task is still working/);
  refusal.finally(() => (isWaiting = false)).catch(() => {});
  for (let n = 0; isWaiting; n++) {
    await busy.planner.propose(`Dish ${n}`);
    await sleep(30);
  }
  await refusal;
});

test("a stream says when a leaver completes an agreement's offer", async () => {
  const chair = await createRoom(host);
  const [planner, guest] = [await admit(chair, "Planner"), await admit(chair, "Guest")];
  await chair.call("ask", { ...LUNCH, agreement: true });
  await chair.choose("Soup");
  const feed = client.resubscribeTask({ id: chair.slug }, as(planner.token));
  assert.equal((await next(feed, (task) => task.id)).status.state, WORKING);
  await guest.leaveRoom();
  await next(feed, (update) => update.status.state === INPUT_REQUIRED);
  await feed.return();
});

test("a stream has every event before its receipt, however fast they come", async () => {
  for (let round = 0; round < 4; round++) {
    const chair = await createRoom(host, { ...LUNCH, config: { early_close: true, quorum: 15 } });
    const voters = await inParallel(15, 1, () => admit(chair));
    const feed = client.resubscribeTask({ id: chair.slug }, as(chair.token));
    await feed.next();
    await Promise.all(voters.map((voter) => voter.choose("Soup")));
    const seen = [];
    for await (const { payload } of feed) {
      seen.push(
        payload.value.artifact ? "receipt" : payload.value.metadata["grp:event"]?.event_type,
      );
    }
    const expected = [...Array(15).fill("vote.cast"), "decision.completed", "receipt"];
    assert.deepEqual(seen.filter(Boolean), expected);
  }
});
