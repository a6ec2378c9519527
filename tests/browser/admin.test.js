// The administrator's page, and what members' pages show of what was done there.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import {
  ADMIN_KEY,
  administer,
  command,
  LUNCH,
  listRooms,
  seatAt,
  startAdministered,
  succeeds,
} from "../support/admin.js";
import { eventually, inParallel } from "../support/async.js";
import { ok, refused } from "../support/http.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import { assertAccessible, launch, texts, visit } from "./browser.js";

let browser, host;
before(async () => {
  [browser, host] = await Promise.all([launch(), startAdministered()]);
});
after(() => Promise.all([browser.close(), host.stop()]));

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const shows = (page, name) => page.getByRole("heading", { name }).waitFor();

async function sit(t, seat) {
  const page = await visit(t, browser, `${host.url}/room/${seat.slug}#members`);
  await page.getByText("I have an invitation or a token").click();
  await page.getByLabel("Your link, invitation or token").fill(seat.token);
  await press(page, "Continue");
  await page.locator("#connection.live").waitFor();
  return page;
}

test("an administrator finds a room, suspends and resumes it, helps its organiser, and deletes it", async (t) => {
  await inParallel(26, 4, () => createRoom(host, LUNCH));
  const room = await createRoom(host, { about: "Cheap <b>watches</b>" });
  await eventually(async () => (await listRooms(host)).length === 27);
  const member = await sit(t, await admit(room, "Ana"));
  const page = await visit(t, browser, `${host.url}/admin`);
  await page.getByLabel("Administrator’s key").fill("not-the-key");
  await press(page, "Open");
  await page.getByText("That is not an administrator's key").waitFor();
  await assertAccessible(page);
  await page.getByLabel("Administrator’s key").fill(ADMIN_KEY);
  await press(page, "Open");
  await page.getByText("27 active rooms").waitFor();
  await press(page, "Show more");
  await page.getByText("27 rooms", { exact: true }).waitFor();

  await page.getByLabel("Find a room").fill(room.url);
  await page.getByText("1 room", { exact: true }).waitFor();
  assert.deepEqual(await texts(page, "#rooms .byline"), ["Cheap <b>watches</b>"]);
  await page.getByText("Manage").click();
  await press(page, "Suspend");
  await page.getByLabel("Reason").fill("Reported as spam");
  await assertAccessible(page);
  await press(page, "Suspend it");
  await page.getByText("26 active rooms and 1 suspended room").waitFor();
  await member.getByText("Reported as spam").waitFor();
  await assertAccessible(member);
  const stranger = await visit(t, browser, room.url);
  await shows(stranger, "This room is suspended");
  await assertAccessible(stranger);

  await press(page, "Resume");
  await press(page, "Resume it");
  await page.getByText("27 active rooms").waitFor();
  await press(member, "Look again");
  await member.locator("#connection.live").waitFor();
  await press(page, "Reissue an organiser’s token");
  await press(page, "Reissue it");
  const [token] = await texts(page, ".snippet code");
  await assertAccessible(page);
  await reopen(room, { token }).readRoom();
  await member.getByText("Seat recovered").waitFor();

  await press(page, "Delete");
  await press(page, "Delete it for good");
  await page.locator("#rooms .badge", { hasText: "Deleted" }).waitFor();
  await refused(reopen(room, { token }).readRoom(), 404, "room.not_found");
  assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);
  assert.ok(page.requests.every((request) => !request.url().includes(ADMIN_KEY)));
});

test("an organiser hands the room over, and the new one follows it to another host", async (t) => {
  const room = await createRoom(host, LUNCH);
  const ana = await admit(room, "Ana");
  const [first, second, target] = await Promise.all([
    sit(t, room),
    sit(t, ana),
    startAdministered(t),
  ]);
  await first.getByText("Manage Ana").click();
  await press(first, "Make them an organiser");
  await first.getByLabel("Also step down myself").check();
  await assertAccessible(first);
  await press(first, "Hand the room over");
  await second.getByRole("link", { name: "Organise" }).waitFor();
  await first.getByText("Manage Ana").waitFor({ state: "detached" });
  const { organisers } = await ok(administer(host, "GET", `/rooms/${room.slug}`));
  assert.deepEqual(
    organisers.map((it) => it.display_name),
    ["Ana"],
  );

  await succeeds(command(host, ["move-room", "--room", room.slug, "--to", target.url]));
  await shows(second, "This room has moved");
  await assertAccessible(second);
  await press(second, "Go there");
  await second.waitForURL(/#seat=/);
  assert.doesNotMatch(second.url(), /t_[\w-]{43}/);
  await press(second, "Add my seat");
  await second.getByRole("link", { name: "Organise" }).waitFor();
  assert.equal(second.url(), `${target.url}/room/${room.slug}`);
  const stranger = await visit(t, browser, room.url);
  assert.equal(stranger.url(), seatAt(target, room).url);
});
