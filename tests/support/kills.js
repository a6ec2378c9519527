// Kills the real runtime under concurrent writes, and then checks that nothing was lost or doubled.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyOutcome } from "quorate";
import { eventually, inParallel } from "./async.js";
import { startHost } from "./host.js";
import { discover, settled } from "./http.js";
import { startServer } from "./loopback.js";
import { admit, claimsOf, createRoom } from "./seats.js";

const ROOMS = 3;
const MEMBERS = 4;

/** Resolves to the counts of what was checked. */
export async function surviveKills(kills, seed = 1) {
  const receiver = await startServer();
  const host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
  const rooms = await inParallel(ROOMS, ROOMS, () => makeRoom(host, receiver));
  const run = { isOver: false, retries: 0 };
  const writers = Promise.all(
    rooms.flatMap((room) => room.members.map((member) => keepActing(room, member, run))),
  );

  let state = seed;
  for (let n = 0; n < kills; n++) {
    const acknowledged = () => rooms.reduce((sum, room) => sum + room.acknowledged.length, 0);
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    const wanted = acknowledged() + 20 + (state >>> 24);
    await Promise.race([writers, eventually(() => acknowledged() >= wanted)]);
    await host.kill();
    await host.restart();
  }
  run.isOver = true;
  await writers;

  // One last kill, after which only the alarms can seal what is open and send what is pending.
  for (const { organiser } of rooms) await settled(organiser.call("ask", ask("Last?")));
  await host.kill();
  await host.restart();
  const totals = { kills: kills + 1, retries: run.retries, acts: 0, decisions: 0, deliveries: 0 };
  for (const room of rooms) {
    const delivered = () => receiver.at(`/${room.organiser.slug}`).map((it) => JSON.parse(it.body));
    const count = (type) =>
      new Set(
        delivered()
          .filter((it) => it.event_type === type)
          .map((it) => it.seq),
      ).size;
    await eventually(
      () =>
        count("decision.completed") >=
          room.acknowledged.filter((it) => it.operation === "ask").length &&
        count("decision.completed") === count("decision.opened"),
    );
    totals.decisions += await checkRoom(room, delivered, await discover(host));
    totals.acts += room.acknowledged.length;
    totals.deliveries += delivered().length;
  }
  await host.stop().finally(receiver.stop);
  return totals;
}

const ask = (question) => ({ question, options: ["a", "b"], voting_window: 1 });

async function makeRoom(host, receiver) {
  const caps = {
    max_deliberation_messages_per_participant: 500,
    max_total_deliberation_messages: 5000,
  };
  const organiser = await createRoom(host, { config: { max_open_decisions: 2, ...caps } });
  const members = await inParallel(MEMBERS, 1, () => admit(organiser));
  await organiser.registerWebhook(`${receiver.url}/${organiser.slug}`);
  return { organiser, members, acknowledged: [], setUpEvents: MEMBERS + 1 };
}

/** Each act carries a unique mark, and is repeated under its key until the host answers. */
async function keepActing(room, member, run) {
  for (let n = 0; !run.isOver; n++) {
    const mark = `${member.participant_id} ${n}`;
    const [operation, body] = [
      ["ask", ask(mark)],
      ["choose", { choice: n % 2 ? "a" : "b", rationale: mark }],
      ["discuss", { body: mark }],
    ][n % 3];
    let response;
    while (!response) {
      response = await settled(member.call(operation, { ...body, idempotency_key: mark })).catch(
        async () => {
          run.retries++;
          await sleep(50);
        },
      );
    }
    assert.ok(response.status < 500, JSON.stringify(response));
    if (response.status === 200)
      room.acknowledged.push({ mark, operation, body, member, reply: response.body });
  }
}

async function checkRoom({ organiser, acknowledged, setUpEvents }, delivered, keys) {
  await eventually(async () => (await organiser.readRoom()).decision === null);
  const record = await organiser.exportRoom();
  const seqs = record.timeline.map((entry) => entry.seq);
  assert.deepEqual(
    seqs,
    seqs.map((_, n) => n + 1),
    "events have no gap",
  );

  const marks = record.timeline.map(
    (it) => it.said ?? it.rationale ?? (it.type === "decision_opened" && it.question),
  );
  assert.deepEqual(
    marks.filter((it) => it && it !== "Last?").sort(),
    acknowledged.map((it) => it.mark).sort(),
  );

  assert.equal(record.decisions.length, record.agenda.length, "every decision has its receipt");
  assert.equal(verifyOutcome(record, keys).ok, true);
  const lastChoices = acknowledged
    .filter((it) => it.operation === "choose")
    .map((it) => [`${it.reply.decision} participant:${it.member.participant_id}`, it.body.choice]);
  const signed = record.decisions.flatMap(({ seq, receipt_jws }) =>
    claimsOf(receipt_jws).grp.votes.map((vote) => [`${seq} ${vote.agent_id}`, vote.choice]),
  );
  assert.deepEqual(new Map(signed), new Map(lastChoices));

  await eventually(() => delivered().at(-1).seq === seqs.length);
  assert.deepEqual(
    [...new Set(delivered().map((event) => event.seq))],
    seqs.slice(setUpEvents),
    "at least once, in order",
  );
  return record.decisions.length;
}
