// A room's socket, from a program.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { admit, createRoom } from "../support/seats.js";
import { watch } from "../support/socket.js";

const host = await startHost({ env: { QUORATE_MAX_SOCKETS: "3" } });
after(() => host.stop());

test("a socket says what changed, shows each viewer only their own hidden ballot, and ends with the seat", async () => {
  const organiser = await createRoom(host, { config: { choice_visibility: "after_decided" } });
  const voter = await admit(organiser, "Voter");
  await organiser.ask("Lunch?", { options: ["Soup", "Salad"] });
  const [own, other] = await Promise.all([voter, organiser].map((it) => watch(host.url, it)));
  await voter.choose("Salad", { rationale: "It is hot." });
  for (const { messages } of [own, other]) {
    await eventually(() => messages.length === 2);
    assert.equal(messages[1].after, messages[0].through);
    assert.equal(messages[1].counts.turnout[0].responded, 1);
  }
  assert.doesNotMatch(JSON.stringify(other.messages), /It is hot|"options":\[2\]/);

  const closing = once(own.socket, "close");
  await voter.leaveRoom();
  await closing;
  await organiser.discuss("They have gone.");
  await eventually(() => JSON.stringify(other.messages).includes("They have gone."));
  assert.doesNotMatch(JSON.stringify(own.messages), /They have gone/);
  other.socket.close();
});

test("a room takes a stated number of sockets, and one that closes makes way", async () => {
  const organiser = await createRoom(host);
  const open = [];
  for (let n = 0; n < 3; n++) open.push(await watch(host.url, organiser));
  assert.equal((await watch(host.url, organiser)).status, 429);
  open[0].socket.close();
  await eventually(async () => (await watch(host.url, organiser)).socket);
});
