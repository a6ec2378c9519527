// A room's page, watched while its members act.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { settled } from "../support/http.js";
import { admit, reopen } from "../support/seats.js";
import { assertAccessible, launch, texts, visit } from "./browser.js";
import { decide, OPTIONS, seatRoom } from "./rooms.js";

let host, browser;
before(async () => {
  [host, browser] = await Promise.all([startHost(), launch()]);
});
after(() => Promise.all([browser.close(), host.stop()]));

const sees = (page, panel, text) => page.locator(panel).getByText(text).first().waitFor();

test("a room updates live, seals and closes", async (t) => {
  const { organiser, members, url } = await seatRoom(host, 1, {}, { about: "Release planning" });
  const page = await visit(t, browser, url);
  await sees(page, "#connection", "Live");
  await sees(page, "#open", "No question has been asked yet");

  const second = await admit(organiser, "Reviewer");
  await sees(page, "#roster", "Reviewer");
  await organiser.ask("Ship today?", { options: ["Yes"], proposal_window: 600 });
  await sees(page, "#open", "Voting starts in");
  const [shown] = await texts(page, ".countdown b");
  assert.match(shown, /^(10:00|\d:\d\d)$/);
  await eventually(async () => (await texts(page, ".countdown b"))[0] !== shown);

  await second.propose("Tomorrow");
  await sees(page, "#open", "Tomorrow");
  await organiser.startChoosing();
  await second.discuss(`${"Long. ".repeat(300)}The end.`, { stance: "extend" });
  await page.getByRole("button", { name: "Show all" }).click();
  await members[0].choose("Tomorrow", { rationale: "The tests are still running." });
  await sees(page, "#open", "1 of 2 eligible voters responded");
  await page.getByText("Responses so far").click();
  await sees(page, "#open", "The tests are still running.");
  await second.discuss(`Tall${"\n".repeat(900)}indeed`);
  await sees(page, "#discussion", "indeed");
  await sees(page, "#discussion", "The end.");
  await sees(page, "#discussion", "on decision 1");
  assert.ok((await page.locator("#discussion li").first().boundingBox()).height < 300);
  assert.equal(await page.locator("form:visible").count(), 0);
  await assertAccessible(page);

  await second.choose("Tomorrow");
  assert.deepEqual(await texts(page, ".headline"), ["Tomorrow"]);
  await page.getByRole("button", { name: "Check the whole record" }).click();
  assert.deepEqual(await texts(page, ".record-verdict summary b"), ["Verified up to decision 1"]);
  assert.deepEqual(await texts(page, ".receipts .badge"), ["Recounted"]);
  assert.equal(await page.locator("#open article").count(), 0);

  await page.getByRole("searchbox").fill("Reviewer");
  await organiser.closeRoom({ statement: "See you tomorrow." });
  await page.getByText("This room has closed").waitFor();
  assert.equal(await page.locator("input:focus").inputValue(), "Reviewer");
  await page.locator("#connection").waitFor({ state: "hidden" });
  await assertAccessible(page);
  for (const request of page.requests) {
    assert.deepEqual([request.method(), new URL(request.url()).origin], ["GET", host.url]);
  }
});

test("several open decisions are shown, with hidden choices kept hidden", async (t) => {
  const config = { max_open_decisions: 2, choice_visibility: "after_decided", settle_window: 600 };
  const { organiser, members, url } = await seatRoom(host, 1, config);
  await organiser.ask("First?", { options: OPTIONS });
  // So long that the full read has no space left for the first.
  const options = ["word ".repeat(80_000), "No"];
  await organiser.ask("Second?", { options, agreement: true });
  await members[0].choose("Redis", { rationale: "a hidden reason" });
  const page = await visit(t, browser, url);
  assert.deepEqual(await texts(page, "#open h2"), ["First?", "Second?"]);
  assert.deepEqual(await texts(page, ".countdown span"), ["Seals in", "Closes in"]);
  await sees(page, "#open", "Ballots stay hidden until the vote ends");
  assert.doesNotMatch(await page.content(), /a hidden reason|Leading/);
});

