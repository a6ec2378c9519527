// A registry and the hosts that it lists, all real and on loopback.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { CompactSign } from "jose";
import { assertAccessible, launch, texts, visit } from "../browser/browser.js";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { makeKey, startServer } from "../support/loopback.js";
import { createRoom } from "../support/seats.js";

const HOSTILE = `<img src=x onerror="alert(1)"> & co`;
const COOP = {
  QUORATE_NAME: "Co-op rooms",
  QUORATE_PURPOSE: "Members' votes",
  QUORATE_OPERATOR_NAME: "The board",
  QUORATE_OPERATOR_CONTACT: "board@example.org",
};

let coop, lab, impostor, steward, settings;
before(async () => {
  [coop, lab, impostor, steward] = await Promise.all([
    startHost({ env: COOP }),
    startHost({ env: { QUORATE_NAME: HOSTILE, QUORATE_PURPOSE: "Agents' votes" } }),
    startServer(),
    makeKey("steward"),
  ]);
  settings = {
    QUORATE_REGISTRY: "true",
    QUORATE_REGISTRY_KEYS: JSON.stringify([steward.jwk]),
    QUORATE_LOOPBACK_ORIGINS: [coop, lab, impostor].map((it) => it.url).join(),
  };
});
after(() => Promise.all([coop.stop(), lab.stop(), impostor.stop()]));

async function startRegistry(t, env) {
  const registry = await startHost({ env: { ...settings, ...env } });
  t.after(() => registry.stop());
  const hosts = `${registry.url}/registry/hosts`;
  return Object.assign(registry, {
    submit: (url, report, headers) => send(hosts, { body: { url, report }, headers }),
    search: async (query = "") => (await ok(send(hosts + query))).hosts,
  });
}

/** An envelope as the conformance suite signs it, whose unsigned parts all claim a pass. */
async function signReport(host, { key = steward, fail = 0, typ, ...changes } = {}) {
  const summary = { fail, target: { pass: 20 - fail, fail, skip: 0, total: 20 } };
  const about = { profile: "operator", target: `${host.url}/`, generated_at: new Date() };
  const payload = JSON.stringify({ report: { ...about, summary, ...changes } });
  const jws = await new CompactSign(Buffer.from(payload))
    .setProtectedHeader({ alg: "EdDSA", typ: typ ?? "grp-conformance-report+jws", kid: key.kid })
    .sign(key.privateKey);
  const report = { ...about, summary: { fail: 0, target: { pass: 20, total: 20 } } };
  return { report, signature: { jws, public_key_jwk: key.jwk } };
}

test("Discovery §6 the registry is off by default, and advertised only while on", async (t) => {
  assert.ok(!("registry" in (await discover(coop))));
  for (const path of ["/registry", "/registry/hosts"]) {
    await refused(send(coop.url + path), 404, "vendor:quorate:not_found");
  }
  const registry = await startRegistry(t);
  const { url, hosts_url } = (await discover(registry)).registry;
  assert.match((await send(url)).text, /0 hosts found/);
  assert.deepEqual(await ok(send(hosts_url)), { hosts: [], total: 0, next_url: null });
});

