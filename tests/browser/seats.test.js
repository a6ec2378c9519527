// Getting a seat, keeping it, carrying it and giving it up.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import jsQR from "jsqr";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { eventsOf } from "../support/seats.js";
import { assertAccessible, launch } from "./browser.js";
import { Member, Organiser } from "./people.js";
import { OPTIONS, pageOf, seatRoom } from "./rooms.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

async function invitedRoom(rules = {}) {
  const config = { visibility: "private", early_close: false, rules };
  const { organiser } = await seatRoom(host, 0, config, { about: "Garden club" });
  const { members } = await organiser.inviteMany([{ name: "Plot 1" }, { name: "Plot 2" }]);
  await organiser.ask("Which store?", { options: OPTIONS });
  return { organiser, links: members.map((it) => it.link) };
}

/** What a camera reads in the code as the page draws it. */
async function scan(page, label) {
  const png = await page.getByRole("img", { name: label }).screenshot();
  const { pixels, width, height } = await page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const { width, height } = image;
      const canvas = new OffscreenCanvas(width, height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      return {
        width,
        height,
        pixels: new Uint8Array(canvas.getImageData(0, 0, width, height).data),
      };
    },
    [...png],
  );
  return jsQR(new Uint8ClampedArray(pixels), width, height).data;
}

test("a scanner that opens a link uses nothing up, and a used link lets nobody else in", async (t) => {
  const { organiser, links } = await invitedRoom();
  const before = await eventsOf(organiser);
  const scanner = await Member.visiting(t, browser, links[0]);
  await scanner.button("Join").waitFor();
  assert.deepEqual(await eventsOf(organiser), before);

  const member = await Member.joining(t, browser, `${links[0]}.`);
  assert.equal(member.page.url(), pageOf(organiser));
  await member.page.goto(links[0]);
  await member.sees("You are Plot 1");
  await scanner.page.reload();
  await scanner.sees("This link does not work");
  await assertAccessible(scanner.page);
  const code = new URL(links[0]).hash.split("=")[1];
  assert.ok(member.page.requests.every((it) => !it.url().includes(code)));

  await scanner.page.goto(pageOf(organiser));
  await scanner.sees("It is for invited members");
  await assertAccessible(scanner.page);
  await scanner.fill({ "Your link, invitation or token": `Here is yours: <${links[1]}>` });
  await scanner.press("Continue");
  await scanner.join();
  await scanner.sees("You are Plot 2");
});

test("a seat outlasts a restart, is listed at home, and can be forgotten", async (t) => {
  const { links } = await invitedRoom();
  const first = await Member.joining(t, browser, links[0]);
  const storageState = await first.page.context().storageState();
  await first.page.close();
  await host.restart();

  const member = await Member.visiting(t, browser, host.url, { storageState });
  await member.sees("Needs your response");
  await assertAccessible(member.page);
  await member.page.getByRole("link", { name: "Garden club" }).click();
  await member.vote("Redis");
  await member.page.goBack();
  await member.sees("Nothing for you to do");

  await member.page.goForward();
  await member.openTab("My seat");
  await member.confirm("Forget this seat here", "Forget it");
  await member.page.getByRole("link", { name: "Make a room" }).waitFor();
  assert.equal(await member.page.evaluate("localStorage.length"), 0);
});

test("two members share a browser, and each keeps their own seat", async (t) => {
  const { organiser, links } = await invitedRoom();
  const member = await Member.joining(t, browser, links[0]);
  await member.vote("Redis");
  await member.page.goto(links[1]);
  await member.sees("This browser already has the seat of Plot 1");
  await member.join();
  await member.vote("SQLite");
  await member.press("Switch");
  await assertAccessible(member.page);
  await member.press("Plot 1");
  assert.deepEqual(await member.texts(".marked li"), ["Redis"]);
  const { responses } = await organiser.listResponses(1);
  assert.deepEqual(
    responses.map((it) => [it.who, it.options]),
    [
      ["Plot 1", [3]],
      ["Plot 2", [2]],
    ],
  );
});

test("a seat is carried to a second device by a code that works once, with its key", async (t) => {
  const { organiser, links } = await invitedRoom({ signed: true });
  const phone = await Member.joining(t, browser, links[0]);
  await phone.vote("Redis");
  await phone.openTab("My seat");
  await phone.press("Show a code to scan");
  const link = await scan(phone.page, "The link below");
  await assertAccessible(phone.page);

  const laptop = await Member.visiting(t, browser, link);
  await laptop.button("Add my seat").waitFor();
  await assertAccessible(laptop.page);
  await laptop.press("Add my seat");
  await laptop.press("Change it");
  await laptop.vote("SQLite");
  await phone.openTab("Vote");
  await phone.page.locator(".marked").getByText("SQLite").waitFor();
  assert.doesNotMatch(JSON.stringify(await eventsOf(organiser)), /"recovered":true/);

  const late = await Member.visiting(t, browser, link);
  await late.press("Add my seat");
  await late.page.getByRole("alert").getByText(/./).waitFor();
  assert.equal(await late.page.getByText("Plot 1").count(), 0);
});

