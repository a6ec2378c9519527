// Minutes: written from a verified record, and checked as the very file that people read.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createRoom, fetchKeys, joinRoom, readRecord, verifyRecord, writeMinutes } from "quorate";
import { exits, home, quorate } from "../support/agents.js";
import { startHost } from "../support/host.js";

const host = await startHost();
after(() => host.stop());
const keys = await fetchKeys(host.url);

const HOSTILE = "</script><b>Café</b>";
const room = await createRoom(host.url, {
  display_name: "Chair",
  config: { early_close: true, rules: { quorum: "2/3" } },
});
const member = await joinRoom(room.url, { display_name: HOSTILE });
await room.inviteToRoom("Flat 9");
await member.setProxy({ to: "Chair" });
await room.ask(`Paint it ${HOSTILE}?`, {
  context: "Two quotes\nare attached.",
  options: ["For", "Against"],
  rules: { motion: { at_least: 2 } },
});
await room.discuss("Off the record.");
await room.choose("For");
await room.choose("For", { for: HOSTILE });
await room.ask("Asked in error?", { options: ["a", "b"] });
await room.cancelDecision("It was");
await room.closeRoom({ statement: "No other business." });
const minutes = writeMinutes(await room.exportRoom(), keys);
const check = (file) => verifyRecord(readRecord(file), keys);

test("they say who was on the roll, who responded, and each result with its rules", () => {
  const text = minutes.replace(/<script.*/s, "");
  for (const shown of [
    "Two quotes\nare attached.",
    "The motion is carried if its first option gets",
    "For needed 2, and got exactly that",
    "2 of 3 responded",
    '"For" (by their proxy, Chair)',
    "<td>Flat 9</td><td>1</td><td>no response</td>",
    "Canceled: It was",
    "No other business.",
  ]) {
    assert.ok(text.includes(shown), shown);
  }
  assert.ok(!minutes.includes("<b>") && !minutes.includes("Off the record"));
});

test("they verify however they were saved", () => {
  const saved = [
    minutes,
    minutes.replaceAll("\n", "\r\n"),
    minutes.normalize("NFD"),
    Buffer.from(`\ufeff${minutes}`, "utf16le"),
  ];
  for (const file of saved) assert.equal(check(file).ok, true);
});

test("no edit to them gets an OK", () => {
  for (const [from, to] of [
    ["The motion is carried.", "The motion is not carried."],
    ["<td>Flat 9", "<td>Flat 8"],
    ["Flat 9", "Flat 8"],
    ["Two quotes", "No quotes"],
    ["<h1>", "<p>Approved by all.</p><h1>"],
    ["</html>", "</html><p>And a pay rise.</p>"],
    ["body{", "section{display:none}body{"],
    ['minutes="1"', 'minutes="2"'],
  ]) {
    assert.ok(minutes.includes(from), from);
    assert.equal(check(minutes.replaceAll(from, to)).ok, false, to);
  }
});

test("cutting a context out of both the text and the record is an edit too", async () => {
  const unnamed = writeMinutes(await room.outcome(), keys).replace(
    /<blockquote>Two[^<]*<\/blockquote>\n/,
    "",
  );
  for (const cut of [/"context":"Two[^"]*",/, /"context":"Two[^"]*","salt":"\w+",/]) {
    assert.match(unnamed, cut);
    assert.equal(check(unnamed.replace(cut, "")).ok, false);
  }
});

test("a web page that is only JSON is not taken for minutes", async () => {
  const json = JSON.stringify(await room.outcome());
  writeFileSync(join(home, "posing.html"), `{"decisions":"<h1>Minutes</h1><!--",${json.slice(1)}`);
  await exits(2, quorate(["verify", "posing.html"]), /not minutes/);
});

test("the command names voters for the organiser, and writes nothing for a record that fails", async () => {
  const written = await exits(0, quorate(["minutes", room.url, "--token", room.token]));
  assert.equal(written.stdout, minutes);
  writeFileSync(join(home, "minutes.html"), written.stdout.replace("2 of 3", "3 of 3"));
  await exits(1, quorate(["verify", "minutes.html"]), /minutes were edited/);

  const unnamed = await exits(0, quorate(["minutes", room.url, "--token", member.token]), /by id/);
  assert.equal(check(unnamed.stdout).ok, true);

  const record = await room.exportRoom();
  record.decisions[0].carried = false;
  writeFileSync(join(home, "edited.json"), JSON.stringify(record));
  assert.equal((await exits(1, quorate(["minutes", "edited.json"]))).stdout, "");
});
