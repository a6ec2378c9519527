// How a result is explained, and the files that hold its ballots.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { claimsFor, election, signer } from "../support/elections.js";
import { startHost } from "../support/host.js";
import { admit, claimsOf } from "../support/seats.js";
import {
  assertAccessible,
  chooseFile,
  download,
  launch,
  supplyKeys,
  texts,
  verify,
  visit,
} from "./browser.js";
import { BALLOTS, decide, decidedRoom, OPTIONS, seatRoom } from "./rooms.js";

let host, browser;
before(async () => {
  [host, browser] = await Promise.all([startHost(), launch()]);
});
after(() => Promise.all([browser.close(), host.stop()]));

const TALLIES = {
  simple_majority: ["SQLite 3 votes 60%", "Postgres 1 vote 20%", "Redis 1 vote 20%"],
  supermajority: ["SQLite 4 votes 80%", "Postgres 1 vote 20%", "Redis 0 votes 0%"],
  plurality: ["SQLite 3 votes 60%", "Postgres 1 vote 20%", "Redis 1 vote 20%"],
  approval: ["SQLite 4 approvals 80%", "Postgres 2 approvals 40%", "Redis 1 approval 20%"],
  ranked_choice: ["SQLite 3 votes 60%", "Postgres 2 votes 40%"],
  ranked_pairwise: ["SQLite 2 net wins", "Postgres 0 net wins", "Redis -2 net wins"],
  score_vote: ["SQLite 12.5 points", "Postgres 9 points", "Redis 3 points"],
  quadratic_vote: ["SQLite 6.41 votes", "Postgres 4 votes", "Redis 3 votes"],
};
const TABLES = {
  ranked_choice: ["SQLite 2 3", "Postgres 2 2", "Redis out 1"],
  ranked_pairwise: ["SQLite 3–2 3–2", "Postgres 2–3 3–2", "Redis 2–3 2–3"],
};

for (const mechanism of Object.keys(BALLOTS)) {
  test(`${mechanism} shows its winner, tallies, turnout and abstention`, async (t) => {
    const page = await visit(t, browser, (await decidedRoom(host, mechanism)).url);
    assert.deepEqual(await texts(page, ".headline"), ["SQLite"]);
    assert.deepEqual(await texts(page, ".tallies li"), TALLIES[mechanism]);
    assert.deepEqual(await texts(page, ".turnout p"), [
      "6 of 6 eligible voters responded (100%): 5 ballots and 1 abstention. The quorum was 6, and was met.",
    ]);
    assert.match((await texts(page, ".responses li"))[0], /^Agent 6 .* not measured them\.$/);
    assert.equal(await page.getByText("Ballots as BLT").count(), mechanism in TABLES ? 1 : 0);
    if (!TABLES[mechanism]) return;
    assert.deepEqual(await texts(page, "tbody tr"), TABLES[mechanism]);
    await assertAccessible(page);
  });
}

test("the lack of a quorum is put in words", async (t) => {
  const room = await seatRoom(host, 1);
  await decide(room, ["Redis"]);
  const page = await visit(t, browser, room.url);
  assert.match((await texts(page, ".turnout p"))[0], / No quorum was set\.$/);
});

test("a quorum above the number of voters is not shown as voters, and a recovery is stated", async (t) => {
  const { jwks, sign } = await signer();
  const input = election({ mechanism: "ranked_choice", voters: 2, options: 1 });
  const votes = input.votes.map((vote) => ({ ...vote, choice: [" Padded "] }));
  const short = { ...input, options: [" Padded "], votes, eligible_voters: 5, quorum: 1 };
  const claims = claimsFor(short, { room: `${host.url}/r/small` });
  claims.grp.outcome.status = "no_quorum";
  claims.grp.recovered = [{ agent_id: votes[0].voter_id, at: "2030-01-31T08:00:00.000Z" }];
  const page = await visit(t, browser, `${host.url}/receipt`);
  const { headline } = await verify(page, { source: await sign(claims), keys: jwks });
  assert.equal(headline, "Verified for decision 1 alone");
  assert.match((await texts(page, ".turnout p"))[0], /^2 of 2 .* quorum was 5, and was not met/);
  assert.equal(await page.locator(".brief").textContent(), "No quorum · 1 seat recovered");
  assert.deepEqual(await texts(page, ".seats"), ["While it was open: 1 seat recovered."]);
  await page.getByRole("heading", { name: "Recovered while it was open" }).waitFor();
  assert.match(await download(page, "Ballots as BLT"), /^"Padded"$/m);
});