test("an organiser prints links, manages members, and cannot read a recovered secret", async (t) => {
  const organiser = await Organiser.visiting(t, browser, `${host.url}/new`);
  await organiser.fill({
    "An election": true,
    Question: "Who chairs?",
    Candidates: "Plot 1\nPlot 2",
    "Member list": "Plot 1\nPlot 2\n=Plot 3",
  });
  await organiser.makeRoom();
  const links = await organiser.links();
  assert.deepEqual([...links.keys()], ["Plot 1", "Plot 2", "'=Plot 3"]);
  await organiser.press("QR codes to print");
  assert.equal(await scan(organiser.page, "The link of Plot 1"), links.get("Plot 1"));
  await assertAccessible(organiser.page);
  await organiser.page.emulateMedia({ media: "print" });
  assert.doesNotMatch(await organiser.page.locator("body").innerText(), /Ask a question|Settings/);
  await organiser.page.emulateMedia({ media: "screen" });

  await organiser.unfold("Add members from a list");
  await organiser.fill({ "Member list": "plot 2\nPlot 4" });
  await organiser.press("Make their links");
  await organiser.sees("Invited 1 member.");
  await organiser.sees("Already invited, and left as they were: Plot 2");

  const member = await Member.joining(t, browser, links.get("Plot 1"));
  await member.vote("Plot 2");
  await organiser.openTab("Members");
  const row = (name) =>
    new Member(organiser.page, organiser.page.locator(".members > li", { hasText: name }));
  await row("Plot 1").sees("Responded");
  await row("Plot 4").unfold("Manage");
  await row("Plot 4").confirm("Withdraw the invitation", "Withdraw it");
  await row("Plot 4").within.waitFor({ state: "detached" });
  await row("Plot 1").unfold("Manage");
  await row("Plot 1").confirm("Change their votes", "Change them", { Votes: "12" });
  await row("Plot 1").sees("12 votes");
  await row("Plot 1").confirm("Make them an observer", "Change their role");
  await row("Plot 1").sees("Becomes an observer once");
  await row("Plot 1").confirm("Make a new link", "Make it");
  const renewed = await row("Plot 1").snippet("The link of Plot 1");
  await assertAccessible(organiser.page);

  const taker = await Member.joining(t, browser, renewed);
  await taker.sees("so it cannot be seen or changed");
  await member.sees("has moved to another browser");
  await assertAccessible(member.page);
  await row("Plot 1").sees("Seat recovered");

  await organiser.openTab("Organise");
  await organiser.confirm("Delete the room", "Delete it for everyone");
  await taker.sees("This room has been deleted");
});

test("someone else joins a poll from the same browser", async (t) => {
  const { organiser } = await seatRoom(host, 0);
  const member = await Member.joining(t, browser, pageOf(organiser), "First");
  await member.confirm("Switch", "Someone else");
  await member.join("Second");
  await member.confirm("Switch", "First");
  await member.sees("You are First");
});

test("a new link in the same browser still finds an anonymous ballot", async (t) => {
  const { organiser } = await seatRoom(host, 0, {
    early_close: false,
    rules: { choice_visibility: "anonymous" },
  });
  const [{ link, invite }] = (await organiser.inviteMany([{ name: "Plot 1" }])).members;
  const member = await Member.joining(t, browser, link);
  await organiser.ask("Which store?", { options: OPTIONS, voting_window: 8 });
  await member.mark("Redis");
  await member.confirm("Review ballot", "Send ballot");
  await eventually(async () => (await organiser.listResponses(1)).responses.length);
  await member.page.goto((await organiser.renewLink(invite)).link);
  await member.join();
  await member.sees("Your response was counted as cast: Redis");
});

test("an organiser's browser stops offering links that another device has replaced", async (t) => {
  const first = await Organiser.visiting(t, browser, `${host.url}/new`);
  await first.fill({ "A motion": true, "Member list": "Plot 1\nPlot 2" });
  await first.makeRoom();
  await first.openTab("My seat");
  await first.press("Show a code to scan");
  const second = await Organiser.visiting(t, browser, await first.snippet("Or open this link"));
  await second.press("Add my seat");
  await second.openTab("Organise");
  await second.confirm("Make 2 new links", "Replace them");
  assert.equal((await second.links()).size, 2);
  await first.openTab("Organise");
  await first.sees("Make 2 new links");
  assert.equal(await first.page.locator(".links li").count(), 0);
});