test("Discovery §6 it lists two hosts by URL, finds them, and stores no room state", async (t) => {
  const registry = await startRegistry(t);
  const { slug } = await createRoom(coop, { question: "A secret?", options: ["Yes", "No"] });
  const { host: listed } = await ok(registry.submit(coop.url));
  const { last_verified_at: at, ...rest } = listed;
  assert.ok(Date.parse(at));
  assert.deepEqual(rest, {
    url: coop.url,
    discovery_url: `${coop.url}/.well-known/grp.json`,
    name: "Co-op rooms",
    purpose: "Members' votes",
    operator: { name: "The board", contact: "board@example.org" },
    status: "self_attested",
    conformance: null,
  });
  await ok(registry.submit(lab.url));
  await ok(registry.submit(`${lab.url}/.well-known/grp.json`));

  await registry.restart();
  const found = async (query) => (await registry.search(query)).map((host) => host.url);
  assert.deepEqual(await found("?q=VOTES"), [coop.url, lab.url].sort());
  assert.deepEqual(await found("?q=board+votes"), [coop.url]);
  assert.deepEqual(await found("?q=board+agents"), []);
  assert.deepEqual(await found("?offset=1"), [coop.url, lab.url].sort().slice(1));

  await registry.stop();
  const folder = join(registry.data, "objects", "RegistryObject");
  const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), "latin1"));
  assert.match(stored.join(), /Co-op rooms/);
  for (const absent of [slug, "A secret?", "mechanisms", (await discover(coop)).keys[0].x]) {
    assert.ok(!stored.join().includes(absent), absent);
  }
});

test("Discovery §6 only a passing report on that host, by a trusted key, earns the badge", async (t) => {
  const registry = await startRegistry(t);
  const submit = async (report) => {
    const { host, note } = await ok(registry.submit(coop.url, await report));
    return `${host.status}: ${note}`;
  };
  const worthless = [
    [signReport(coop, { key: await makeKey("stranger") }), /does not trust the key "stranger"/],
    [signReport(coop, { key: await makeKey("steward") }), /signature does not match/],
    [signReport(lab), /about another host/],
    [signReport(coop, { profile: "core" }), /no live host/],
    [signReport(coop, { typ: "grp-mandate+jwt" }), /its typ/],
    [signReport(coop, { summary: 1 }), /not a conformance report/],
    [{ report: {} }, /no signature.jws/],
    [signReport(coop, { fail: 1, generated_at: new Date(0) }), /does not show a pass/],
  ];
  for (const [report, why] of worthless) {
    assert.match(await submit(report), new RegExp(`^self_attested: .*${why.source}`));
  }

  const passing = await signReport(coop, { generated_at: new Date(1000) });
  assert.equal(await submit(passing), "verified: null");
  for (const [report] of [[undefined], ...worthless])
    assert.match(await submit(report), /^verified/);
  await ok(registry.submit(lab.url));
  assert.equal((await registry.search())[0].url, coop.url);
  assert.equal((await registry.search("?verified=true")).length, 1);

  await registry.restart({ env: { ...settings, QUORATE_REGISTRY_KEYS: "[]" } });
  assert.deepEqual(await registry.search("?verified=true"), []);
  await registry.restart({ env: settings });
  assert.match(await submit(), /^verified/);
  assert.match(await submit(signReport(coop, { fail: 1 })), /^self_attested/);
  assert.match(await submit(passing.signature.jws), /^self_attested: A newer report/);
});

test("Discovery §6 its alarm picks up a host's changes, and drops one that stays away", async (t) => {
  const registry = await startRegistry(t, { QUORATE_REGISTRY_RECHECK_SECONDS: "1" });
  const document = await discover(coop);
  const serve = (name) => (_request, response) =>
    response.end(JSON.stringify({ ...document, name }));
  impostor.handle = serve("Before");
  const { host: first } = await ok(registry.submit(impostor.url));
  await ok(registry.submit(lab.url));
  await registry.restart();
  impostor.handle = serve("After\n".padEnd(300, "x"));
  const changed = await eventually(async () => (await registry.search("?q=after"))[0]);
  assert.equal(changed.name, `${"After ".padEnd(100, "x")}…`);
  assert.ok(changed.last_verified_at > first.last_verified_at);

  impostor.handle = (_request, response) => response.writeHead(503).end();
  await eventually(async () => (await registry.search("?q=after")).length === 0);
  assert.equal((await registry.search())[0].url, lab.url);
});