test("each open decision shows its own secrecy and quorum", async (t) => {
  const config = { max_open_decisions: 2, choice_visibility: "never", quorum: 3 };
  const { organiser, members, url } = await seatRoom(host, 3, config);
  await organiser.ask("First?", { options: OPTIONS });
  await members[0].choose("Redis");
  await organiser.updateRoomSettings({ choice_visibility: "live", quorum: 2 });
  await organiser.ask("Second?", { options: OPTIONS });
  const page = await visit(t, browser, url);
  await sees(page, "#open", "Second?");
  const [first, second] = await texts(page, "#open article");
  assert.match(first, /quorum is 3.*never shown/s);
  assert.match(second, /quorum is 2\..*sees each ballot/);
});

test("every open decision has its own countdown, turnout and responses", async (t) => {
  const config = { max_open_decisions: 3, settle_window: 300, quorum: 1 };
  const { organiser, members, url } = await seatRoom(host, 2, config);
  await organiser.ask("First?", { options: OPTIONS });
  await organiser.ask("Second?", { options: OPTIONS });
  await organiser.ask("Third?", { options: OPTIONS, agreement: true });
  const page = await visit(t, browser, url);
  await sees(page, "#connection", "Live");
  for (const member of members) await member.choose("Redis", { decision: 2 });
  await sees(page, "#open", "2 of 2");
  await page.getByText("Responses so far").click();
  assert.equal((await texts(page, ".standing li")).length, 2);
  const [, second, third] = await texts(page, "#open article");
  assert.match(second, /Seals in [45]:\d\d/);
  assert.match(third, /The quorum is 2\./);
});

test("a long roster is counted and searched, and drops invites that have expired", async (t) => {
  const { organiser, url } = await seatRoom(host, 0);
  const names = Array.from({ length: 40 }, (_, n) => ({ name: `Büro ${n + 1}` }));
  await organiser.inviteMany(names);
  await organiser.inviteToRoom("Brief", { expires_at: new Date(Date.now() + 1500) });
  const page = await visit(t, browser, url);
  await sees(page, "#roster", "and 40 more invited");
  await sees(page, "#roster", "Show more (11 left)");
  await page.getByLabel("Find a member").fill("buro 40");
  assert.deepEqual(await texts(page, "#roster li"), ["Büro 40 Not joined yet"]);
});

test("a recovery and a waiting demotion show in the roster, and then beside the result", async (t) => {
  const { organiser, members, url } = await seatRoom(host, 3, { early_close: false });
  const { invite_token: invite } = await organiser.inviteToRoom("Guest");
  await admit(organiser, { invite });
  await organiser.ask("Which store?", { options: OPTIONS });
  const page = await visit(t, browser, url);
  await sees(page, "#roster", "Guest");
  const notes = page.locator("#roster .note");
  assert.equal(await notes.count(), 0);

  const row = (name) => page.locator("#roster li", { hasText: name });
  const demote = (it) => organiser.updateMemberRole(it.participant_id, { role: "observer" });
  await demote(members[2]);
  await members[0].choose("Redis");
  await demote(members[1]);
  const guest = await admit(organiser, { invite });
  await row("Guest").getByText("Seat recovered").waitFor();
  await row("Agent 2").getByText("Becomes an observer").waitFor();
  assert.equal(await notes.count(), 2);
  await assertAccessible(page);

  await guest.choose("Redis");
  await organiser.cancelDecision("The roster changed.");
  await row("Agent 2").getByText("observer", { exact: true }).waitFor();
  assert.match((await notes.allTextContents()).join("|"), /^Seat recovered[^|]*$/);
  const changes = "1 voter removed and 1 seat recovered";
  assert.deepEqual(await texts(page, ".notice.seats"), [`While it was open: ${changes}.`]);

  await organiser.ask("Again?", { options: OPTIONS });
  await members[0].leaveRoom();
  await organiser.updateRoomSettings({ early_close: true });
  await guest.choose("SQLite");
  await sees(page, ".receipts", "While it was open: 1 voter removed.");
  // A receipt that is folded away still says so, in its heading.
  await page.getByRole("heading", { name: "Which store?" }).click();
  await sees(page, ".receipts", `Canceled · ${changes}`);
});

