// Decisions whose receipts have pages. Long options take a few voters past 4 MiB of ballots.

import { createKey } from "quorate";
import { inParallel } from "./async.js";
import { admit, createRoom } from "./seats.js";

export const QUESTION = "Which text?";
export const OPTIONS = ["First", "Second", "Third"].map((it) => `${it} ${"é".repeat(50_000)}`);

/**
 * Asks a room of 16, of whom all but `members[0]` respond: one abstains, and the second option wins.
 * `ballot` gives a member's response from their number. Each 120 of a `crowd` abstain, and fill a page.
 */
export async function askLargeRoom(
  host,
  { rules, config, ballot, hasKeys = false, closesIn, crowd = 0 } = {},
) {
  const organiser = await createRoom(host, {
    config: { type: "persistent", creator_votes: false, early_close: true, rules, ...config },
  });
  const members = [];
  for (let n = 0; n < 16; n++) {
    const key = hasKeys ? createKey() : undefined;
    members.push(await admit(organiser, { display_name: `Voter ${n}`, key }));
  }
  const closes_at = closesIn && new Date(Date.now() + closesIn).toISOString();
  await organiser.ask(QUESTION, { options: OPTIONS, rules: closes_at && { closes_at } });
  await inParallel(crowd, 16, async () => {
    await (await admit(organiser, "Onlooker")).abstain("😀".repeat(500), { decision: 1 });
  });
  await members[1].abstain("Too long to read", { decision: 1 });
  for (let n = 2; n < members.length; n++) {
    const { choice = n % 3 ? [2, 1, 3] : [1, 3, 2], ...rest } = ballot?.(n) ?? {};
    await members[n].choose(choice, { decision: 1, ...rest });
  }
  return { organiser, members, url: organiser.url };
}