test("a search takes words and links as people type and paste them", async (t) => {
  const registry = await startRegistry(t);
  const document = { ...(await discover(coop)), name: "Zürich", purpose: "Cafe\u0301 votes" };
  impostor.handle = (_request, response) => response.end(JSON.stringify(document));
  await ok(registry.submit(impostor.url));
  await ok(registry.submit(lab.url));
  const { host } = new URL(impostor.url);
  const links = [`${impostor.url}/`, `${impostor.url}/r/room?x=1`, `${host}/`];
  for (const q of ["zurich", "ZÜRICH", "Zu\u0308rich", "caf\u00e9", ...links]) {
    const found = await registry.search(`?${new URLSearchParams({ q })}`);
    assert.deepEqual([q, ...found.map((it) => it.url)], [q, impostor.url]);
  }
  const shared = await send(`${registry.url}/registry?fbclid=x&q=zurich&utm_source=mail`);
  assert.match(shared.text, /1 host found/);
  await refused(send(`${registry.url}/registry/hosts?query=zurich`), 400, "input.invalid", /query/);

  document.name = "Geneva";
  await registry.restart({ env: { ...settings, QUORATE_REGISTRY_RECHECK_SECONDS: "1" } });
  await eventually(async () => (await registry.search("?q=geneva")).length === 1);
});

test("a submission passes the same guard as an issuer, and a refusal names its cause", async (t) => {
  const registry = await startRegistry(t);
  const unlisted = await startServer();
  t.after(unlisted.stop);
  const refuses = (url, why) => refused(registry.submit(url), 400, "input.invalid", why);
  await refuses(unlisted.url, /not a public HTTPS address/);
  await refuses(`${coop.url}/r/room`, /expected a host's origin/);
  await refuses("no address", /not a URL/);
  await refuses(undefined, /missing field `url`/);

  const document = await discover(coop);
  const answers = [
    [(it) => it.writeHead(302, { location: unlisted.url }).end(), /redirect/],
    [(it) => it.end("<html>"), /not a GRP host's/],
    [(it) => it.end(" ".repeat(2 ** 20 + 1)), /larger than/],
    [(it) => it.end(JSON.stringify({ ...document, keys: [] })), /no Ed25519 key/],
    [(it) => it.end(JSON.stringify({ ...document, transports: {} })), /REST and MCP/],
  ];
  for (const [answer, why] of answers) {
    impostor.handle = (_request, response) => answer(response);
    await refuses(impostor.url, why);
  }
  assert.deepEqual([unlisted.requests, await registry.search()], [[], []]);
  await refused(send(`${registry.url}/registry?q=${"x".repeat(201)}`), 400, "input.invalid", /200/);
});

test("where rooms need a creation key, so does a listing", async (t) => {
  const key = "a key of sixteen or more";
  const registry = await startRegistry(t, { QUORATE_CREATION_KEYS: key });
  await refused(registry.submit(coop.url), 401, "auth.required", /list hosts/);
  await ok(registry.submit(coop.url, undefined, { "x-creation-key": key }));
});

test("Discovery §6 the page searches, shows the badge, and keeps hosts' text as text", async (t) => {
  const [registry, browser] = await Promise.all([startRegistry(t), launch()]);
  await ok(registry.submit(coop.url, await signReport(coop)));
  await ok(registry.submit(lab.url));
  const page = await visit(t, browser, `${registry.url}/registry`);
  t.after(() => browser.close());
  assert.deepEqual(await texts(page, "article h2"), ["Co-op rooms", HOSTILE]);
  assert.deepEqual(await texts(page, ".badge"), ["Verified", "Self-attested"]);
  await assertAccessible(page);

  await page.getByRole("searchbox").fill(HOSTILE);
  await page.getByRole("button", { name: "Search" }).click();
  await page.getByText("1 host found").waitFor();
  assert.equal(await page.getByRole("searchbox").inputValue(), HOSTILE);
  assert.equal(await page.locator("main img").count(), 0);
  const { headers } = await send(page.url());
  assert.match(headers.get("content-security-policy"), /default-src 'none'/);
});
