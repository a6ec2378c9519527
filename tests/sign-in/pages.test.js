// People who sign in on the host's own pages.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { assertAccessible, launch, PHONE, visit } from "../browser/browser.js";
import { ok } from "../support/http.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import { LUNCH, login, startDevice } from "./flows.js";
import { signIn, signInOn, startHostWithProvider } from "./provider.js";

const creation_key = "a creation key for tests";

let host;
let provider;
let browser;
before(async () => {
  const env = { QUORATE_CREATORS: "coop.example", QUORATE_CREATION_KEYS: creation_key };
  [{ host, provider }, browser] = await Promise.all([startHostWithProvider(env), launch()]);
});
after(async () => {
  await browser.close();
  await host.stop().finally(provider.stop);
});

const open = (t, url) => visit(t, browser, url.replace("/r/", "/room/"), { viewport: PHONE });
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

async function vote(page, option) {
  await page.locator(".pick").getByText(option, { exact: true }).click();
  await press(page, "Review ballot");
  await press(page, "Send ballot");
  await page.getByText(/ballot.* is in/).waitFor();
}

test("an invite in someone's name admits them on any device, with their agent, and nobody else", async (t) => {
  const config = { visibility: "private", choice_visibility: "live" };
  const organiser = await createRoom(host, { ...LUNCH, config, creation_key });
  const binding = { kind: "email", value: "ana@club.example" };
  const invited = await organiser.call("invite_to_room", { label: "Ana", binding });
  const arriveAs = async (user) => {
    const page = await open(t, organiser.url);
    await page.getByLabel("Your link, invitation or token").fill(invited.paste_block);
    await press(page, "Continue");
    await page.getByRole("heading", { name: "This invitation is in your name" }).waitFor();
    await signInOn(page, user);
    await press(page, "Join");
    return page;
  };
  const other = await arriveAs("bo@club.example");
  await other.getByText("is for someone else").waitFor();
  await assertAccessible(other);

  const phone = await arriveAs(binding.value);
  await vote(phone, "Soup");
  assert.ok(phone.requests.every((request) => !request.url().includes(invited.invite_token)));
  assert.doesNotMatch(await phone.evaluate("JSON.stringify(localStorage)"), /eyJ/);

  const laptop = await open(t, organiser.url);
  await signInOn(laptop, binding.value);
  await press(laptop, "Go on as Ana");
  await laptop.getByRole("link", { name: "My seat" }).click();
  await laptop.getByRole("heading", { name: "Agents and other devices" }).waitFor();
  await assertAccessible(laptop);
  const { mandate } = await login(host, await signIn(host, binding.value));
  await reopen(organiser, { mandate }).choose("Salad");

  await phone.goto(host.url);
  await phone.getByRole("heading", { name: "Your rooms" }).waitFor();
  await phone.getByRole("link", { name: "Account" }).click();
  await press(phone, "Sign out");
  await phone.getByText("No agent can act for you").waitFor();
  await phone.goto(laptop.url());
  await phone.getByText("It is for invited members").waitFor();
});

test("a listed person signs in to make a room, and keeps what they had typed", async (t) => {
  const makeAs = async (user) => {
    const page = await open(t, `${host.url}/new`);
    await page.getByLabel("Question", { exact: true }).fill("Lunch?");
    await page.getByLabel("Options", { exact: true }).fill("Soup\nSalad");
    await page.getByText("Only some people can make rooms here").waitFor();
    await signInOn(page, user);
    await page.getByText(user).waitFor();
    await press(page, "Make the room");
    return page;
  };
  const outsider = await makeAs("bo@club.example");
  await outsider.getByText("only the people whom its administrator lists").waitFor();
  await assertAccessible(outsider);

  const chair = await makeAs("chair@coop.example");
  await chair.getByRole("link", { name: "Vote" }).click();
  await vote(chair, "Salad");
});

test("a guest follows their agent into its seat, and joins a room that requires a mandate", async (t) => {
  const body = { ...LUNCH, config: { auth: "mandate_required" }, creation_key };
  const [first, second] = [await createRoom(host, body), await createRoom(host, body)];
  const device = await startDevice(host);
  const page = await open(t, device.verification_uri_complete);
  await press(page, "Approve");
  await page.getByRole("heading", { name: "Approved" }).waitFor();
  await admit(first, { display_name: "Cy", mandate: (await ok(device.poll())).mandate });

  await page.goto(first.url.replace("/r/", "/room/"));
  await page.getByRole("button", { name: "Go on as Cy" }).waitFor();
  await assertAccessible(page);
  await press(page, "Go on as Cy");
  await vote(page, "Soup");

  await page.goto(second.url.replace("/r/", "/room/"));
  await page.getByLabel("Your name").fill("Cy");
  await press(page, "Join");
  await vote(page, "Salad");
});
