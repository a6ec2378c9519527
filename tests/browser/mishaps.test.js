// A double tap, a lost connection, and a question that changes under a member's hands.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { eventsOf } from "../support/seats.js";
import { launch } from "./browser.js";
import { Member, Organiser } from "./people.js";
import { OPTIONS, pageOf, seatRoom } from "./rooms.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

async function voting(t, ask = {}) {
  const { organiser } = await seatRoom(host, 1, { early_close: false });
  await organiser.ask("Which store?", { options: OPTIONS, ...ask });
  const member = await Member.joining(t, browser, pageOf(organiser), "Voter");
  const count = async (type) =>
    (await eventsOf(organiser)).filter((it) => it.event_type === type).length;
  return { organiser, member, count };
}

/** The host acts on each such call, and its answer is lost. Resolves to what mends that. */
async function loseAnswers(page, pattern) {
  await page.route(pattern, (route) => route.fetch().then(() => route.abort()));
  return () => page.unroute(pattern);
}

test("a double tap skips no review, and sends nothing twice", async (t) => {
  const { member, count } = await voting(t);
  await member.mark("Redis");
  // The second tap lands on whatever has taken the first button's place.
  await member.button("Review ballot").evaluate(async (button) => {
    button.click();
    await new Promise(requestAnimationFrame);
    document.querySelector(".review [type=submit]").click();
  });
  await member.button("Send ballot").click({ trial: true });
  assert.equal(await count("vote.cast"), 0);
  await member.button("Send ballot").dblclick();
  await member.sees("Your ballot is in");
  await member.openTab("Discuss");
  await member.fill({ "Your message": "Once." });
  await member.button("Post").dblclick();
  await member.page.getByRole("log").getByText("Once.").waitFor();
  assert.deepEqual([await count("vote.cast"), await count("discussion.posted")], [1, 1]);
});

test("what was typed outlasts a lost connection and a reload", async (t) => {
  const { member, count } = await voting(t);
  await member.mark("Redis");
  await member.unfold("Give a reason");
  await member.fill({ "Your reason": "It is fast." });
  await member.openTab("Discuss");
  await member.fill({ "Your message": "Half a thought" });
  await member.page.context().setOffline(true);
  await member.sees("Reconnecting");
  await member.press("Post");
  await member.sees("The host could not be reached");
  await member.page.context().setOffline(false);
  await member.sees("Live");

  await member.page.reload();
  assert.equal(await member.field("Your message").inputValue(), "Half a thought");
  await member.openTab("Vote");
  await member.send();
  await member.sees("It is fast.");
  assert.equal(await count("discussion.posted"), 0);
});

test("a message whose answer was lost is posted once, however often it is sent", async (t) => {
  const { member, count } = await voting(t);
  await member.openTab("Discuss");
  await member.fill({ "Your message": "Can you hear me?" });
  const mend = await loseAnswers(member.page, "**/discuss");
  await member.press("Post");
  await member.sees("The host could not be reached");
  await mend();
  await member.press("Post");
  await eventually(async () => (await member.page.getByLabel("Your message").inputValue()) === "");
  assert.equal(await count("discussion.posted"), 1);
});

test("a link whose answer was lost still gets its seat, after a reload too", async (t) => {
  const { organiser } = await seatRoom(host, 0, { visibility: "private" });
  const [{ link }] = (await organiser.inviteMany([{ name: "Flat 1" }])).members;
  const member = await Member.visiting(t, browser, link);
  const mend = await loseAnswers(member.page, "**/join");
  await member.press("Join");
  await member.sees("The host could not be reached");
  await mend();
  await member.page.reload();
  await member.join();
  await member.sees("You are Flat 1");
});

