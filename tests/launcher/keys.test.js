import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { calculateJwkThumbprint } from "jose";
import {
  runLauncher,
  sealDecision,
  startHost,
  temporaryFolder,
  verifiedKeyId,
} from "../support/host.js";

const keygen = async () => (await runLauncher(["keygen"])).stdout;
const signerOf = async (host) => verifiedKeyId(host.url, (await sealDecision(host.url)).receipt);

test("the first run makes a key that only its owner can read, and later runs keep it", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  assert.equal(statSync(join(host.data, "keys.json")).mode & 0o777, 0o600);
  const first = await signerOf(host);
  await host.restart();
  assert.equal(await signerOf(host), first);
});

test("a key from keygen signs when given in the environment, and is not stored", async (t) => {
  const key = await keygen();
  assert.notEqual(await keygen(), key);
  const host = await startHost({ env: { QUORATE_SIGNING_KEY: key } });
  t.after(() => host.stop());
  assert.equal(await signerOf(host), await calculateJwkThumbprint(JSON.parse(key)));
  assert.ok(!existsSync(join(host.data, "keys.json")));
});

test("after each rotation a new key signs, and every old receipt still verifies", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const keyFile = join(host.data, "keys.json");
  const receipts = [(await sealDecision(host.url)).receipt];

  for (const count of [2, 3]) {
    await host.stop();
    const old = JSON.parse(readFileSync(keyFile, "utf8")).signing;
    const { status, stdout } = await runLauncher(["rotate-key", "--data", host.data]);
    assert.equal(status, 0);
    assert.ok(!readFileSync(keyFile, "utf8").includes(old.d));
    assert.equal(statSync(keyFile).mode & 0o777, 0o600);

    await host.restart();
    receipts.push((await sealDecision(host.url)).receipt);
    const ids = await Promise.all(receipts.map((receipt) => verifiedKeyId(host.url, receipt)));
    assert.equal(new Set(ids).size, count);
    assert.match(stdout, new RegExp(`Key ${ids.at(-2)} is retired.* uses ${ids.at(-1)}`));
  }
});

test("a key in the environment rotates by listing the published keys as retired", async (t) => {
  const env = { QUORATE_SIGNING_KEY: await keygen() };
  const host = await startHost({ env });
  t.after(() => host.stop());
  const { receipt } = await sealDecision(host.url);
  const old = await verifiedKeyId(host.url, receipt);
  const { keys } = await (await fetch(`${host.url}/.well-known/grp.json`)).json();
  const QUORATE_RETIRED_KEYS = JSON.stringify(keys);

  // The two steps of docs/deploy.md; between them the signing key is also listed as retired.
  await host.restart({ env: { ...env, QUORATE_RETIRED_KEYS } });
  assert.equal(await verifiedKeyId(host.url, receipt), old);
  await host.restart({ env: { QUORATE_SIGNING_KEY: await keygen(), QUORATE_RETIRED_KEYS } });
  assert.equal(await verifiedKeyId(host.url, receipt), old);
  assert.notEqual(await signerOf(host), old);
});

test("moving to a key in the environment, and back, keeps both keys published", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const { receipt } = await sealDecision(host.url);
  await host.restart({ env: { QUORATE_SIGNING_KEY: await keygen() } });
  const own = await verifiedKeyId(host.url, receipt);
  const later = (await sealDecision(host.url)).receipt;
  await host.restart({ env: { QUORATE_TOKEN: "for the verifier" } });
  assert.equal(await signerOf(host), own);
  assert.notEqual(await verifiedKeyId(host.url, later), own);
});

test("a new key under an earlier key's name is refused, with where that one is", async () => {
  const named = async () => ({
    QUORATE_SIGNING_KEY: (await keygen()).replace("{", '{"kid":"main",'),
  });
  const host = await startHost();
  await host.restart({ env: await named() });
  await assert.rejects(host.restart({ env: await named() }), /keys.json has the kid "main"/);
});

test("rotate-key refuses when it would not change the key in use", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const before = readFileSync(join(host.data, "keys.json"), "utf8");

  for (const [data, env, message] of [
    [host.data, {}, /in use by process/],
    [host.data, { QUORATE_SIGNING_KEY: await keygen() }, /QUORATE_SIGNING_KEY is set/],
    [temporaryFolder(), {}, /not a Quorate data folder/],
  ]) {
    const { status, output } = await runLauncher(["rotate-key", "--data", data], { env });
    assert.equal(status, 1);
    assert.match(output, message);
  }
  assert.equal(readFileSync(join(host.data, "keys.json"), "utf8"), before);
});

test("a damaged or lost key file is never replaced by a new key", async () => {
  const host = await startHost();
  await sealDecision(host.url);
  await host.stop();
  const keyFile = join(host.data, "keys.json");
  const intact = readFileSync(keyFile, "utf8");

  writeFileSync(keyFile, intact.replace('"d": "', '"d": '));
  await assert.rejects(host.restart(), /keys.json is not valid JSON/);
  assert.ok(!host.log().includes(JSON.parse(intact).signing.d.slice(0, 8)));
  writeFileSync(keyFile, "{}");
  await assert.rejects(host.restart(), /keys.json is damaged/);
  rmSync(keyFile);
  await assert.rejects(host.restart(), /holds rooms but no key/);
  assert.ok(!existsSync(keyFile));
});
