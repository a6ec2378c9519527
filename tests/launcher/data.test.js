import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  runLauncher,
  sealDecision,
  startHost,
  storedReceipt,
  temporaryFolder,
  verifiedKeyId,
} from "../support/host.js";

const backUp = (data, to) => runLauncher(["backup", "--data", data, "--to", to]);

/** Every name, time and byte in a folder. */
function snapshot(folder) {
  return ["", ...readdirSync(folder, { recursive: true }).sort()].map((name) => {
    const stats = statSync(join(folder, name));
    return [name, stats.mtimeMs, stats.isFile() && readFileSync(join(folder, name))];
  });
}

test("a folder in use is refused, and its host carries on", async (t) => {
  // Longer than a socket's path may be.
  const host = await startHost({ data: join(temporaryFolder(), "x".repeat(120)) });
  t.after(() => host.stop());
  const room = await sealDecision(host.url);

  const inUse = new RegExp(`in use by process ${host.launcherPid}`);
  await assert.rejects(startHost({ data: host.data }), inUse);
  assert.match((await backUp(host.data, temporaryFolder())).output, inUse);
  assert.equal(await storedReceipt(host.url, room), room.receipt);
});

test("of hosts started at once on a killed host's folder, exactly one runs", async (t) => {
  const killed = await startHost();
  const room = await sealDecision(killed.url);
  await killed.kill();

  const attempts = await Promise.allSettled([1, 2, 3].map(() => startHost({ data: killed.data })));
  const hosts = attempts.flatMap(({ value }) => value ?? []);
  t.after(() => Promise.all(hosts.map((host) => host.stop())));
  assert.equal(hosts.length, 1);
  assert.equal(await storedReceipt(hosts[0].url, room), room.receipt);
});

test("a folder from a newer version is refused by every command, untouched", async () => {
  const host = await startHost();
  await sealDecision(host.url);
  await host.stop();
  writeFileSync(join(host.data, "layout.json"), '{"version": 2}');
  const before = snapshot(host.data);

  for (const args of [
    ["serve", "--port", "0"],
    ["rotate-key"],
    ["backup", "--to", temporaryFolder()],
  ]) {
    const { status, output } = await runLauncher([...args, "--data", host.data]);
    assert.equal(status, 1);
    assert.match(output, /newer quorate-host wrote this folder/);
  }
  assert.deepEqual(snapshot(host.data), before);
});

for (const ending of ["stop", "kill"]) {
  test(`a backup taken after a ${ending} restores the rooms and the key as they were`, async (t) => {
    const host = await startHost();
    t.after(() => host.stop());
    const room = await sealDecision(host.url);
    const keyId = await verifiedKeyId(host.url, room.receipt);
    await host[ending]();

    const backup = join(temporaryFolder(), "backups", "monday");
    assert.equal((await backUp(host.data, backup)).status, 0);
    assert.equal(statSync(backup).mode & 0o777, 0o700);
    assert.equal(statSync(join(backup, "keys.json")).mode & 0o777, 0o600);
    await host.restart();
    const later = await sealDecision(host.url);
    await host.stop();

    rmSync(host.data, { recursive: true });
    execFileSync("cp", ["-a", backup, host.data]);
    await host.restart();
    assert.equal(await storedReceipt(host.url, room), room.receipt);
    await assert.rejects(storedReceipt(host.url, later), /answered 404/);
    assert.equal(await verifiedKeyId(host.url, (await sealDecision(host.url)).receipt), keyId);
  });
}

test("a backup never overwrites anything, and needs a real data folder", async () => {
  const host = await startHost();
  await host.stop();
  const occupied = temporaryFolder();
  writeFileSync(join(occupied, "precious"), "");

  for (const [data, to, message] of [
    [host.data, occupied, /already exists/],
    [host.data, join(occupied, "precious"), /already exists/],
    [host.data, host.data, /inside the data folder/],
    [host.data, join(host.data, "objects", "copy"), /inside the data folder/],
    [join(occupied, "typo"), join(occupied, "copy"), /not a Quorate data folder/],
  ]) {
    const { status, output } = await backUp(data, to);
    assert.equal(status, 1);
    assert.match(output, message);
  }
  assert.deepEqual(readdirSync(occupied), ["precious"]);
});

test("a file that only looks like a lock is left alone", async () => {
  const data = temporaryFolder();
  const file = join(data, "run", "deps.lock");
  mkdirSync(join(data, "run"));
  writeFileSync(file, "precious");
  await (await startHost({ data })).stop();
  assert.equal(readFileSync(file, "utf8"), "precious");
});
