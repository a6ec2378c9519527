// The command line, against the real host and against saved files.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createLocalJWKSet, jwtVerify } from "jose";
import { election, MECHANISMS, signer } from "../support/elections.js";
import { startHost, temporaryFolder } from "../support/host.js";
import { apiOf, discover, ok, sendAs } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { admit, createRoom } from "../support/seats.js";

const CLI = fileURLToPath(new URL("../../wasm-pkg/bin/quorate.js", import.meta.url));
const folder = temporaryFolder();
const host = await startHost();
after(() => host.stop());

function quorate(args, { input = "", env } = {}) {
  return new Promise((resolve) => {
    const options = { cwd: folder, env: { ...process.env, ...env } };
    const child = execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, output: stdout + stderr }),
    );
    child.stdin.end(input);
  });
}

async function expect(pending, status, ...patterns) {
  const result = await pending;
  assert.equal(result.status, status, result.output);
  for (const pattern of patterns) assert.match(result.output, pattern);
  return result;
}

function save(name, value) {
  writeFileSync(join(folder, name), JSON.stringify(value));
  return name;
}

/** A room whose organiser alone has settled its question. */
async function decidedRoom({ config, choice = "Tea", ...body } = {}) {
  const room = await createRoom(host, {
    question: "Which?",
    options: ["Tea", "Coffee"],
    config: { early_close: true, ...config },
    ...body,
  });
  await room.choose(choice);
  return room;
}

test("a room's URL verifies under every mechanism, and says whose key it trusted", async () => {
  const { kid } = (await discover(host)).keys[0];
  for (const mechanism of MECHANISMS) {
    const { options, votes } = election({ mechanism, voters: 1, options: 3 });
    const config = { mechanism, visibility: "public" };
    const room = await decidedRoom({ options, choice: votes[0].choice, config });
    const verified = [/Chain +verified.*cut off/, /Recount +verified/, /^OK$/m];
    const { stdout } = await expect(quorate(["verify", room.url]), 0, ...verified);
    assert.ok(stdout.includes(`${host.url}/.well-known/grp.json`) && stdout.includes(kid));
  }
});

test("an export verifies, and a later page is incomplete rather than altered", async () => {
  const room = await decidedRoom({ config: { type: "persistent" } });
  await room.ask("And then?", { options: ["Cake", "Fruit"] });
  const check = async (path) =>
    quorate(["verify", save("part.json", await ok(sendAs(room, "GET", path)))]);
  await expect(check("/export"), 0);
  await room.choose("Cake");
  await expect(check("/outcome?limit=1&after=1"), 1, /Chain +unavailable.*one page/);
});

test("a link verifies as people pass it on", async () => {
  const { url: page } = await decidedRoom({ config: { visibility: "public" } });
  for (const link of [
    `${page}?fbclid=abc&utm_source=chat#top`,
    `URL: ${page}`,
    `<${page}>`,
    page.replace("127.0.0.1", "localhost"),
  ]) {
    await expect(quorate(["verify", link]), 0, /^OK$/m);
  }
});

test("a report states removals, the real turnout, its reach and what it did not check", async () => {
  const config = { type: "persistent", early_close: true, quorum: 5 };
  const room = await createRoom(host, { display_name: "Zoë", config });
  await admit(room, "Stays");
  const leaver = await admit(room, "Leaves");
  const asked = { question: "Which?", context: "Café", options: ["A", "B"], voting_window: 2 };
  await room.call("ask", asked);
  await leaver.leaveRoom();
  await room.choose("A");
  while ((await room.outcome()).decisions.length === 0) await setTimeout(200);
  const exported = JSON.stringify(await room.exportRoom());
  const check = (input) => quorate(["verify", "-"], { input });
  const lines = [/1 of 2 chose; the quorum was 5/, /Removed/, /^Unchecked .*config.*timeline/m];
  for (const input of [exported, exported.normalize("NFD")]) {
    await expect(check(input), 0, ...lines, /^OK up to decision 1$/m);
  }
  await expect(check(exported.replaceAll("Café", "Bar")), 1, /FAILED.*context/);
  await expect(check(exported.replaceAll("Leaves", "Other")), 1, /FAILED.*names/);
});

