// The package against receipts that another JOSE library signs, and files as people save them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  issuerOf,
  readKeys,
  readReceipt,
  readRecord,
  verifyOutcome,
  verifyReceipt,
  verifyRecord,
} from "quorate";
import { election, MECHANISMS, signer } from "../support/elections.js";

const ROOM = "https://host.example/r/lunch";
const host = await signer();
const elections = MECHANISMS.map((mechanism) => election({ mechanism, voters: 9, options: 4 }));
const outcome = await host.record(ROOM, elections, "Où déjeuner ? 🍜");
const jws = outcome.decisions[0].receipt_jws;

test("every mechanism's receipt verifies, and reads back with decoded ballots", () => {
  for (const [index, row] of outcome.decisions.entries()) {
    const { ok, signature, replay, receipt_hash, content } = verifyReceipt(
      row.receipt_jws,
      host.jwks,
    );
    assert.deepEqual([ok, signature, replay], [true, "verified", "verified"]);
    assert.deepEqual([receipt_hash, content.winner], [row.receipt_hash, row.resolved_winner]);
    const votes = readReceipt(row.receipt_jws).votes;
    const read = votes.map(({ agent_id, choice }) => ({ voter_id: agent_id, choice }));
    assert.deepEqual(read, elections[index].votes);
  }
  const report = verifyOutcome(outcome, host.jwks, { room: ROOM });
  assert.deepEqual([report.ok, report.chain, report.concluded], [true, "verified", false]);
});

test("a character that is not ASCII is never dropped on the way in", () => {
  const longest = outcome.decisions
    .map((row) => row.receipt_jws)
    .sort((a, b) => b.length - a.length);
  for (const stray of ["é", "\ufeff", "🍜"]) {
    assert.equal(verifyReceipt(longest[0] + stray, host.jwks).signature, "failed");
  }
});

test("a malleable signature fails in WebAssembly too", () => {
  const [header, payload, signature] = jws.split(".");
  const bytes = Buffer.from(signature, "base64url");
  const order = 2n ** 252n + 27742317777372353535851937790883648493n;
  const s = BigInt(`0x${Buffer.from(bytes.subarray(32)).reverse().toString("hex")}`) + order;
  Buffer.from(s.toString(16).padStart(64, "0"), "hex").reverse().copy(bytes, 32);
  const report = verifyReceipt([header, payload, bytes.toString("base64url")].join("."), host.jwks);
  assert.deepEqual([report.ok, report.signature, report.content], [false, "failed", null]);
});

test("a malformed argument throws an error that names the field, and the module goes on", () => {
  const faults = [
    [() => verifyReceipt(undefined, host.jwks), /^jws: /],
    [() => verifyReceipt(jws), /^jwks: /],
    [() => verifyReceipt(jws, {}), /^jwks: .*keys/],
    [() => verifyReceipt(jws, { keys: [{ kid: 1 }] }), /^jwks\.keys\[0\]\.kid: /],
    [() => verifyReceipt(jws, { keys: [{ alg: null }] }), /\.alg: invalid type: null/],
    [() => verifyOutcome(jws, host.jwks), /^outcome: /],
    [() => verifyOutcome({}, host.jwks), /^outcome: .*decisions/],
    [
      () => verifyOutcome({ decisions: [{ seq: "1" }] }, host.jwks),
      /^outcome\.decisions\[0\]\.seq: /,
    ],
    [() => readReceipt("a.b"), /^jws: /],
    [() => verifyOutcome(outcome, host.jwks, "https://other.example/r/x"), /^options: .*room/],
    [() => verifyOutcome(outcome, host.jwks, { url: "https://other.example" }), /^options: /],
    [() => issuerOf(jws), /^record: /],
  ];
  for (const [call, message] of faults) assert.throws(call, { message });
  assert.ok(verifyReceipt(jws, host.jwks).ok);
});

test("files read alike however they were saved", () => {
  const { slug, question, resolved_winner: winner, decisions } = outcome;
  const official = { slug, outcome: { question, winner }, chain: { decisions, conclusion: null } };
  const crlf = (text) => `\ufeff${text}\n`.replaceAll("\n", "\r\n");
  const savings = [
    (text) => text,
    (text) => ["```json", text, "```"].join("\n"),
    (text) => ["~~~", text, "~~~"].join("\n"),
    (text) => ["```` json", text, "````"].join("\r\n"),
    (text) => ["```", text, "```"].join(""),
    (text) => Buffer.from(`${text}\n`),
    (text) => new TextEncoder().encode(crlf(text)).buffer,
    (text) => Buffer.from(crlf(text), "utf16le"),
    (text) => Buffer.from(crlf(text), "utf16le").swap16(),
  ];
  for (const save of savings) {
    for (const text of [jws, jws.replace(/.{76}/g, "$&\n  "), JSON.stringify(jws)]) {
      assert.deepEqual(readRecord(save(text)), { kind: "receipt", jws, carriesKeys: false });
    }
    for (const record of [outcome, official]) {
      const read = readRecord(save(JSON.stringify(record, null, 2)));
      assert.equal(read.outcome.question, question);
      assert.ok(verifyOutcome(read.outcome, host.jwks).ok);
    }
  }
  const edited = { ...official, outcome: { question, winner: "Nobody" } };
  assert.equal(
    verifyOutcome(readRecord(JSON.stringify(edited)).outcome, host.jwks).chain,
    "failed",
  );
});