test("the page catches up after the host restarts, and notices a deletion", async (t) => {
  const { organiser, url } = await seatRoom(host, 0);
  const page = await visit(t, browser, url);
  await sees(page, "#connection", "Live");
  await host.stop();
  await sees(page, "#connection", "Reconnecting").finally(() => host.restart());
  await organiser.discuss("Back again.");
  await sees(page, "#discussion", "Back again.");
  await sees(page, "#connection", "Live");
  await organiser.deleteRoom();
  await sees(page, "#problem", "This room has been deleted");
  assert.ok(await page.locator("#discussion").isHidden());
});

test("a private room shows how to join, and opens to its password by keyboard", async (t) => {
  const password = "größer als zwölf ✓";
  const config = { visibility: "private", creator_votes: true };
  const { organiser, url } = await seatRoom(host, 0, config, { password, about: "Salaries" });
  const page = await visit(t, browser, url);
  await sees(page, "#joining", "Its password works");
  assert.doesNotMatch(await page.content(), /Salaries/);

  const enter = async (secret) => {
    await page.keyboard.insertText(secret);
    await page.keyboard.press("Enter");
  };
  await page.getByLabel("Token or password").focus();
  await enter("not the password");
  await sees(page, "#problem", /password/);
  await assertAccessible(page);
  await enter(password);
  await sees(page, "h1", "Salaries");
  await decide({ organiser, members: [organiser] }, ["Redis"]);
  assert.deepEqual(await texts(page, ".headline"), ["Redis"]);

  assert.equal(page.url(), url);
  assert.ok(page.requests.every((it) => !decodeURIComponent(it.url()).includes("zwölf")));
  assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);
});

test("a reader who has guessed too often is told so, and one who is in goes on", async (t) => {
  const password = "a long enough password";
  const { organiser, url } = await seatRoom(host, 0, { visibility: "private" }, { password });
  const admitted = await visit(t, browser, url);
  await admitted.getByLabel("Token or password").fill(password);
  await admitted.getByRole("button", { name: "Watch" }).click();
  await sees(admitted, "#connection", "Live");
  const guesser = reopen(organiser, { password: "wrong" });
  const { body } = await eventually(async () => {
    const response = await settled(guesser.readRoom());
    return response.status === 429 && response;
  });
  const page = await visit(t, browser, url);
  await page.getByLabel("Token or password").fill("wrong again");
  await page.getByRole("button", { name: "Watch" }).click();
  await sees(page, "#problem", body.error.message.slice(0, 20));
  assert.ok(await page.getByLabel("Token or password").isVisible());
  await organiser.ask("Still there?", { options: OPTIONS });
  await sees(admitted, "#open", "Still there?");
});

test("an unlisted room opens to a token, and closes when its seat is given up", async (t) => {
  const { organiser, members, url } = await seatRoom(host, 1, { visibility: "unlisted" });
  const page = await visit(t, browser, url);
  const { invite_token } = await organiser.inviteToRoom("Guest");
  for (const [secret, panel, answer] of [
    ["a password", "#problem", "This room has no password"],
    [invite_token, "#problem", "That is an invitation"],
    [members[0].token, "h1", "Decision room"],
  ]) {
    await page.getByLabel("A member’s token").fill(secret);
    await page.getByRole("button", { name: "Watch" }).click();
    await sees(page, panel, answer);
  }
  await sees(page, "#roster", "Agent 1");
  await members[0].leaveRoom();
  await page.getByRole("button", { name: "Watch" }).waitFor();
  assert.doesNotMatch(await page.content(), /Agent 1/);
  assert.ok(page.requests.every((it) => !it.url().includes(members[0].token)));
});

test("members' text stays text, however long its words", async (t) => {
  const markup = `</script><img src=x><marquee>${"W".repeat(60)}`;
  const room = await seatRoom(host, 0, { mechanism: "ranked_pairwise" }, { about: markup });
  const member = await admit(room.organiser, markup);
  const ask = { question: markup, context: markup, options: [markup, "\u202eno"] };
  await decide({ ...room, members: [member] }, [[markup]], ask);
  await room.organiser.call("ask", ask);
  await member.discuss(markup);
  const page = await visit(t, browser, room.url);
  for (const place of ["h1", "#open h2", ".headline", "#discussion .prose", "#discussion b"]) {
    assert.deepEqual(await texts(page, place), [markup]);
  }
  assert.equal(await page.locator("main img, marquee").count(), 0);
  await assertAccessible(page);
});
