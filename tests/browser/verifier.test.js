// The verifier's verdicts, and the ways to give it a record.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { after, before, test } from "node:test";
import { CompactSign, decodeProtectedHeader, importJWK } from "jose";
import { verifyOutcome } from "quorate";
import { generateKey } from "../../worker/launcher/keys.js";
import { eventually } from "../support/async.js";
import { election, signer } from "../support/elections.js";
import { startHost } from "../support/host.js";
import { discover } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { claimsOf } from "../support/seats.js";
import {
  assertAccessible,
  chooseFile,
  download,
  launch,
  reportOf,
  supplyKeys,
  texts,
  verify,
  visit,
} from "./browser.js";
import { BALLOTS, decide, decidedRoom, seatRoom } from "./rooms.js";

const ALL_VERIFIED = ["verified", "verified", "verified"];
const hostKey = generateKey();

let host, otherHost, browser, room, record;
before(async () => {
  const env = { QUORATE_SIGNING_KEY: JSON.stringify(hostKey) };
  [host, otherHost, browser] = await Promise.all([startHost({ env }), startHost(), launch()]);
  room = await decidedRoom(host, "plurality");
  await decide(room, BALLOTS.plurality);
  await decide(room, BALLOTS.plurality);
  record = await room.organiser.outcome();
});
after(() => Promise.all([browser.close(), host.stop(), otherHost.stop()]));

const openVerifier = (t) => visit(t, browser, `${host.url}/receipt`);

/** The record, with another receipt for its last decision. */
function endingIn(receipt_jws) {
  const receipt_hash = `sha256:${createHash("sha256").update(receipt_jws).digest("hex")}`;
  const last = { ...record.decisions.at(-1), receipt_jws, receipt_hash };
  return { ...record, decisions: record.decisions.with(-1, last) };
}

/** The last receipt's parts, after three of its ballots were moved to another option. */
function withMovedBallots() {
  const jws = record.decisions.at(-1).receipt_jws;
  const claims = claimsOf(jws);
  for (const vote of claims.grp.votes.slice(2)) vote.choice = "Redis";
  return { jws, payload: Buffer.from(JSON.stringify(claims)) };
}

test("a true record verifies with the network cut after load, and nothing is uploaded", async (t) => {
  const page = await openVerifier(t);
  await page.locator("#verify:enabled").waitFor();
  await assertAccessible(page);
  await page.context().setOffline(true);
  await host.stop();
  const report = await verify(page, { source: record }).finally(() => host.restart());
  assert.deepEqual([report.headline, report.verdicts], ["Verified up to decision 3", ALL_VERIFIED]);
  assert.match(report.chain, /no conclusion/);
  assert.ok((await texts(page, ".trust"))[0].includes(`published by ${host.url}`));
  for (const request of page.requests) {
    const { origin, search } = new URL(request.url());
    assert.deepEqual([request.method(), origin, search], ["GET", host.url, ""]);
  }
  await assertAccessible(page);
});

test("the sample on which the page rehearses verifies, and its key is trusted for nothing else", async (t) => {
  const file = new URL("../../www/src/checker/sample.json", import.meta.url);
  const sample = JSON.parse(await readFile(file, "utf8"));
  const { signature, chain, replay } = verifyOutcome(sample.record, sample.keys);
  assert.deepEqual([signature, chain, replay], ALL_VERIFIED);

  const page = await openVerifier(t);
  const keys = (await discover(host)).keys[0];
  assert.equal((await verify(page, { source: sample.record, keys })).verdicts[0], "failed");
  assert.equal(await page.locator(".verdict").count(), 1);
  await page.locator("#report:focus").waitFor();
});

test("an altered ballot fails the signature, and its receipt is not drawn", async (t) => {
  const page = await openVerifier(t);
  const { jws, payload } = withMovedBallots();
  const altered = jws.split(".").with(1, payload.toString("base64url")).join(".");
  const report = await verify(page, { source: endingIn(altered) });
  assert.equal(report.headline, "Does not verify");
  assert.deepEqual(report.verdicts, ["failed", "unavailable", "unavailable"]);
  assert.match(report.signature, /Receipt 3: .*signature/);
  assert.match((await texts(page, ".receipts .notice"))[0], /Nothing in it is shown/);
  await assertAccessible(page);
});

