// A housing co-op's annual meeting, from an empty host to its minutes, through the pages alone.

import assert from "node:assert/strict";
import { send } from "../support/http.js";
import { chooseFile, download } from "./browser.js";
import { Member, Organiser } from "./people.js";

/** Six of the sixty flats hold 600 of the 1,140 shares, so they alone make a quorum of half. */
const SHARES = [150, 130, 100, 100, 70, 50, ...Array(54).fill(10)];
const CANDIDATES = [11, 12, 13, 14, 15, 16, 17].map((n) => `Flat ${n}`);
const [A, B, C, D] = CANDIDATES;
const [BUDGET, BYLAW, BOARD] = ["Adopt the budget", "Allow subletting", "Who joins the board?"];

/** `host` is a metered one, whose clock can be moved. `inspect(page)` is given each new screen. */
export async function holdMeeting(
  t,
  browser,
  host,
  { inspect = () => undefined, save = download },
) {
  const secretary = await Organiser.visiting(t, browser, host.url);
  await secretary.page.getByRole("link", { name: "Make a room" }).click();
  const rows = SHARES.map((shares, n) => `Flat ${n + 1}\tflat${n + 1}@example.org\t${shares}`);
  await secretary.fill({
    "A motion": true,
    "Its name (optional)": "Annual meeting",
    "Your name": "Secretary",
    "Member list": ["Name\tEmail\tShares", ...rows, rows[8]].join("\n"),
  });
  await secretary.sees("60 members, with 1,140 votes in all. 1 row is left out.");
  await secretary.sees("Row 62 repeats row 10.");
  await inspect(secretary.page);
  await secretary.makeRoom();
  const links = await secretary.links(save);
  assert.equal(links.size, 60);
  await inspect(secretary.page);

  const flats = [];
  for (let n = 1; n <= 6; n++) {
    flats.push(await Member.visiting(t, browser, links.get(`Flat ${n}`)));
    await flats.at(-1).sees("This link is for");
    if (n === 1) await inspect(flats[0].page);
    await flats.at(-1).join();
  }
  const [one, two, three, four, five, six] = flats;
  await five.nameProxy("Flat 1");
  await six.nameProxy("Flat 2");
  await inspect(six.page);
  await secretary.openTab("Members");
  await secretary.sees("7 joined, and 54 more invited");
  await inspect(secretary.page);

  const anHour = { "Voting stays open": "For 1 hour" };
  const half = { Quorum: "1/2" };
  await secretary.ask("A motion", { Motion: BUDGET, ...anHour }, half);
  await one.openTab("Discuss");
  await one.fill({ "Your message": "The roof cannot wait another winter." });
  await one.press("Post");
  await two.openTab("Discuss");
  await two.sees("The roof cannot wait");
  await inspect(two.page);
  for (const member of [one, two]) await member.openTab("Vote");
  await inspect(one.page);
  await Promise.all([one, two, three].map((it) => it.on(BUDGET).vote("For")));
  await Promise.all([
    four.on(BUDGET).vote("Against"),
    one.on(BUDGET).for("Flat 5").vote("For"),
    two.on(BUDGET).for("Flat 6").vote("For"),
  ]);
  await secretary.sees("6 of 60 eligible voters responded, with 600 of 1,140 votes.");

  await secretary.ask("A motion", { Motion: BYLAW, "It needs": "At least three quarters" }, half);
  await Promise.all([
    one.on(BYLAW).vote("For"),
    two.on(BYLAW).vote("Against"),
    three.on(BYLAW).abstain("I sublet myself."),
    four.on(BYLAW).vote("For"),
  ]);
  await one.on(BYLAW).for("Flat 5").vote("For");
  // A member who comes after all overrides their proxy.
  await two.on(BYLAW).for("Flat 6").vote("Against");
  await six.openTab("Vote");
  await six.on(BYLAW).press("Change it");
  await six.on(BYLAW).vote("For");
  await two.on(BYLAW).sees("from them in person");

  const election = { Question: BOARD, Candidates: CANDIDATES.join("\n"), "How many win": "3" };
  await secretary.ask("An election", election, { Quorum: "" });
  const rankings = [
    [A, B],
    [A, C],
    [B, A],
    [C, D],
  ];
  await Promise.all(rankings.map((it, n) => flats[n].on(BOARD).vote(...it)));
  await inspect(one.page);

  await send(`${host.url}/next-day`);
  await secretary.page.reload();
  await secretary.on(BOARD).sees("Elected, in order");
  for (const motion of [BUDGET, BYLAW]) await secretary.on(motion).sees(/carried/i);
  const results = await secretary.page.locator(".receipts .brief").allTextContents();
  assert.deepEqual(results.slice(1), ["Not carried", "Carried"]);
  assert.match(results[0], /^Elected: .Flat 11, Flat 1[23], Flat 1[23].$/);
  for (const [n, [first, second]] of rankings.entries()) {
    await flats[n].on(BOARD).sees("Your response was counted as cast");
    await flats[n].on(BOARD).sees(`1. ${first} · 2. ${second}`);
  }
  await one.on(BUDGET).sees(/The response for .Flat 5. was counted as cast/);
  await one.on(BYLAW).sees(/For. needed 375 votes, and got 370/);
  await inspect(one.page);

  await secretary.openTab("Organise");
  await secretary.confirm("Close the room", "Close it for good");
  await secretary.sees("This room has closed.");
  assert.deepEqual(await secretary.texts(".record-verdict summary b"), ["Verified"]);
  await inspect(secretary.page);
  const minutes = await save(secretary.page, "Minutes as HTML");
  for (const words of ["Flat 60", BUDGET, BYLAW, BOARD]) assert.ok(minutes.includes(words), words);
  await secretary.page.getByRole("link", { name: "Verify" }).click();
  assert.equal((await chooseFile(secretary.page, minutes)).headline, "Verified");
}
