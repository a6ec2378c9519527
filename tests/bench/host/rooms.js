// The rooms that the host is timed in.

import { inParallel } from "../../support/async.js";
import { election } from "../../support/elections.js";
import { admit, createRoom, reopen } from "../../support/seats.js";
import { sendAll } from "../load.js";
import { rest } from "./requests.js";

/** An early-close room where only some vote, so that each choice tests the lock and none seals. */
export async function busyRoom(host, { mechanism = "plurality", members = 100, issue }) {
  const voting = Math.ceil(members * 0.3);
  const { options, votes } = election({ mechanism, voters: voting * 3 + 1, options: 10 });
  const organiser = await createRoom(host, {
    question: "Which?",
    options,
    config: { mechanism, early_close: true },
  });
  const seats = await inParallel(members - 1, 16, async () => {
    const mandate = await issue?.();
    return Object.assign(await admit(organiser, { mandate }), {
      headers: { "x-mandate": mandate },
    });
  });
  const ballots = votes.map(({ choice }, n) => ({ voter: seats[n % voting], body: { choice } }));
  const load = (request) => ({
    port: host.port,
    requests: ballots.map(({ voter, body }) => request(voter, body)),
  });
  return {
    organiser,
    ballots,
    load,
    choosing: load((voter, body) => rest(voter, "/choose", body)),
  };
}

/** A hundred members, a result behind them, and a decision under way with discussion and choices. */
export async function livelyRoom(host, issue) {
  const room = await busyRoom(host, { issue });
  await room.organiser.cancelDecision("Asked too soon.");
  await room.organiser.ask("Which?", { options: election({ voters: 0, options: 10 }).options });
  for (const { voter, body } of room.ballots.slice(0, 30)) {
    await voter.readRoom();
    await voter.discuss("This one is cheaper, and we could start on it next week.");
    await voter.call("choose", body);
  }
  return room;
}

/**
 * A room in which `size` members have each ranked 20 options. `anyone()` draws one of them, and
 * `choice(member)` is a request to rank them anew.
 */
export async function votedRoom(host, size) {
  const mechanism = "ranked_choice";
  const { options, votes } = election({ mechanism, voters: 5000, options: 20 });
  const organiser = await createRoom(host, {
    question: "Which?",
    options,
    config: { mechanism, voting_window: 86_400 },
  });
  const joined = await sendAll(host.port, Array(size).fill(rest(reopen(organiser), "/join", {})));
  const { url } = organiser;
  const members = joined.map((it) => ({ url, token: JSON.parse(it).participant_token }));
  const draw = (list) => list[Math.floor(Math.random() * list.length)];
  const choice = (member) => rest(member, "/choose", { choice: draw(votes).choice });
  await sendAll(host.port, members.map(choice));
  return { anyone: () => draw(members), choice };
}