test("a report is cleared when the record or the keys are edited", async (t) => {
  const page = await openVerifier(t);
  for (const field of ["Room URL, receipt or record", "Public keys"]) {
    const keys = (await discover(host)).keys[0];
    assert.deepEqual((await verify(page, { source: record, keys })).verdicts, ALL_VERIFIED);
    await page.getByLabel(field).press("x");
    assert.equal(await page.locator("#report").isVisible(), false);
  }
});

test("a reordered or cut record is shown as it was signed, and as far as it reaches", async (t) => {
  const page = await openVerifier(t);
  const [first, second, third] = record.decisions;
  await verify(page, { source: { decisions: [first, third, second] } });
  assert.match((await texts(page, ".receipts .heading"))[0], /^Decision 3/);
  const cut = await verify(page, { source: { decisions: [first, second], note: "All of it" } });
  assert.equal(cut.headline, "Verified up to decision 2");
  assert.match((await texts(page, ".unchecked"))[0], /not checked: note/);
});

test("a link verifies as people pass it on", async (t) => {
  const page = await openVerifier(t);
  const source = `URL: ${room.url.replace("127.0.0.1", "localhost")}?utm_source=chat`;
  assert.deepEqual((await verify(page, { source })).verdicts, ALL_VERIFIED);
});

test("a dropped receipt fails the chain", async (t) => {
  const source = { ...record, decisions: record.decisions.toSpliced(1, 1) };
  const report = await verify(await openVerifier(t), { source });
  assert.equal(report.headline, "Does not verify");
  assert.deepEqual(report.verdicts, ["verified", "failed", "verified"]);
  assert.match(report.chain, /gap: a receipt before decision 3 is missing/);
});

test("a wrong key fails the signature, whatever its id", async (t) => {
  const page = await openVerifier(t);
  const [[own], [other]] = [(await discover(host)).keys, (await discover(otherHost)).keys];
  const unknown = await verify(page, { source: record, keys: { keys: [other] } });
  assert.equal(unknown.verdicts[0], "failed");
  assert.ok(unknown.signature.includes(own.kid), unknown.signature);
  const disguised = await verify(page, { keys: { keys: [{ ...other, kid: own.kid }] } });
  assert.equal(disguised.verdicts[0], "failed");
  assert.match(disguised.signature, /Receipt 1: .*signature/);
  assert.deepEqual(await texts(page, ".trust"), ["Checked against the keys that you supplied."]);
});

test("a false count that the host itself signed fails the recount", async (t) => {
  const page = await openVerifier(t);
  const { jws, payload } = withMovedBallots();
  const signed = await new CompactSign(payload)
    .setProtectedHeader(decodeProtectedHeader(jws))
    .sign(await importJWK(hostKey, "EdDSA"));
  const report = await verify(page, { source: endingIn(signed) });
  assert.equal(report.headline, "Does not verify");
  assert.deepEqual(report.verdicts, ["verified", "verified", "failed"]);
  assert.match(report.replay, /signed winner is .*SQLite.* gives .*Redis/);
  assert.match((await texts(page, ".outcome"))[0], /^claimed winner/i);
  await assertAccessible(page);
});

test("keys inside a forged file are ignored, and an empty record is not verified", async (t) => {
  const page = await openVerifier(t);
  const forger = await signer();
  const votes = election({ mechanism: "plurality", voters: 3, options: 2 });
  const forged = { ...(await forger.record(room.url, [votes])), ...forger.jwks };
  assert.equal((await verify(page, { source: forged })).verdicts[0], "failed");
  assert.match((await texts(page, ".trust"))[0], /keys inside the file were ignored/);
  assert.equal((await verify(page, { source: { decisions: [] } })).headline, "Not verified");
});

test("a room on another host verifies by its URL, with its password if it has one", async (t) => {
  const page = await openVerifier(t);
  const open = await decidedRoom(otherHost, "approval");
  assert.deepEqual((await verify(page, { source: open.url })).verdicts, ALL_VERIFIED);
  assert.ok((await texts(page, ".trust"))[0].includes(`published by ${otherHost.url}`));

  const password = "größer als zwölf ✓";
  const config = { visibility: "private", creator_votes: true };
  const { organiser, url } = await seatRoom(otherHost, 0, config, { password });
  await decide({ organiser, members: [organiser] }, ["Redis"]);
  assert.match((await verify(page, { source: url })).problem, /token or its password/);
  await page.getByLabel("Token or password").fill(password);
  assert.deepEqual((await verify(page, {})).verdicts, ALL_VERIFIED);

  await verify(page, { source: room.url });
  const sent = await page.requests.findLast((it) => it.url().includes("/outcome")).allHeaders();
  assert.deepEqual([sent["x-room-password"], sent.authorization], [undefined, undefined]);
});