test("a room whose answer was lost is made once", async (t) => {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  await organiser.fill({ Question: "Lunch?", Options: "Soup\nSalad" });
  const slugs = new Set();
  await organiser.page.route("**/api/rooms", async (route) => {
    slugs.add((await (await route.fetch()).json()).slug);
    await route.abort();
  });
  await organiser.press("Make the room");
  await organiser.sees("The host could not be reached");
  await organiser.page.unroute("**/api/rooms");
  await organiser.page.reload();
  await organiser.makeRoom();
  assert.deepEqual([...slugs], [organiser.page.url().match(/room\/(\w+)/)[1]]);
});

test("a ballot never lands on a question that took its own one's place", async (t) => {
  const { organiser } = await seatRoom(host, 1, { early_close: false });
  await organiser.ask("Which store do we keep?", { options: OPTIONS });
  const member = await Member.visiting(t, browser, "about:blank");
  // The page hears of nothing, as in a tunnel.
  await member.page.routeWebSocket(/socket/, () => undefined);
  await member.page.goto(pageOf(organiser));
  await member.join("Voter");
  await member.mark("Redis");
  await member.unfold("Give a reason");
  await member.fill({ "Your reason": "It has served us well." });
  await member.press("Review ballot");
  await organiser.cancelDecision("The wrong way round.");
  await organiser.ask("Which store do we drop?", { options: OPTIONS });
  await member.press("Send ballot");

  await member.on("do we keep").sees("You had written: It has served us well.");
  await member.on("do we drop").button("Review ballot").waitFor();
  assert.equal(await member.page.locator("input:checked").count(), 0);
  assert.deepEqual((await organiser.listResponses(2)).responses, []);
});

test("an option that comes in during the review sends the voter back to see it", async (t) => {
  const { organiser, member } = await voting(t);
  await member.mark("Redis");
  await member.press("Review ballot");
  await organiser.propose("DuckDB");
  await member.sees("1 option came in meanwhile");
  assert.ok(await member.button("Send ballot").isDisabled());
  await member.press("Go back");
  await member.vote("DuckDB");
});

test("a secret poll is not made public by the next question, nor behind a voter's review", async (t) => {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  await organiser.unfold("More rules");
  await organiser.fill({ Question: "Expel them?", Options: "Yes\nNo", Ballots: "never" });
  await organiser.makeRoom();
  await organiser.unfold("More rules");
  await organiser.fill({ Question: "Lunch?", Options: "Soup\nSalad", Ballots: "live" });
  await organiser.press("Ask");
  await organiser.sees("These rules would also apply to decision 1");

  const { organiser: program, member } = await voting(t);
  await program.updateRoomSettings({ choice_visibility: "never" });
  await member.sees("never shown");
  await member.mark("Redis");
  await member.press("Review ballot");
  await program.updateRoomSettings({ choice_visibility: "live" });
  await member.sees("has changed who sees the ballots");
  assert.ok(await member.button("Send ballot").isDisabled());
});

test("a page that cannot read its seat shows no outdated ballot, and mends itself", async (t) => {
  const { member } = await voting(t);
  await member.vote("Redis");
  await member.press("Change it");
  await member.page.route("**/seat", (route) => route.fulfill({ status: 500 }));
  await member.mark("SQLite");
  await member.confirm("Review ballot", "Send ballot");
  await member.sees("It will show here when the connection returns");
  await member.sees("Reconnecting");
  await member.page.unroute("**/seat");
  assert.deepEqual(await member.texts(".marked li"), ["SQLite"]);
});

test("an organiser keeps their listed votes when making the room is cut short", async (t) => {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  const list = "Name\tShares\nFlat 1\t500\nFlat 2\t10\nFlat 3\t20";
  await organiser.fill({
    "A motion": true,
    Motion: "Adopt it",
    "Your name": "Flat 1",
    "Member list": list,
  });
  await organiser.page.route("**/members/*", (route) => route.abort());
  await organiser.makeRoom();
  await organiser.page.unroute("**/members/*");
  await organiser.sees("its question is still a draft");
  await organiser.press("Make their links");
  await organiser.sees("Invited 2 members.");
  await organiser.press("Ask");
  await organiser.sees("with 0 of 530 votes");
});
