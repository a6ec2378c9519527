// Durable choices.

import assert from "node:assert/strict";
import { createKey, signResponse } from "quorate";
import { inParallel } from "../../support/async.js";
import { election, MECHANISMS } from "../../support/elections.js";
import { ok, send, sendAs } from "../../support/http.js";
import { startMeteredHost } from "../../support/metered/start.js";
import { admit, createRoom } from "../../support/seats.js";
import { inTurns, rates, throughput, timed } from "../load.js";
import { rest, toFloor } from "./requests.js";
import { busyRoom } from "./rooms.js";
import { row } from "./row.js";

async function besideFloor({ host, floor }, mechanism, connections) {
  const { ballots, choosing } = await busyRoom(host, { mechanism });
  const requests = ballots.map(({ voter, body }) => toFloor(floor, voter, body));
  return rates({ ...choosing, connections }, { port: floor.port, requests, connections });
}

export async function choices(servers) {
  const found = [];
  for (const mechanism of MECHANISMS) {
    const measured = await besideFloor(servers, mechanism, 32);
    found.push(
      row(`Durable choices, ${mechanism}`, "the floor", measured, "/s", { atLeast: 0.85 }),
    );
  }
  return found;
}

/** One caller at a time, who gains nothing from sharing a commit. */
export async function alone(servers) {
  const measured = await besideFloor(servers, "plurality", 1);
  return [row("Durable choices, one connection", "the floor", measured, "/s", { atLeast: 0.8 })];
}

/** Choices in a room with these rules, by members who have keys if the rules ask for them. */
async function ruled(host, mechanism, rules) {
  const { options, votes } = election({ mechanism, voters: 9000, options: 10 });
  const organiser = await createRoom(host, { config: { rules } });
  const keys = Array.from({ length: 100 }, () => rules.signed && createKey());
  const seats = await inParallel(100, 16, (n) => admit(organiser, keys[n] ? { key: keys[n] } : {}));
  await organiser.ask("Which?", { options });
  const read = await organiser.readDecision(1);
  const decision = { ...read, ...read.decision };
  let sent = 0;
  const next = () => {
    const [n, { choice }, counter] = [sent % 100, votes[sent % votes.length], ++sent];
    const body = keys[n] ? signResponse({ key: keys[n], decision, choice, counter }) : { choice };
    return rest(seats[n], "/choose", body);
  };
  // Each is sent once, since a signature's counter must grow.
  return () =>
    throughput({ port: host.port, requests: Array.from({ length: 1500 }, next), once: true });
}

export async function anonymous({ host }) {
  const rules = { mechanism: "stv", seats: 3, choice_visibility: "anonymous" };
  const { choosing } = await busyRoom(host, { mechanism: "ranked_choice" });
  const measured = await inTurns([
    await ruled(host, "ranked_choice", rules),
    () => throughput(choosing),
  ]);
  return [row("Anonymous STV choices", "choices without rules", measured, "/s")];
}

/** The bare verification is the runtime's native one, with its key already imported. */
export async function signed({ host, floor }) {
  const [withKeys, without, milliseconds] = await inTurns([
    await ruled(host, "plurality", { signed: true }),
    await ruled(host, "plurality", {}),
    () => timed(() => ok(send(`${floor.url}/verify/1000`))),
  ]);
  const least = 1 / (1 / without + milliseconds / 1e6);
  const against = `unsigned, plus a bare verification of ${Math.round(milliseconds)} µs`;
  return [row("Signed choices", against, [withKeys, least], "/s", { atLeast: 0.85 })];
}

/** Over a whole decision, so that whatever is written now and then is counted too. */
export async function rowsWritten() {
  const host = await startMeteredHost();
  const { options, votes } = election({ mechanism: "ranked_choice", voters: 1000, options: 10 });
  const config = { mechanism: "ranked_choice", early_close: true, quorum: votes.length };
  const organiser = await createRoom(host, {
    question: "Which?",
    options,
    config: { ...config, creator_votes: false },
  });
  const seats = await inParallel(votes.length, 16, () => admit(organiser));
  const counted = await host.during(() =>
    inParallel(votes.length, 1, (n) =>
      ok(sendAs(seats[n], "POST", "/choose", { body: { choice: votes[n].choice } })),
    ),
  );
  assert.equal((await organiser.readRoom()).status, "resolved");
  await host.stop();
  const ours = counted.rowsWritten / votes.length;
  const work = "Rows written for each of 1,000 choices, their seal included";
  return [{ work, ours, unit: "rows", target: "1, amortised", met: ours > 0 && ours < 1.1 }];
}