test("junk is refused with its cause", async () => {
  const rows = (row, count) => `{"decisions":[${Array(count).fill(row).join()}]}`;
  const check = (input) => quorate(["verify", "-"], { input });
  await expect(check(rows("{}", 200_000)), 1, /no signed receipt/);
  await expect(check(rows('{"receipt_jws":"a.b.c"}', 100_001)), 2, /the limit is 100000/);
  await expect(check(`${"`".repeat(150_000)}x${"`".repeat(149_999)}y`), 2, /not a GRP record/);
});

test("pages that lead in a circle, or hold nothing, are not followed for ever", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const circle = (n) => ({ decisions: [{}], next_after: n % 2 });
  const empty = (n) => ({ decisions: [], next_after: n });
  for (const page of [circle, empty]) {
    server.handle = (_, response) => response.end(JSON.stringify(page(server.requests.length)));
    await expect(quorate(["verify", `${server.url}/r/lunch`]), 2, /does not advance/);
  }
});

test("a restricted room takes a token or a password, but not in its URL", async () => {
  const room = await decidedRoom({
    password: "öffne dich ✓ bitte",
    config: { visibility: "private" },
  });
  await expect(quorate(["verify", room.url]), 2, /--token or --password/);
  await expect(quorate(["verify", apiOf(room), "--token", room.token]), 0, /"Tea" won/);
  await expect(
    quorate(["verify", room.url], { env: { QUORATE_PASSWORD: "öffne dich ✓ bitte" } }),
    0,
  );
  const { output } = await expect(quorate(["verify", `${room.url}?token=${room.token}`]), 2);
  assert.ok(!output.includes(room.token));
});

test("a record of many pages is read to its conclusion", async () => {
  const room = await decidedRoom({ config: { type: "persistent" } });
  for (let seq = 2; seq <= 101; seq++) {
    await room.ask(`Question ${seq}`, { options: ["Tea", "Coffee"] });
    await (seq === 2 ? room.cancelDecision("Asked in error") : room.choose("Tea"));
  }
  await room.closeRoom({ statement: "Done." });
  const args = ["verify", room.url, "--token", room.token];
  const report = JSON.parse((await expect(quorate([...args, "--json"]), 0)).stdout);
  assert.deepEqual([report.receipts.length, report.concluded], [102, true]);
  await expect(quorate(args), 0, /Asked in error/, /Conclusion: "Done."/, /without a full recount/);
});

