// Each kind of ballot, filled in on a phone.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startHost } from "../support/host.js";
import { claimsOf, reopen } from "../support/seats.js";
import { assertAccessible, launch } from "./browser.js";
import { Member, Organiser } from "./people.js";
import { OPTIONS, pageOf, seatRoom } from "./rooms.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

const pickSQLite = [(it) => it.mark("Redis", "SQLite"), "SQLite", "SQLite"];
const rank = [
  async (voter) => {
    await voter.mark("Redis", "Postgres", "SQLite", "Postgres");
    await voter.button("Move SQLite up").press("Enter");
    assert.equal(await voter.page.locator(":focus").getAttribute("aria-label"), "Move SQLite up");
  },
  '["SQLite","Redis"]',
  "1. SQLite · 2. Redis",
];

/** How each ballot is marked, what the receipt then holds, and how the page puts that. */
const BALLOTS = {
  simple_majority: pickSQLite,
  supermajority: pickSQLite,
  plurality: pickSQLite,
  approval: [(it) => it.mark("Redis", "Postgres"), '["Postgres","Redis"]', "Postgres · Redis"],
  ranked_choice: rank,
  ranked_pairwise: rank,
  stv: rank,
  score_vote: [
    async ({ page }) => {
      await page.getByRole("group", { name: "SQLite", exact: true }).getByLabel("5").check();
      await page.getByRole("group", { name: "Redis", exact: true }).getByLabel("2").check();
    },
    '{"Redis":2,"SQLite":5}',
    "SQLite: 5 · Redis: 2",
  ],
  quadratic_vote: [
    async (voter) => {
      await voter.press("Add a credit to Redis");
      // Two of these taps are over the budget.
      await voter.button("Add a credit to SQLite").click({ clickCount: 10, force: true });
      await voter.sees("0 credits left");
    },
    '{"Redis":1,"SQLite":8}',
    "SQLite: 8 · Redis: 1",
  ],
};

test("a ballot under every mechanism is reviewed, signed, and found in its receipt", async (t) => {
  const { organiser } = await seatRoom(host, 0, { rules: {}, choice_visibility: "after_decided" });
  const member = await Member.joining(t, browser, pageOf(organiser), "Voter");
  const inspected = new Set();
  for (const [mechanism, [mark, choice, inWords]] of Object.entries(BALLOTS)) {
    const question = `Which store, by ${mechanism}?`;
    const { seq } = (await organiser.ask(question, { options: OPTIONS, rules: { mechanism } }))
      .decision;
    const voter = member.on(question);
    await voter.press("Review ballot");
    await voter.sees("Your ballot is still empty");
    await mark(voter);
    const isNewScreen = !inspected.has(mark) && inspected.add(mark);
    if (isNewScreen) await assertAccessible(member.page);
    await voter.press("Review ballot");
    await voter.sees("Nothing has been sent yet");
    if (mechanism === "ranked_choice") await assertAccessible(member.page);
    assert.equal((await organiser.listResponses(seq)).responses.length, 0);
    await voter.press("Send ballot");

    assert.deepEqual(await voter.texts(".counted"), [
      `Your response was counted as cast: ${inWords}`,
    ]);
    const { grp } = claimsOf((await organiser.outcome()).decisions.at(-1).receipt_jws);
    assert.deepEqual(
      grp.votes.map((it) => it.choice),
      [choice],
    );
  }
  await member.press("Check the whole record");
  await member.page.locator(".record-verdict summary").click();
  await member.sees("Each response is signed");
});

test("a hidden ballot is shown to its voter alone, and can be revised or taken back", async (t) => {
  const { organiser } = await seatRoom(host, 1, { choice_visibility: "never" });
  await organiser.ask("Which store?", { options: OPTIONS });
  const member = await Member.joining(t, browser, pageOf(organiser), "Voter");
  const other = await Member.joining(t, browser, pageOf(organiser), "Other");
  await member.vote("Redis");
  await member.page.reload();
  assert.deepEqual(await member.texts(".marked li"), ["Redis"]);
  await other.sees("1 of 3 eligible voters responded");
  assert.equal(await other.page.locator("ol.marked, input:checked").count(), 0);

  await member.press("Change it");
  await member.sees("Your earlier response stands");
  await member.vote("SQLite");
  assert.deepEqual(await member.texts(".marked li"), ["SQLite"]);
  await member.press("Change it");
  await member.abstain("I cannot tell.");
  await member.press("Change it");
  await member.vote("Postgres");
  await organiser.cancelDecision("Later.");
  assert.deepEqual(await member.texts(".own-ballot li"), ["Postgres"]);
});

test("a poll collects options from its members, and its organiser starts and cancels it", async (t) => {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  await organiser.press("Make the room");
  await organiser.sees("The question is missing");
  await organiser.fill({ Question: "Where shall we eat?", "How people vote": "approval" });
  await organiser.unfold("More rules");
  await organiser.fill({ "Collect options first": "Yes, for 1 hour" });
  await organiser.sees("Members first have 1 hour to propose options");
  await assertAccessible(organiser.page);
  await organiser.makeRoom();

  const member = await Member.visiting(
    t,
    browser,
    await organiser.snippet("Anyone with this link"),
  );
  await member.field("Your name").waitFor();
  await assertAccessible(member.page);
  await member.join("Voter");
  for (const option of ["The canteen", "The park"]) {
    await member.fill({ "Your option": option });
    await member.press("Add it");
    await member.page.getByRole("listitem").getByText(option).waitFor();
  }
  await assertAccessible(member.page);
  await organiser.openTab("Vote");
  await organiser.confirm("Start the vote", "Start it now");
  await member.vote("The park");
  await organiser.unfold("Responses so far");
  assert.match((await organiser.texts(".standing li"))[0], /^Voter .* The park$/);
  await organiser.press("Cancel this question");
  await organiser.fill({ Why: "It is raining." });
  await assertAccessible(organiser.page);
  await organiser.press("Cancel it");
  await member.sees("It is raining.");
});

test("a ballot that the receipt lacks, or holds otherwise, is called out", async (t) => {
  const { organiser, members } = await seatRoom(host, 1);
  const member = await Member.joining(t, browser, pageOf(organiser), "Voter");
  await member.openTab("My seat");
  await member.confirm("Hand my seat’s work to an agent", "Show the line to copy");
  const { token } = JSON.parse((await member.snippet("Give your agent")).match(/{.*}/)[0]);
  await member.openTab("Vote");

  await organiser.ask("Replaced?", { options: OPTIONS });
  await member.vote("Redis");
  await reopen(organiser, { token }).choose("SQLite");
  await members[0].choose("SQLite");
  await member.on("Replaced?").sees("was counted, but not as this browser sent it: SQLite");

  // The host says that it has the ballot, and drops it.
  await member.page.route("**/choose", (route) => route.fulfill({ json: { ok: true } }));
  await organiser.ask("Dropped?", { options: OPTIONS, voting_window: 5 });
  await member.on("Dropped?").mark("Redis");
  await member.on("Dropped?").confirm("Review ballot", "Send ballot");
  await member.on("Dropped?").sees("Your response is not in the receipt.");
});
