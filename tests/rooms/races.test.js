import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyOutcome } from "quorate";
import { inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover, settled } from "../support/http.js";
import { admit, claimsOf, createRoom, eventsOf, reopen } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

let host;
before(async () => {
  host = await startHost();
});
after(() => host.stop());

const atOnce = (count, work) => inParallel(count, count, work);
const codes = (responses) => responses.map(({ body }) => body.error?.code ?? "ok").sort();

test("of 200 choices around a deadline, the receipt holds exactly those that were accepted", async () => {
  const organiser = await createRoom(host);
  const voters = await inParallel(200, 16, () => admit(organiser));
  const { decision } = await organiser.call("ask", { ...LUNCH, voting_window: 3 });
  const deadline = Date.parse(decision.voting_ends_at);
  const responses = await atOnce(200, async (n) => {
    if (n > 0) await sleep(deadline + (n - 150) * 2 - Date.now());
    return settled(voters[n].choose(1 + (n % 2)));
  });
  assert.deepEqual([...new Set(codes(responses))], ["decision.not_open", "ok"]);

  const outcome = await organiser.outcome();
  const { votes } = claimsOf(outcome.decisions[0].receipt_jws).grp;
  const accepted = voters
    .filter((_, n) => responses[n].status === 200)
    .map((it) => `participant:${it.participant_id}`);
  assert.deepEqual(votes.map((vote) => vote.agent_id).sort(), accepted.sort());
  assert.ok(votes.every((vote) => Date.parse(vote.cast_at) < deadline));
  assert.equal(verifyOutcome(outcome, await discover(host)).ok, true);
});

test("simultaneous asks and joins fill the room's capacity and no more", async () => {
  const organiser = await createRoom(host, {
    config: { max_open_decisions: 3, max_participants: 4 },
  });
  const asks = await atOnce(20, () => settled(organiser.call("ask", LUNCH)));
  assert.deepEqual(codes(asks), [...Array(17).fill("decision.already_open"), "ok", "ok", "ok"]);
  const joins = await atOnce(20, () => settled(reopen(organiser).call("join_room")));
  assert.deepEqual(codes(joins), ["ok", "ok", "ok", ...Array(17).fill("room.at_capacity")]);
});

test("one invite redeemed twice at once makes one seat, with one working token", async () => {
  const organiser = await createRoom(host, { config: { visibility: "private" } });
  const { invite_token: invite } = await organiser.inviteToRoom("Guest");
  const guests = await atOnce(2, () => admit(organiser, { invite }));
  assert.equal(guests[0].participant_id, guests[1].participant_id);
  assert.deepEqual(codes(await atOnce(2, (n) => settled(guests[n].readRoom()))), [
    "ok",
    "participant.token_superseded",
  ]);
});

test("one idempotency key sent many times at once acts once, even across a password's hashing", async () => {
  const [key, password] = [{ idempotency_key: randomUUID() }, "correct horse battery"];
  const distinct = (values) => new Set(values).size;
  const rooms = await atOnce(8, () => createRoom(host, { password, ...key }));
  assert.equal(distinct(rooms.map((room) => room.token)), 1);
  const [organiser] = rooms;
  const joinKey = { idempotency_key: randomUUID() };
  assert.equal(
    distinct(
      (await atOnce(8, () => admit(organiser, { password, ...joinKey }))).map((it) => it.token),
    ),
    1,
  );
  assert.equal(
    distinct((await atOnce(8, () => organiser.discuss("Hello", key))).map((it) => it.id)),
    1,
  );
  const types = (await eventsOf(organiser)).map((event) => event.event_type);
  assert.deepEqual(types, ["participant.joined", "participant.joined", "discussion.posted"]);
});
