// The shipped systemd unit and Caddy file, with the host behind the real Caddy, and `doctor`.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { fileURLToPath } from "node:url";
import { debianProgram } from "../../scripts/setup/debian-programs.js";
import { which } from "../../scripts/shell.js";
import {
  command,
  fails,
  LUNCH,
  openSocket,
  startAdministered,
  succeeds,
  verifies,
} from "../support/admin.js";
import { eventually } from "../support/async.js";
import { temporaryFolder } from "../support/host.js";
import { refused, send } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { createRoom } from "../support/seats.js";

const path = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
const UNIT = readFileSync(path("worker/deploy/quorate.service"), "utf8");

/** The public URL must be known before either server starts. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Runs the shipped file on loopback, under Caddy's own CA. Resolves to that CA's file. */
async function startCaddy(t, publicUrl, host) {
  const folder = temporaryFolder();
  const options = `{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
    ocsp_stapling off
  }\n`;
  const shipped = readFileSync(path("worker/deploy/Caddyfile"), "utf8");
  const site = shipped.replace("grp.example.org", publicUrl).replace(":3001", `:${host.port}`);
  writeFileSync(join(folder, "Caddyfile"), options + site);
  const env = { HOME: folder, XDG_DATA_HOME: folder, XDG_CONFIG_HOME: folder };
  const caddy = spawn(await debianProgram("caddy"), ["run"], { cwd: folder, env });
  let output = "";
  caddy.stderr.on("data", (text) => {
    output += text;
  });
  t.after(() => caddy.kill("SIGKILL"));
  await eventually(() => {
    assert.equal(caddy.exitCode, null, output);
    return output.includes("certificate obtained successfully");
  });
  return join(folder, "caddy/pki/authorities/local/root.crt");
}

test("behind Caddy, with the unit's settings: TLS, streams, sockets and clients", async (t) => {
  const site = { url: `https://localhost:${await freePort()}` };
  const settings = Object.fromEntries(
    [...UNIT.matchAll(/^Environment=(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
  const env = { ...settings, QUORATE_PUBLIC_URL: site.url, QUORATE_CREATIONS_PER_HOUR: "1" };
  const host = await startAdministered(t, { env });
  const authority = await startCaddy(t, site.url, host);
  await fails(command(site, ["doctor"]), /does not answer.*valid certificate/s);
  const trusting = { env: { NODE_EXTRA_CA_CERTS: authority } };
  setDefaultCACertificates([...getCACertificates(), readFileSync(authority, "utf8")]);

  const room = await createRoom(site, { ...LUNCH, config: { early_close: true } });
  const [socket, events] = [await openSocket(room), room.streamEvents({ since_seq: 2 })];
  const [messages, event] = [[], events.next()];
  socket.addEventListener("message", ({ data }) => messages.push(data));
  await room.discuss("Through the proxy.");
  await eventually(() => messages.some((text) => text.includes("Through the proxy")));
  assert.equal((await event).value.event_type, "discussion.posted");
  const waiting = room.nextAction({ for: "completion", wait: 50 });
  await room.choose("Soup");
  assert.notEqual((await waiting).status, "timeout");
  await verifies(room);
  await events.return();
  socket.close();

  // Caddy drops the address that a client claims for itself.
  const claimed = { body: {}, headers: { "x-forwarded-for": "192.0.2.7" } };
  await refused(send(`${site.url}/api/rooms`, claimed), 429, "rate_limit.exceeded");
  const backup = join(temporaryFolder(), "backup");
  await succeeds(command(site, ["backup", "--to", backup], trusting));
  const findings = await succeeds(command(site, ["doctor"], trusting));
  for (const part of [
    "Event streams",
    "WebSockets",
    "This client is seen as 127.0.0.1",
    "The last backup",
  ]) {
    assert.match(findings, new RegExp(`^ok +${part}`, "m"));
  }
});

test("doctor finds a proxy that buffers, drops upgrades and hides clients", async (t) => {
  const host = await startAdministered(t);
  const proxy = await startServer(({ method, path, headers }, response) => {
    const { upgrade: _, connection: __, ...passed } = headers;
    if (headers["user-agent"]?.includes("Python")) return response.writeHead(403).end();
    const options = { method, headers: { ...passed, "x-forwarded-for": "192.0.2.7" } };
    request(host.url + path, options, async (incoming) => {
      const body = await buffer(incoming);
      response.writeHead(incoming.statusCode).end(body);
    }).end();
  });
  t.after(proxy.stop);
  const { status, output } = await command(proxy, ["doctor"]);
  assert.equal(status, 1);
  for (const remedy of [
    "Browser Integrity Check",
    "--public-url",
    "QUORATE_TRUSTED_PROXY_HEADER",
    "proxy_buffering off",
    "Upgrade and Connection",
  ]) {
    assert.match(output, new RegExp(`PROBLEM.*\n.*${remedy}`));
  }
  assert.match(output, /warning +No live backup/);
  await fails(command(host, ["doctor"], { env: { QUORATE_ADMIN_KEY: "wrong" } }), /not an admin/);
  await host.stop();
  await fails(command(host, ["doctor"]), /does not answer: ECONNREFUSED/);
});

const analyze = which("systemd-analyze");
test("systemd accepts the unit", { skip: !analyze && "this machine has no systemd" }, () => {
  const [, program] = UNIT.match(/^ExecStart=(\S+)/m);
  const file = join(temporaryFolder(), "quorate.service");
  writeFileSync(file, UNIT.replace(program, path("worker/launcher/cli.js")));
  const { status, stdout, stderr } = spawnSync(analyze, ["verify", file], { encoding: "utf8" });
  assert.deepEqual([status, stdout + stderr], [0, ""]);
});
