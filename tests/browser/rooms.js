// Rooms with small decisions whose counts can be followed by hand.

import { admit, createRoom } from "../support/seats.js";

export const OPTIONS = ["Postgres", "SQLite", "Redis"];
const [P, S, R] = OPTIONS;
const RANKINGS = [
  [P, S, R],
  [P, R, S],
  [S, P, R],
  [S, R],
  [R, S, P],
];

/** Five ballots for each mechanism. SQLite wins them all. */
export const BALLOTS = {
  simple_majority: [P, R, S, S, S],
  supermajority: [P, S, S, S, S],
  plurality: [P, R, S, S, S],
  approval: [[P, S], [P], [S], [S, R], [S]],
  ranked_choice: RANKINGS,
  ranked_pairwise: RANKINGS,
  score_vote: [{ [P]: 5, [S]: 3 }, { [P]: 4, [R]: 1 }, { [S]: 5 }, { [S]: 4.5 }, { [R]: 2 }],
  quadratic_vote: [{ [P]: 9 }, { [P]: 1, [S]: 4 }, { [S]: 9 }, { [S]: 2, [R]: 4 }, { [R]: 1 }],
};

/** A public room whose organiser does not vote. Resolves to `{organiser, members, url}`. */
export async function seatRoom(host, size, config = {}, more = {}) {
  const organiser = await createRoom(host, {
    display_name: "Planner",
    config: {
      type: "persistent",
      visibility: "public",
      early_close: true,
      creator_votes: false,
      choice_visibility: "live",
      ...config,
    },
    ...more,
  });
  const members = [];
  for (let n = 1; n <= size; n++) members.push(await admit(organiser, `Agent ${n}`));
  return { organiser, members, url: organiser.url };
}

/** Asks, then has the last member abstain if there is one to spare, and the others choose. */
export async function decide({ organiser, members }, ballots, ask = {}) {
  await organiser.ask("Which store for the queue?", { options: OPTIONS, ...ask });
  await members[ballots.length]?.abstain("I have not measured them.");
  for (const [place, ballot] of ballots.entries()) await members[place].choose(ballot);
}

/** A room that has sealed one decision, with five ballots and an abstention. */
export async function decidedRoom(host, mechanism, config = {}) {
  const room = await seatRoom(host, 6, { mechanism, quorum: 6, ...config });
  await decide(room, BALLOTS[mechanism]);
  return room;
}

/** Where a member takes part in a seat's room. */
export function pageOf(seat) {
  return seat.url.replace("/r/", "/room/");
}