test("files verify as people save them, chosen or dropped", async (t) => {
  const page = await openVerifier(t);
  const text = JSON.stringify(record, null, 2).replaceAll("\n", "\r\n");
  for (const encoding of ["utf8", "utf16le"]) {
    const report = await chooseFile(page, Buffer.from(`\ufeff${text}`, encoding));
    assert.deepEqual(report.verdicts, ALL_VERIFIED);
  }
  assert.deepEqual(JSON.parse(await download(page, "Record as JSON")), record);

  const wrapped = record.decisions[1].receipt_jws.replace(/.{76}/g, "$&\n");
  const dataTransfer = await page.evaluateHandle((content) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], "receipt.jws"));
    return transfer;
  }, wrapped);
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  const lone = ["verified", "unavailable", "verified"];
  assert.deepEqual((await reportOf(page)).verdicts, lone);
  assert.deepEqual((await chooseFile(page, await download(page, "Record as JSON"))).verdicts, lone);
});

test("bad input is refused with its cause, and the page goes on working", async (t) => {
  const page = await openVerifier(t);
  for (const [input, cause] of [
    [{ source: " " }, /Paste a room’s URL/],
    [{ source: "hello" }, /not a GRP record/],
    [{ source: '{"decisions": [' }, /not valid JSON/],
    [{ source: `${host.url}/about` }, /expected a room's URL/],
    [{ source: `${room.url}?token=secret` }, /credentials never go in a URL/],
    [{ source: `${host.url}/r/aaaaaaaaaaaaaaaa` }, /answered 404/],
    [{ source: record, keys: "oops" }, /keys is not valid JSON.*line 1 column 1/],
    [{ keys: {} }, /keys/],
  ]) {
    assert.match((await verify(page, input)).problem, cause);
  }
  assert.deepEqual((await verify(page, { keys: "" })).verdicts, ALL_VERIFIED);
});

test("a module that failed to load is tried again, and a hung check blocks no other", async (t) => {
  const page = await visit(t, browser, "about:blank");
  await page.context().route("**/*.wasm", (route) => route.abort(), { times: 1 });
  await page.goto(`${host.url}/receipt`);
  await page.getByText("Part of the page did not load").waitFor();

  const hung = await startServer(() => undefined);
  t.after(hung.stop);
  await page.getByLabel("Room URL, receipt or record").fill(`${hung.url}/r/${room.organiser.slug}`);
  await page.getByRole("button", { name: "Verify" }).click();
  await eventually(() => hung.requests.length > 0);
  page.setDefaultTimeout(20_000);
  assert.deepEqual((await verify(page, { source: record })).verdicts, ALL_VERIFIED);
});

test("10,000 ballots verify from a paste, and stay out of the document", async (t) => {
  const page = await visit(t, browser, `${host.url}/receipt`, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const { jwks, record: recordOf } = await signer();
  const large = election({ mechanism: "ranked_pairwise", voters: 10_000, options: 25 });
  const text = JSON.stringify(await recordOf(room.url, [large]));
  await supplyKeys(page, jwks);
  await page.evaluate((content) => navigator.clipboard.writeText(content), text);
  await page.getByLabel("Room URL, receipt or record").press("ControlOrMeta+V");
  assert.deepEqual((await reportOf(page)).verdicts, ALL_VERIFIED);

  const { voter_id, choice } = large.votes.at(-1);
  await page.getByRole("searchbox").fill(voter_id);
  assert.ok((await texts(page, ".finder li"))[0].includes(`1. ${choice[0]} · 2. ${choice[1]}`));
  await page.getByText("the 20 leading options of 25").waitFor();
  assert.equal(await page.locator("#source").inputValue(), "");
  assert.ok((await page.locator("*").count()) < 1000);
});

test("the verifier works from a folder of a plain static server", async (t) => {
  const types = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
  };
  const server = createServer(async ({ url }, response) => {
    const path = url.replace(/\/$/, "/index.html");
    const body = await readFile(new URL(`../..${path}`, import.meta.url)).catch(() => undefined);
    const type = types[extname(path)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  const page = await visit(t, browser, `http://127.0.0.1:${server.address().port}/www/`);
  assert.deepEqual((await verify(page, { source: room.url })).verdicts, ALL_VERIFIED);
  assert.deepEqual((await verify(page, { source: record })).verdicts, ALL_VERIFIED);
});
