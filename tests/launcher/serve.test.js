import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import {
  runLauncher,
  sealDecision,
  startHost,
  storedReceipt,
  temporaryFolder,
} from "../support/host.js";

const isRefused = (error) => error.cause?.code === "ECONNREFUSED";

async function occupy(port) {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  return server;
}

test("it serves on loopback, and keeps its rooms across a restart", async (t) => {
  const host = await startHost({ data: join(temporaryFolder(), "not yet", "données") });
  t.after(() => host.stop());
  assert.match(host.url, /^http:\/\/127\.0\.0\.1:\d+$/);
  assert.equal((await fetch(`${host.url}/healthz`)).status, 200);

  const room = await sealDecision(host.url);
  await host.restart();
  assert.equal(await storedReceipt(host.url, room), room.receipt);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  test(`${signal} stops it cleanly, even with a long-poll open`, async (t) => {
    const host = await startHost();
    t.after(() => host.stop());
    const { slug, token } = await sealDecision(host.url);
    const poll = fetch(`${host.url}/api/rooms/${slug}/next-action?wait=50`, {
      headers: { authorization: `Bearer ${token}` },
    }).catch(() => "cut off");
    await storedReceipt(host.url, { slug, token });

    await host.stop({ signal });
    assert.match(host.log(), /Quorate has stopped/);
    await poll;
    assert.throws(() => process.kill(host.pid, 0), { code: "ESRCH" });
    await assert.rejects(fetch(`${host.url}/healthz`), isRefused);
  });
}

test("a crashed runtime is restarted on the same port, after ever longer pauses", async (t) => {
  const host = await startHost();
  t.after(() => host.stop({ expectCrash: true }));
  const room = await sealDecision(host.url);

  for (let crashes = 1; crashes <= 3; crashes++) {
    process.kill(host.pid, "SIGKILL");
    await host.waitForLog(new RegExp(`(running as process \\d+\\n.*){${crashes + 1}}`, "s"));
    assert.equal(await storedReceipt(host.url, room), room.receipt);
  }
  const logged = host
    .log()
    .match(/^.*runtime_crashed.*$/gm)
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    logged.map((entry) => entry.restart_in_ms),
    [100, 200, 400],
  );
  assert.equal(logged[0].message, "workerd crashed unexpectedly (SIGKILL)");
  await assert.rejects(host.stop(), /The runtime crashed/);
});

test("a restart that fails is tried again", async (t) => {
  const host = await startHost();
  t.after(() => host.stop({ expectCrash: true }));

  // Pausing the launcher lets the test take the port before it can.
  process.kill(host.launcherPid, "SIGSTOP");
  process.kill(host.pid, "SIGKILL");
  let squatter;
  while (!squatter) squatter = await occupy(host.port).catch(() => undefined);
  process.kill(host.launcherPid, "SIGCONT");
  await host.waitForLog(/restart_failed/);

  squatter.close();
  await host.waitForLog(/restart_failed[\s\S]*workerd is running/);
  assert.equal((await fetch(`${host.url}/healthz`)).status, 200);
});

test("a killed launcher takes its runtime with it", async (t) => {
  const first = await startHost();
  const room = await sealDecision(first.url);
  process.kill(first.launcherPid, "SIGKILL");

  // An orphan would still hold both the port and the folder.
  const second = await startHost({ data: first.data, port: first.port });
  t.after(() => second.stop());
  assert.equal(await storedReceipt(second.url, room), room.receipt);
});

test("it listens beyond loopback only with a public URL", async (t) => {
  const data = join(temporaryFolder(), "data");
  const refused = await runLauncher(["serve", "--host", "0.0.0.0", "--port", "0", "--data", data]);
  assert.equal(refused.status, 1);
  assert.match(refused.output, /--public-url/);
  assert.ok(!existsSync(data));

  const args = ["--host", "0.0.0.0", "--public-url", "https://grp.example.org"];
  const host = await startHost({ data, args });
  t.after(() => host.stop());
  const discovery = await fetch(`http://127.0.0.1:${host.port}/.well-known/grp.json`);
  assert.match((await discovery.json()).transports.rest, /^https:\/\/grp\.example\.org/);
});

test("a port in use is named", async (t) => {
  const squatter = await occupy(0);
  t.after(() => squatter.close());
  const { port } = squatter.address();
  const args = ["serve", "--port", `${port}`, "--data", temporaryFolder()];
  const { status, output } = await runLauncher(args);
  assert.equal(status, 1);
  assert.match(output, new RegExp(`127.0.0.1:${port}: the port is already in use`));
});

for (const [name, value] of [
  ["QUORATE_SIGNING_KEY", "not a key"],
  ["QUORATE_SIGNING_KEY", ""],
  ["QUORATE_RETIRED_KEYS", "{}"],
  ["QUORATE_RETIRED_KEYS", '[{"kty":"RSA"}]'],
  ["QUORATE_PUBLIC_URL", "not a URL"],
]) {
  test(`with ${name}=${value} it names the setting and exits`, async () => {
    const args = ["serve", "--port", "0", "--data", temporaryFolder()];
    const { status, output } = await runLauncher(args, { env: { [name]: value } });
    assert.equal(status, 1);
    assert.match(output, new RegExp(`^quorate-host: .*${name}`, "m"));
    assert.doesNotMatch(output, /is ready/);
  });
}

test("a bad command line is explained, with no stack trace", async () => {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, "");
  for (const [args, message] of [
    [[], /Name a command/],
    [["toString"], /no command "toString"/],
    [["serve", "--prot", "1"], /Unknown option '--prot'/],
    [["serve", "extra"], /Unexpected argument 'extra'/],
    [["serve", "--port"], /argument missing/],
    [["serve", "--port", "65536"], /--port must be a number from 0 to 65535/],
    [["serve", "--port", "80a"], /--port must be a number/],
    [["serve", "--data", ""], /--data needs a value/],
    [["serve", "--data", file], /is a file/],
    [["serve", "--data", join(file, "below")], /ENOTDIR/],
    [["backup"], /needs --to DIR/],
  ]) {
    const { status, output } = await runLauncher(args);
    assert.equal(status, 1, output);
    assert.match(output, message);
    assert.doesNotMatch(output, /^\s+at /m);
  }
});

test("--help and --version answer on stdout", async () => {
  assert.match((await runLauncher(["serve", "--help"])).stdout, /^Usage: quorate-host/);
  assert.match((await runLauncher(["--version"])).stdout, /^\d+\.\d+\.\d+\n$/);
});
