// The audit log of a real host, checked with nothing but Node's own cryptography.

import assert from "node:assert/strict";
import { createHash, createPublicKey, verify } from "node:crypto";
import { after, before, test } from "node:test";
import { inParallel } from "../support/async.js";
import { runLauncher, sealDecision, startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { hashOf, logged } from "../support/log.js";
import { startMeteredHost } from "../support/metered/start.js";
import { createRoom } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
const NOT_FOUND = "vendor:quorate:not_found";

let host;
before(async () => {
  host = await startHost();
});
after(() => host.stop());

const sha256 = (...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
const inclusion = (at, hash, query = "") => send(`${at.url}/log/inclusion/${hash}${query}`);

/** RFC 6962's root, from all of the entries. */
function rootOf(hashes) {
  if (hashes.length === 1) return sha256(Buffer.of(0), Buffer.from(hashes[0].slice(-64), "hex"));
  const half = 2 ** Math.floor(Math.log2(hashes.length - 1));
  return sha256(Buffer.of(1), rootOf(hashes.slice(0, half)), rootOf(hashes.slice(half)));
}

/** Reads a note, which one of the host's advertised keys must have signed. */
async function openNote(at, note) {
  const [, text, origin, size, root, signature] = note.match(
    /^((.+)\n(\d+)\n(.+)\n)\n— \2 (.+)\n$/,
  );
  const signed = Buffer.from(signature, "base64");
  const prefix = `${origin}+${signed.toString("hex", 0, 4)}+`;
  const noteKey = (await discover(at)).audit_log.note_keys.find((key) => key.startsWith(prefix));
  const x = Buffer.from(noteKey.slice(prefix.length), "base64").toString("base64url", 1);
  const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  assert.ok(verify(null, Buffer.from(text), key, signed.subarray(4)));
  return { origin, size: Number(size), root, x };
}

async function checkpoint(at, query = "") {
  return openNote(at, (await send(`${at.url}/log/checkpoint${query}`)).text);
}

test("Discovery §2.8 the log is advertised by default, and starts as a signed empty tree", async () => {
  const { audit_log: log, keys } = await discover(host);
  assert.deepEqual([log.kind, log.log_url], ["rfc6962", `${host.url}/log`]);
  const { headers } = await send(`${log.log_url}/checkpoint`);
  assert.equal(headers.get("content-type"), "text/plain; charset=utf-8");
  assert.deepEqual(await checkpoint(host), {
    origin: `127.0.0.1:${host.port}/log`,
    size: 0,
    root: sha256().toString("base64"),
    x: keys[0].x,
  });
});

test("Discovery §2.8 the log holds each receipt's hash once, and nothing else", async () => {
  const sealed = await inParallel(12, 6, () => sealDecision(host.url));
  const organiser = await createRoom(host, { ...LUNCH, config: { type: "persistent" } });
  await organiser.cancelDecision("Nobody is hungry");
  await organiser.closeRoom();
  const { decisions, conclusion } = await organiser.outcome();
  const hashes = [
    ...sealed.map(({ receipt }) => hashOf(receipt)),
    ...[...decisions, conclusion].map((row) => row.receipt_hash),
  ];

  const entries = [];
  for (const hash of hashes) entries[(await logged(host, hash)).index] = hash;
  const { size, root } = await checkpoint(host);
  assert.deepEqual([size, root], [14, rootOf(entries).toString("base64")]);
  const earlier = await checkpoint(host, "?size=5");
  assert.equal(earlier.root, rootOf(entries.slice(0, 5)).toString("base64"));

  const nodes = (...spans) => spans.map((span) => rootOf(entries.slice(...span)).toString("hex"));
  assert.deepEqual(await ok(inclusion(host, entries[2], "?size=5")), {
    index: 2,
    size: 5,
    hashes: nodes([3, 4], [0, 2], [4, 5]),
  });
  assert.deepEqual(await ok(send(`${host.url}/log/consistency?from=6`)), {
    from: 6,
    to: 14,
    hashes: nodes([4, 6], [6, 8], [0, 4], [8, 14]),
  });
  await refused(inclusion(host, entries[5], "?size=5"), 404, NOT_FOUND, /not logged yet/);
});

test("Discovery §2.8 a day's root is published once the day has ended", async (t) => {
  const own = await startMeteredHost();
  t.after(() => own.stop());
  const entries = ["a", "b", "c"].map((text) => sha256(text).toString("hex"));
  const append = (Append) => ok(send(`${own.url}/fill-log`, { body: { Append } }));
  const nextDay = () => ok(send(`${own.url}/next-day`));
  const roots = async (query = "") => (await ok(send(`${own.url}/log/roots${query}`))).roots;
  await append(entries.slice(0, 2));
  await nextDay();
  await append(entries);
  await nextDay();

  const [second, first] = await roots();
  assert.ok(Date.parse(second.date) > Date.parse(first.date));
  assert.deepEqual([first.first_index, first.size, second.first_index, second.size], [0, 2, 2, 3]);
  for (const { size, root, checkpoint_url: url } of [first, second]) {
    const expected = rootOf(entries.slice(0, size));
    assert.equal(root, expected.toString("hex"));
    assert.equal((await openNote(own, (await send(url)).text)).root, expected.toString("base64"));
  }
  assert.deepEqual(await roots(`?before=${second.date}`), [first]);
});

test("a room deleted straight after its seal has its receipt logged, once", async () => {
  const { size } = await checkpoint(host);
  const hashes = await inParallel(20, 5, async () => {
    const organiser = await createRoom(host, LUNCH);
    const { decision } = await organiser.cancelDecision("Too late");
    await organiser.deleteRoom();
    await ok(inclusion(host, decision.receipt_hash));
    return decision.receipt_hash;
  });
  assert.equal((await checkpoint(host)).size, size + hashes.length);
});

test("a kill loses no receipt, and takes back no checkpoint", async (t) => {
  const own = await startHost();
  t.after(() => own.stop());
  const hashes = [];
  for (let round = 0; round < 3; round++) {
    const sealed = await inParallel(6, 6, () => sealDecision(own.url));
    const seen = await checkpoint(own);
    sealed.push(await sealDecision(own.url));
    await own.kill();
    await own.restart();
    assert.deepEqual(await checkpoint(own, `?size=${seen.size}`), seen);
    hashes.push(...sealed.map(({ receipt }) => hashOf(receipt)));
  }
  for (const hash of hashes) await logged(own, hash);
  assert.equal((await checkpoint(own)).size, hashes.length);
});

test("checkpoints from before and after a key rotation verify, and agree", async (t) => {
  const own = await startHost();
  t.after(() => own.stop());
  await logged(own, hashOf((await sealDecision(own.url)).receipt));
  const { text: saved } = await send(`${own.url}/log/checkpoint`);
  await own.stop();
  assert.equal((await runLauncher(["rotate-key", "--data", own.data])).status, 0);
  await own.restart();
  const [old, current] = [await openNote(own, saved), await checkpoint(own)];
  assert.notEqual(current.x, old.x);
  assert.deepEqual([current.size, current.root], [1, old.root]);
});

test("Discovery §2.8 a log that is off is neither advertised nor served, and seals do not need it", async (t) => {
  const own = await startHost({ env: { QUORATE_AUDIT_LOG: "false" } });
  t.after(() => own.stop());
  assert.ok(!("audit_log" in (await discover(own))));
  await refused(send(`${own.url}/log/checkpoint`), 404, NOT_FOUND);
  const { slug, token, receipt } = await sealDecision(own.url);

  await own.restart({ env: {} });
  await ok(send(`${own.url}/api/rooms/${slug}`, { token }));
  assert.equal((await logged(own, hashOf(receipt))).index, 0);
});

test("bad requests name their cause, and none appends", async () => {
  const seen = await checkpoint(host);
  const unknown = hashOf("never sealed");
  const at = (route, options) => send(`${host.url}/log${route}`, options);
  const invalid = {
    "/inclusion/sha256:12": /64 hexadecimal digits/,
    "/inclusion/%ff": /64 hexadecimal digits/,
    [`/inclusion/${unknown}?size=${2n ** 64n - 1n}`]: /too large/,
    "/checkpoint?size=1000": /too large/,
    "/checkpoint?size=-1": /size/,
    "/checkpoint?sise=1": /sise/,
    "/consistency": /from/,
    "/consistency?from=3&to=2": /too large/,
    "/roots?before=2030-02-30": /expected a date/,
  };
  for (const [route, why] of Object.entries(invalid)) {
    await refused(at(route), 400, "input.invalid", why);
  }
  await refused(at(`/inclusion/${encodeURIComponent(unknown)}`), 404, NOT_FOUND, /not logged yet/);
  await refused(at("/entries"), 404, NOT_FOUND, /nothing is served/);
  const body = { Append: [unknown.slice(-64)] };
  await refused(at("/checkpoint", { body }), 405, "vendor:quorate:method_not_allowed");
  assert.deepEqual(await ok(at("/roots?before=1900-01-01")), { roots: [], next_url: null });
  assert.deepEqual(await checkpoint(host), seen);
});