test("a tie-break gets one sentence", async (t) => {
  const room = await seatRoom(host, 2, { mechanism: "plurality" });
  await decide(room, ["Postgres", "Redis"]);
  const { resolved_winner } = await room.organiser.outcome();
  assert.deepEqual(await texts(await visit(t, browser, room.url), ".tie-break"), [
    `Tie-break. “Postgres” and “Redis” tied for first place, and a draw that anyone can repeat from the decision’s id picked “${resolved_winner}”.`,
  ]);
});

test("a level runoff is not said to have tied for last place", async (t) => {
  const room = await seatRoom(host, 2, { mechanism: "ranked_choice" });
  await decide(room, [["A"], ["B"]], { options: ["A", "B"] });
  const [sentence] = await texts(await visit(t, browser, room.url), ".tie-break");
  assert.match(sentence, /“A” and “B” tied in round 1/);
});

test("options that begin alike are told apart wherever a ballot is shown", async (t) => {
  const options = ["north", "south"].map((it) => `${"Lease the plot ".repeat(30)}to the ${it}`);
  const room = await seatRoom(host, 1, { mechanism: "ranked_pairwise" });
  await decide(room, [options.toReversed()], { options });
  const page = await visit(t, browser, room.url);
  await page.getByRole("searchbox").fill("Agent 1");
  assert.match((await texts(page, ".finder li"))[0], /1\. .*south.* 2\. .*north/);
  assert.match((await texts(page, "tbody th")).join("|"), /south.*\|.*north/);
});

test("a result keeps its context, its reasons, and the names of those who left", async (t) => {
  const room = await seatRoom(host, 1);
  await room.organiser.ask("Which store?", { options: OPTIONS, context: "It must run on a Pi." });
  await room.members[0].choose("SQLite", { rationale: "It is one file." });
  await room.members[0].leaveRoom();
  await room.organiser.ask("Which cache?", { options: ["Memcached", "None"] });
  await room.organiser.cancelDecision("Not today.");
  const page = await visit(t, browser, room.url);
  await page.getByText("Memcached").waitFor();
  await page.getByRole("heading", { name: "Which store?" }).click();
  await page.getByText("It must run on a Pi.").waitFor();
  await page.getByRole("searchbox").fill("Agent 1");
  assert.match((await texts(page, ".finder li"))[0], /Agent 1.*SQLite/);
  await page.getByText("Responses and their reasons").click();
  await page.getByText("It is one file.").waitFor();
});

test("a result is dated by its deadline, in the reader's zone", async (t) => {
  const { jwks, sign } = await signer();
  const input = election({ mechanism: "plurality", voters: 2, options: 2 });
  const claims = claimsFor(input, { room: `${host.url}/r/late` });
  claims.grp.windows = { ...claims.grp.windows, voting_ended_at: "2020-01-31T23:30:00.000Z" };
  const reader = { timezoneId: "Asia/Tokyo", locale: "en-GB" };
  const page = await visit(t, browser, `${host.url}/receipt`, reader);
  await verify(page, { source: await sign(claims), keys: jwks });
  assert.deepEqual(await texts(page, ".heading time"), ["1 Feb 2020, 08:30"]);
});

test("a decision with no winner says why", async (t) => {
  const room = await seatRoom(host, 2);
  const page = await visit(t, browser, room.url);
  const outcome = (text) => page.locator(".outcome").first().getByText(text).waitFor();
  await decide(room, ["Postgres", "Redis"]);
  await outcome("The leading options were level");

  const ask = { question: "Try again?", options: ["Yes", "No"] };
  await room.organiser.call("ask", { ...ask, voting_window: 1 });
  await outcome("Too few eligible voters responded");

  await room.organiser.call("ask", ask);
  await room.members[0].choose("Yes", { decision: 3 });
  await room.members[0].leaveRoom();
  await room.organiser.cancelDecision("Asked too soon");
  await outcome("Asked too soon");
  assert.match((await texts(page, ".responses li"))[0], /Their response was discarded/);
  assert.deepEqual(await texts(page, ".seats"), ["While it was open: 1 voter removed."]);
});

