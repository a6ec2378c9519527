// Checking a real host's audit log from the package and the command line.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { fetchKeys, fetchLogProofs, verifyLog } from "quorate";
import { runLauncher, sealDecision, startHost, temporaryFolder } from "../support/host.js";
import { sealAndLog } from "../support/log.js";

const CLI = fileURLToPath(new URL("../../wasm-pkg/bin/quorate.js", import.meta.url));
const ABSENT = `sha256:${"0".repeat(64)}`;
const host = await startHost();
after(() => host.stop());

function verify(receipt, flags, status, ...patterns) {
  const args = [CLI, "verify", "-", ...flags];
  const result = spawnSync(process.execPath, args, { input: receipt, encoding: "utf8" });
  assert.equal(result.status, status, result.stdout + result.stderr);
  for (const pattern of patterns) assert.match(result.stdout + result.stderr, pattern);
  return result.stdout;
}

test("saved proofs verify offline, and any change to them fails", async () => {
  const hashes = [(await sealAndLog(host)).hash];
  const { checkpoint: since } = await fetchLogProofs(host.url, []);
  for (let n = 0; n < 4; n++) hashes.push((await sealAndLog(host)).hash);
  const [keys, proofs] = [
    await fetchKeys(host.url),
    await fetchLogProofs(host.url, hashes, { since }),
  ];
  const verdicts = (change = () => {}, earlier = since) => {
    const changed = structuredClone(proofs);
    change(changed);
    const { ok, inclusion, consistency } = verifyLog(hashes, changed, keys, { since: earlier });
    return `${ok} ${inclusion} ${consistency}`;
  };
  assert.equal(verdicts(), "true verified verified");
  assert.equal(verdicts(undefined, since.replaceAll("\n", "\r\n")), "true verified verified");
  assert.throws(() => verdicts(undefined, since.replace("\u2014", "-")), /is malformed/);
  assert.throws(
    () => verifyLog(hashes, { inclusion: {}, checkpoint: since }, keys, since),
    /options: /,
  );
  assert.equal(verdicts(undefined, since.replace("\n1\n", "\n2\n")), "false verified failed");
  const changes = [
    [(it) => it.inclusion[hashes[0]].index++, "false failed verified"],
    [(it) => it.inclusion[hashes[2]].hashes.reverse(), "false failed verified"],
    [(it) => it.consistency.hashes.pop(), "false verified failed"],
    [(it) => delete it.consistency, "false verified failed"],
    [(it) => (it.checkpoint = it.checkpoint.replace("\n5\n", "\n6\n")), "false failed unavailable"],
  ];
  for (const [change, expected] of changes) assert.equal(verdicts(change), expected, `${change}`);
});

test("stale keys or another host's checkpoint cannot be checked, and blame nobody", async (t) => {
  const other = await startHost();
  t.after(() => other.stop());
  const { receipt, hash } = await sealAndLog(host);
  const stale = verifyLog(
    [hash],
    await fetchLogProofs(host.url, [hash]),
    await fetchKeys(other.url),
  );
  assert.deepEqual([stale.ok, stale.signed, stale.inclusion], [false, false, "unavailable"]);
  assert.match(stale.reasons.inclusion, /may have changed its key/);

  const file = join(temporaryFolder(), "checkpoint");
  const { checkpoint } = await fetchLogProofs(other.url, []);
  writeFileSync(file, checkpoint);
  const output = verify(receipt, ["--checkpoint", file], 1, /History +unavailable.*another host's/);
  assert.doesNotMatch(output, /FAILED/);
  assert.equal(readFileSync(file, "utf8"), checkpoint);
});

test("a receipt that is not logged yet is reported as such", async () => {
  const hashes = [(await sealAndLog(host)).hash, ABSENT];
  const proofs = await fetchLogProofs(host.url, hashes);
  const report = verifyLog(hashes, proofs, await fetchKeys(host.url));
  assert.deepEqual([report.ok, report.inclusion], [false, "unavailable"]);
  assert.deepEqual(report.not_logged, [ABSENT]);
  assert.equal(report.reasons.inclusion, "1 of 2 receipts not logged yet");
});

test("bad arguments name their cause", async () => {
  const proofs = await fetchLogProofs(host.url, []);
  assert.throws(() => verifyLog(ABSENT, proofs, { keys: [] }), /receiptHashes: expected an array/);
  assert.throws(() => verifyLog(["sha256:12"], proofs, { keys: [] }), /64 hexadecimal digits/);
  assert.throws(() => verifyLog([], {}, { keys: [] }), /proofs: expected/);
  await assert.rejects(
    fetchLogProofs(host.url, [], { since: "?" }),
    /earlier checkpoint is malformed/,
  );
});

test("the command follows a log across a key rotation, and catches its history being rewritten", async (t) => {
  const [backup, file] = [temporaryFolder(), join(temporaryFolder(), "checkpoint")];
  const own = await startHost();
  t.after(() => own.stop());
  const { receipt } = await sealAndLog(own);
  const flags = ["--checkpoint", file];
  assert.doesNotMatch(verify(receipt, [], 0), /Logged/);
  verify(receipt, flags, 0, /Logged +verified: 1 receipt in the log/, /History +unavailable/);

  await own.stop();
  await runLauncher(["rotate-key", "--data", own.data]);
  cpSync(own.data, backup, { recursive: true });
  await own.restart();
  const erased = await sealAndLog(own);
  verify(receipt, flags, 0, /History +verified: the log went from size 1 to 2/);
  const saved = readFileSync(file, "utf8");

  await own.stop();
  const rewritten = await startHost({ data: backup, port: own.port });
  t.after(() => rewritten.stop());
  verify(receipt, flags, 1, /History +FAILED: the log has shrunk/, /NOT VERIFIED/);
  await sealAndLog(rewritten);
  verify(receipt, flags, 1, /History +FAILED: the log does not prove/);
  assert.equal(readFileSync(file, "utf8"), saved);
  verify(erased.receipt, ["--log"], 1, /not logged yet/, new RegExp(`not yet: ${erased.hash}`));
  assert.equal(JSON.parse(verify(receipt, ["--log", "--json"], 0)).log.inclusion, "verified");

  writeFileSync(file, "not a checkpoint");
  verify(receipt, flags, 2, /earlier checkpoint is malformed/);
  await rewritten.restart({ env: { QUORATE_AUDIT_LOG: "false" } });
  verify((await sealDecision(rewritten.url)).receipt, ["--log"], 2, /publishes no audit log/);
});