test("a file takes its keys from the issuer, or from --keys", async () => {
  const room = await decidedRoom({ config: { choice_visibility: "never" } });
  const outcome = await room.outcome();
  await expect(quorate(["verify", save("outcome.json", outcome)]), 0, /the issuer's own/, /hides/);
  const input = outcome.decisions[0].receipt_jws;
  const keys = save("grp.json", await discover(host));
  await expect(
    quorate(["verify", "-", "--keys", keys], { input }),
    0,
    /grp.json, which you supplied/,
  );

  const edited = save("edited.json", { ...outcome, resolved_winner: "Coffee" });
  await expect(quorate(["verify", edited]), 1, /Chain +FAILED.*resolved_winner/, /NOT VERIFIED/);
  await expect(quorate(["verify", save("empty.json", { decisions: [] })]), 1, /no signed receipt/);
  await expect(quorate(["verify", "missing.json"]), 2, /missing.json/);
});

test("a receipt too damaged to name its issuer does not verify, and says why", async () => {
  const { receipt_jws } = (await (await decidedRoom()).outcome()).decisions[0];
  const [header, payload, signature] = receipt_jws.split(".");
  const input = [header, payload.slice(0, 400), signature].join(".");
  await expect(quorate(["verify", "-"], { input }), 1, /FAILED: its payload is not a GRP receipt/);
});

test("an address in place of a file is told what is wrong", async () => {
  await expect(quorate(["verify", "host.example/r/lunch"]), 2, /starts with https/);
  const args = ["verify", save("none.json", { decisions: [] }), "--keys", `${host.url}/grp.json`];
  await expect(quorate(args), 2, /takes a file/);
});

test("keys inside a file do not vouch for it", async () => {
  const forger = await signer((await discover(host)).keys[0].kid);
  const votes = election({ mechanism: "plurality", voters: 3, options: 2 });
  const forged = { ...(await forger.record(`${host.url}/r/lunch`, [votes])), ...forger.jwks };
  await expect(quorate(["verify", save("forged.json", forged)]), 1, /Signature +FAILED/, /ignored/);
});

test("participants' text never reaches the terminal as control characters", async () => {
  const hostile = "\u001b[2J\u009b31m\u007f\u202e\r\nOK";
  const issuer = await signer(hostile);
  const votes = [{ voter_id: hostile, choice: hostile }];
  const input = { ...election({ mechanism: "plurality", voters: 1, options: 1 }), votes };
  const room = `https://host.example/r/${hostile}`;
  const record = await issuer.record(room, [{ ...input, options: [hostile] }], hostile);
  const args = ["verify", save("hostile.json", record), "--keys", save("keys.json", issuer.jwks)];
  const [text, json] = [
    await expect(quorate(args), 0),
    await expect(quorate([...args, "--json"]), 0),
  ];
  const broken = await expect(quorate(["verify", "-"], { input: `{${hostile}` }), 2);
  for (const { output } of [text, json, broken]) {
    assert.doesNotMatch(output.replaceAll("\n", ""), /[\p{Cc}\p{Bidi_Control}]/u);
  }
  assert.equal(JSON.parse(json.stdout).receipts[0].content.winner, hostile);
});

test("an issuer makes keys, issues a mandate and revokes it", async () => {
  const published = () => JSON.parse(readFileSync(join(folder, "public/.well-known/grp.json")));
  await expect(quorate(["keygen"]), 0);
  await expect(quorate(["keygen"]), 2, /exists/);
  await expect(quorate(["keygen", "--key", "next.json", "--kid", "next"]), 0);
  assert.equal(statSync(join(folder, "issuer-key.json")).mode & 0o777, 0o600);
  assert.deepEqual(
    published().keys.map((key) => "d" in key),
    [false, false],
  );

  const who = [
    "mandate",
    "--issuer",
    "https://principal.example",
    "--subject",
    "did:example:agent",
  ];
  const terms = [...who, "--rooms", "lunch", "--actions", "choose,discuss"];
  const { stdout, output } = await expect(quorate([...terms, "--rate", "100/1h"]), 0);
  const expected = { typ: "grp-mandate+jwt", issuer: "https://principal.example" };
  const { payload } = await jwtVerify(stdout.trim(), createLocalJWKSet(published()), expected);
  assert.deepEqual(payload.grp, {
    rooms: ["lunch"],
    actions: ["choose", "discuss"],
    weight_cap: 1,
    rate_caps: { limit: 100, window_seconds: 3600 },
    trust_stage: 2,
  });
  assert.ok(output.includes(`quorate revoke ${payload.jti}`));

  await expect(quorate(who), 2, /--rooms, --actions/);
  await expect(quorate([...terms, "--actions", "vote"]), 2, /actions: "vote"/);
  await expect(quorate([...terms, "--valid-for", "soon"]), 2, /--valid-for/);
  await expect(quorate([...terms, "--weight-cap", "many"]), 2, /weight_cap/);
  await expect(quorate([...terms, "--issuer", "principal.example"]), 2, /issuer: /);
  await expect(quorate(["revoke", stdout.trim()]), 2, /not the mandate/);

  await expect(quorate(["revoke", payload.jti.replace("urn:uuid:", "")]), 2, /urn:uuid/);
  await expect(quorate(["keygen", "--key", "public/key.json"]), 2, /would be published/);
  await expect(
    quorate(["keygen", "--key", "site/k.json", "--document", "site/grp.json"]),
    2,
    /published/,
  );
  await expect(quorate(["keygen", "--key", "one.json", "--document", "one.json"]), 2);

  writeFileSync(join(folder, "mandate.jws"), `\ufeff${stdout}`, "utf16le");
  await expect(quorate(["revoke", "mandate.jws", "--reason", "Lost laptop"]), 0);
  await expect(quorate(["revoke", payload.jti, "--reason", "Again"]), 0);
  await expect(quorate(["revoke", "Another-7", "--any-id"]), 0);
  const entries = published().revocations.map(({ jti, reason }) => [jti, reason]);
  assert.deepEqual(entries, [
    [payload.jti, "Lost laptop"],
    ["Another-7", undefined],
  ]);
});