test("hidden ballots are reported as not recounted, and cannot be searched", async (t) => {
  const room = await decidedRoom(host, "ranked_choice", { choice_visibility: "never" });
  const page = await visit(t, browser, `${host.url}/receipt`);
  const report = await verify(page, { source: room.url });
  assert.equal(report.headline, "Signed up to decision 1, but not fully recounted");
  assert.match(report.replay, /hides its ballots/);
  await page.getByRole("heading", { name: "Abstentions" }).waitFor();
  assert.equal(await page.getByRole("searchbox").count(), 0);
});

test("a voter finds their ballot by name or id, and rankings download as BLT", async (t) => {
  const room = await decidedRoom(host, "ranked_choice");
  const page = await visit(t, browser, room.url);
  for (const [query, words] of [
    ["agent 4", "1. SQLite · 2. Redis"],
    [room.members[0].participant_id, "1. Postgres · 2. SQLite · 3. Redis"],
    ["Agent 6", "Abstained: I have not measured them."],
    ["nobody", "No response matches"],
  ]) {
    await page.getByRole("searchbox").fill(query);
    await page.locator(".finder").getByText(words).waitFor();
  }
  assert.equal(
    await download(page, "Ballots as BLT"),
    '3 1\n1 1 2 3 0\n1 1 3 2 0\n1 2 1 3 0\n1 2 3 0\n1 3 2 1 0\n0\n"Postgres"\n"SQLite"\n"Redis"\n"Which store for the queue?"\n',
  );
});

test("members' text is no formula in the CSV, and breaks no line of the BLT", async (t) => {
  const room = await seatRoom(host, 0, { mechanism: "ranked_choice" });
  room.members = [await admit(room.organiser, "@voter"), await admit(room.organiser, "a;=1")];
  const options = ["=1+1", ' say "no",\nthen', "__proto__"];
  await decide(room, [[options[2], options[0]]], { options });
  const { grp } = claimsOf((await room.organiser.outcome()).decisions[0].receipt_jws);
  const [[vote], [abstention]] = [grp.votes, grp.abstentions];
  const page = await visit(t, browser, room.url);
  assert.deepEqual((await download(page, "Ballots as CSV")).split("\r\n"), [
    `\ufeff"voter","name","time","response","reason","'=1+1"," say ""no"",\nthen","__proto__"`,
    `"${vote.agent_id}","'@voter","${vote.cast_at}","ballot",,2,,1`,
    `"${abstention.agent_id}","a;'=1","${abstention.declared_at}","abstention","${abstention.reason}",,,`,
    "",
  ]);
  assert.match(await download(page, "Ballots as BLT"), /^"say 'no', then"$/m);
});

test("a long record is drawn a page at a time, and a long runoff shows its end", async (t) => {
  const { jwks, record } = await signer();
  const small = (_, seed) => election({ mechanism: "approval", voters: 3, options: 2, seed });
  const wide = election({ mechanism: "ranked_choice", voters: 600, options: 200 });
  const saved = await record(`${host.url}/r/long`, [...Array.from({ length: 24 }, small), wide]);
  const page = await visit(t, browser, `${host.url}/receipt`);
  await supplyKeys(page, jwks);
  const { headline } = await chooseFile(page, JSON.stringify(saved));
  assert.equal(headline, "Verified up to decision 25");
  assert.equal((await texts(page, "tbody th"))[0], saved.resolved_winner);
  await page.getByText(/The last 20 of \d+ rounds/).waitFor();
  assert.equal(await page.locator(".receipts > li").count(), 20);
  await page.getByRole("button", { name: "Show more (5 left)" }).click();
  assert.equal(await page.locator(".receipts > li").count(), 25);
});
