// Every route below /admin, by every kind of caller.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isExposed } from "../../worker/launcher/admin/client.js";
import {
  ADMIN_KEY,
  administer,
  command,
  fails,
  LUNCH,
  startAdministered,
} from "../support/admin.js";
import { startHost } from "../support/host.js";
import { ok, refused, send, sendAs } from "../support/http.js";
import { startIssuer } from "../support/loopback.js";
import { admit, createRoom, eventsOf } from "../support/seats.js";

const CREATION_KEY = "a-creation-key-for-tests";
const PASSWORD = "correct horse battery";

/** From the host's own table, so that no new route can go untried. */
function routes(slug) {
  const source = readFileSync(new URL("../../worker/src/admin/routes.rs", import.meta.url), "utf8");
  let path;
  return [...source.matchAll(/"(\/[^"]*)",|\("([A-Z]+)", "\w+"/g)].flatMap(([, found, method]) => {
    path = found?.replace("{class}", "RoomObject").replace("{name}", slug) ?? path;
    return method ? [[method, path]] : [];
  });
}

test("nothing but the administrator's key reaches /admin, and no other site's page", async (t) => {
  const issuer = await startIssuer();
  t.after(issuer.stop);
  const env = { QUORATE_CREATION_KEYS: CREATION_KEY, QUORATE_LOOPBACK_ORIGINS: issuer.url };
  const host = await startAdministered(t, { env });
  const organiser = await createRoom(host, {
    ...LUNCH,
    password: PASSWORD,
    creation_key: CREATION_KEY,
  });
  const { invite_token } = await organiser.inviteToRoom("Guest");
  const member = await admit(organiser, { password: PASSWORD });
  const mandate = await issuer.issue();
  await admit(organiser, { password: PASSWORD, mandate });
  const before = await eventsOf(organiser);

  const bearer = (token) => ({ authorization: `Bearer ${token}` });
  const [missing, wrong] = [
    [401, "auth.required"],
    [401, "auth.invalid_token"],
  ];
  const foreign = [403, "vendor:quorate:origin_refused"];
  const callers = [
    [{}, missing],
    [{ "x-room-password": PASSWORD }, missing],
    [{ "x-mandate": mandate }, missing],
    [{ "x-creation-key": CREATION_KEY }, missing],
    [{ cookie: `key=${ADMIN_KEY}`, "x-creation-key": ADMIN_KEY }, missing],
    ...[organiser.token, member.token, invite_token, PASSWORD, CREATION_KEY, mandate]
      .concat(ADMIN_KEY.slice(0, -1), `${ADMIN_KEY}x`)
      .map((token) => [bearer(token), wrong]),
    ...["https://other.example", "http://localhost:5173", "null"].map((origin) => [
      { ...bearer(ADMIN_KEY), origin },
      foreign,
    ]),
  ];
  const all = routes(organiser.slug);
  assert.ok(all.length >= 19);
  for (const [method, path] of all) {
    const url = `${host.url}/admin${path}`;
    for (const [headers, [status, code]] of callers) {
      const response = await send(url, { method, headers });
      await refused(response, status, code);
      assert.equal(response.headers.get("access-control-allow-origin"), null);
    }
    const preflight = { origin: "https://other.example", "access-control-request-method": method };
    await refused(send(url, { method: "OPTIONS", headers: preflight }), ...foreign);
  }
  assert.deepEqual(await eventsOf(organiser), before);

  const own = await send(`${host.url}/admin/rooms`, {
    token: ADMIN_KEY,
    headers: { origin: host.url },
  });
  assert.deepEqual([own.status, own.headers.get("access-control-allow-origin")], [200, null]);
  await refused(sendAs(organiser, "GET", "/export", { token: ADMIN_KEY }), ...wrong);
  assert.equal((await administer(host, "PUT", "/rooms")).headers.get("allow"), "GET");
  assert.ok(!host.log().includes(ADMIN_KEY));
});

test("without keys nothing below /admin exists, and a command says why", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const room = await createRoom(host);
  for (const [method, path] of [["GET", ""], ...routes(room.slug)]) {
    await refused(administer(host, method, path), 404, "vendor:quorate:not_found");
  }
  await ok(sendAs(room, "GET"));
  await fails(command(host, ["rooms"]), /Give it QUORATE_ADMIN_KEYS/);
  await fails(
    command(host, ["rooms"], { env: { QUORATE_ADMIN_KEY: "" } }),
    /Set QUORATE_ADMIN_KEY/,
  );
});

test("a key must be long, and no creation key", async () => {
  for (const [env, message] of [
    [{ QUORATE_ADMIN_KEYS: "short" }, /QUORATE_ADMIN_KEYS: each key needs at least 16/],
    [{ QUORATE_ADMIN_KEYS: ADMIN_KEY, QUORATE_CREATION_KEYS: ADMIN_KEY }, /also a creation key/],
  ]) {
    await assert.rejects(startHost({ env }), message);
  }
});

test("a key is kept off plain HTTP, except on this machine", () => {
  const exposed = ["http://rooms.example", "http://127.0.0.1.example", "http://192.0.2.1:3001"];
  const safe = [
    "https://rooms.example",
    "http://localhost:1",
    "http://127.0.0.1",
    "http://[::1]:1",
  ];
  assert.deepEqual([...exposed, ...safe].filter(isExposed), exposed);
});