test("what is shown beside a lone receipt, or in the official summary, must agree with it", () => {
  const check = (saved, expected) =>
    verifyRecord(readRecord(JSON.stringify(saved)), host.jwks, expected);
  const row = outcome.decisions.at(-1);
  const { question, resolved_winner: winner, receipt_hash: receipt, receipt_jws } = row;
  const summary = { question, winner, status: "complete", receipt, receipt_jws };
  const official = (change) => ({ outcome: { ...summary, ...change }, chain: outcome });
  assert.deepEqual(
    [row, summary, official()].map((it) => check(it).ok),
    [true, true, true],
  );
  for (const forged of [
    { ...row, resolved_winner: "Nobody" },
    { ...summary, winner: "Nobody" },
    { ...row, resolved_winner: "Nobody", winner },
    { receipt_jws, outcome: "canceled" },
    { ...row, cancel_reason: "Nobody came." },
    official({ status: "canceled" }),
  ]) {
    assert.deepEqual([check(forged).ok, check(forged).chain], [false, "failed"]);
  }
  assert.equal(check(receipt_jws, { room: "https://other.example/r/x" }).chain, "failed");
  for (const change of [{ receipt: "sha256:00" }, { receipt_jws: "a.b.c" }]) {
    assert.throws(() => check(official(change)), /was altered/);
  }
});

test("a time of sealing may be spelled in any zone, and must be the signed one", () => {
  const chainAt = (resolved_at) => {
    const saved = JSON.stringify({ ...outcome, resolved_at });
    return verifyOutcome(readRecord(saved).outcome, host.jwks).chain;
  };
  const times = ["2030-01-31T09:00:00Z", "2030-01-31T10:00:00+01:00", "2030-01-31T09:00:01Z"];
  assert.deepEqual(times.map(chainAt), ["verified", "verified", "failed"]);
});

test("a file that is no record is refused with the cause", () => {
  const faults = [
    ["", /empty/],
    ["<html>", /not a GRP record/],
    ["[]", /not a GRP record/],
    ["host.example/r/lunch", /starts with https/],
    [JSON.stringify(outcome).slice(0, 500), /not valid JSON/],
    [Buffer.from('{"question": "Où"}', "latin1"), /save it as UTF-8/],
  ];
  for (const [file, message] of faults) assert.throws(() => readRecord(file), { message });
});

test("neither module names the folders in which it was built", () => {
  for (const file of ["wasm-pkg/dist/quorate_bg.wasm", "worker/build/index_bg.wasm"]) {
    const wasm = readFileSync(new URL(`../../${file}`, import.meta.url), "latin1");
    assert.doesNotMatch(wasm, /\.cargo[\\/]registry/, `${file} names the cargo home`);
  }
});

test("keys read alike as a set, a list or one key, and a fault is placed without being quoted", () => {
  const { keys } = host.jwks;
  for (const value of [host.jwks, { name: "A host", keys }, keys, keys[0]]) {
    const text = JSON.stringify(value, null, 2);
    for (const file of [text, `\n\`\`\`json\n${text}\n\`\`\`\n`, Buffer.from(`\ufeff${text}`)]) {
      assert.deepEqual(readKeys(file), { keys });
    }
  }
  assert.throws(() => readKeys('```json\n{\n "d": secret}\n```'), {
    message: "the file of keys is not valid JSON: expected value at line 3 column 7",
  });
  assert.throws(() => readKeys('{"decisions": []}'), /holds no keys/);
});

test("a record that was saved again in NFD verifies, and an edit to it still fails", async () => {
  const check = (text) => verifyRecord(readRecord(text), host.jwks);
  for (const record of [outcome, outcome.decisions[0]]) {
    const decomposed = JSON.stringify(record).normalize("NFD");
    assert.notEqual(decomposed, JSON.stringify(record));
    assert.equal(check(decomposed).ok, true);
    assert.equal(check(decomposed.replaceAll("jeuner", "ner")).chain, "failed");
  }
  const typedInNfd = await host.record(ROOM, elections.slice(0, 1), "Cafe\u0301?");
  assert.equal(check(JSON.stringify(typedInNfd)).ok, true);
  assert.match(check(JSON.stringify(typedInNfd).normalize("NFC")).reasons.chain, /NFC or NFD/);
});

test("an option named __proto__ keeps its tally in a report", async () => {
  const input = election({ mechanism: "plurality", voters: 1, options: 1 });
  const votes = [{ voter_id: "voter", choice: "__proto__" }];
  const record = await host.record(ROOM, [{ ...input, options: ["__proto__"], votes }]);
  const { tallies } = verifyOutcome(record, host.jwks).receipts[0].content;
  assert.deepEqual(Object.entries(tallies), [["__proto__", 1]]);
});
