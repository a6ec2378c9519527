// The home page, and how the Worker serves pages and their files.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { startHost } from "../support/host.js";
import { send } from "../support/http.js";
import { createRoom } from "../support/seats.js";
import { assertAccessible, launch, texts, visit } from "./browser.js";
import { Organiser } from "./people.js";

let host, browser;
before(async () => {
  const env = { QUORATE_NAME: "Research <rooms>" };
  [host, browser] = await Promise.all([startHost({ env }), launch()]);
});
after(() => Promise.all([browser.close(), host.stop()]));

/** Opens a home page, and resolves to it and a function that copies one of its lines. */
async function openHome(t, { url }) {
  const page = await visit(t, browser, url, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByText("More ways to connect").click();
  const copy = async (label) => {
    const figure = page.locator("figure", { hasText: label });
    await figure.getByRole("button").press("Enter");
    await figure.getByText("Copied").waitFor();
    return page.evaluate("navigator.clipboard.readText()");
  };
  return { page, copy };
}

test("the home page names the host, and its lines copy", async (t) => {
  const { page, copy } = await openHome(t, host);
  assert.equal(await copy("To join rooms"), `${host.url}/mcp`);
  assert.equal(await copy("Point it"), `grp host add quorate --base=${host.url} --default`);
  const [, url, body] = (await copy("nothing to install")).match(/^curl (\S+) -d '(.*)'$/);
  assert.equal((await send(url, { body })).status, 200);
  assert.deepEqual(await texts(page, "h1"), ["Research <rooms>"]);
  await assertAccessible(page);
});

test("the home page's lines work where a room takes a key, and it links to the registry", async (t) => {
  const key = "a-creation-key-of-some-length";
  const keyed = await startHost({ env: { QUORATE_CREATION_KEYS: key, QUORATE_REGISTRY: "true" } });
  t.after(() => keyed.stop());
  const { page, copy } = await openHome(t, keyed);
  const line = (await copy("nothing to install")).replace("YOUR_KEY", key);
  const [, url, name, value, body] = line.match(/^curl (\S+) -H '(.+): (.+)' -d '(.*)'$/);
  assert.equal((await send(url, { body, headers: { [name]: value } })).status, 200);
  await page.getByRole("link", { name: "Find other GRP hosts" }).waitFor();

  await page.getByRole("link", { name: "Make a room" }).click();
  const organiser = new Organiser(page);
  await organiser.fill({ Question: "Lunch?", Options: "Soup\nSalad", "Creation key": "wrong" });
  await organiser.press("Make the room");
  await page.getByRole("alert").getByText(/key/).waitFor();
  await organiser.fill({ "Creation key": key });
  await organiser.makeRoom();
});

test("a room that does not exist gets a page that says so", async (t) => {
  const deleted = await createRoom(host);
  await deleted.deleteRoom();
  for (const slug of [deleted.slug, deleted.slug.slice(0, 9), ""]) {
    const { status, text } = await send(`${host.url}/r/${slug}`);
    assert.equal(status, 404);
    assert.match(text, /There is no room at this address/);
  }
  await assertAccessible(await visit(t, browser, deleted.url));
});

test("pages allow no inline code, no other site and no frame", async () => {
  const room = (await createRoom(host)).url;
  for (const url of [
    host.url,
    `${host.url}/receipt`,
    `${host.url}/new`,
    room,
    room.replace("/r/", "/room/"),
  ]) {
    const { status, headers } = await send(url);
    assert.deepEqual([status, headers.get("content-type")], [200, "text/html; charset=utf-8"]);
    const policy = headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none';.* connect-src 'self';.* frame-ancestors 'none'$/);
    assert.doesNotMatch(policy, /'unsafe-|http|\*/);
    assert.equal(headers.get("referrer-policy"), "no-referrer");
  }
  assert.equal((await send(room)).headers.get("cache-control"), "no-store");
});

test("files arrive whole, with their type, and revalidate", async () => {
  for (const [path, type] of [
    ["/pkg/quorate_bg.wasm", "application/wasm"],
    ["/pkg/verifier-thread.js", "text/javascript; charset=utf-8"],
    ["/css/site.css", "text/css; charset=utf-8"],
    ["/icon.svg", "image/svg+xml"],
  ]) {
    const response = await fetch(host.url + path);
    const source = readFileSync(new URL(`../../www${path}`, import.meta.url));
    assert.ok(source.equals(await response.bytes()), path);
    assert.equal(response.headers.get("content-type"), type);
    const headers = { "if-none-match": response.headers.get("etag") };
    assert.equal((await send(host.url + path, { headers })).status, 304);
  }
  assert.equal((await send(host.url, { method: "HEAD" })).status, 200);
  assert.equal((await send(`${host.url}/room.html`)).status, 404);
  assert.equal((await send(`${host.url}/receipt`, { body: {} })).status, 405);
});
