// `quorate/operations`: the table as data, and its types.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { operations } from "quorate/operations";
import { startHost, temporaryFolder } from "../support/host.js";
import { ok, send } from "../support/http.js";
import { restOperations } from "../support/operations.js";
import { reopen } from "../support/seats.js";

const modules = fileURLToPath(new URL("../../node_modules", import.meta.url));

test("the table has the host's routes, and the types fit its real replies", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const served = [...restOperations(await ok(send(`${host.url}/v1/openapi.json`)))];
  const routes = served.filter(([, { path }]) => path.startsWith("/api/rooms"));
  assert.deepEqual(
    Object.values(operations)
      .flatMap(({ name, verb, path }) => (path ? [[name, verb, path]] : []))
      .sort(),
    routes.map(([name, { method, path }]) => [name, method, path]).sort(),
  );
  assert.equal(operations.revoke_invite.target, "code");

  const body = { question: "Lunch?", options: ["Soup", "Salad"] };
  const created = await ok(send(`${host.url}/api/rooms`, { body }));
  const room = reopen(created, { token: created.creator_token });
  const replies = [
    ["create_room", created],
    ["next_action", await room.nextAction()],
    ["choose", await room.choose("Soup")],
    ["invite_to_room", await room.inviteToRoom("Bo")],
    ["read_room", await room.readRoom()],
    ["read_room", await room.readRoom({ since: 0 })],
    ["read_room", await room.readRoom({ include: "full" })],
    ["cancel_decision", await room.cancelDecision("Too late")],
    ["export_room", await room.exportRoom()],
  ];
  const cwd = temporaryFolder();
  symlinkSync(modules, join(cwd, "node_modules"));
  writeFileSync(
    join(cwd, "use.mts"),
    `import { operations, type ReplyOf, type RequestOf } from "quorate/operations";
    ${replies.map(([name, it]) => `(${JSON.stringify(it)}) satisfies ReplyOf<"${name}">;`).join("\n")}
    operations.choose.verb satisfies "POST";
    ({ choice: ["Soup", 2] }) satisfies RequestOf<"choose">;
    // @ts-expect-error
    ({ rationale: "No choice" }) satisfies RequestOf<"choose">;
    // @ts-expect-error
    ({ config: { mechanism: "dice" } }) satisfies RequestOf<"create_room">;
    // @ts-expect-error
    ({ ok: true }) satisfies ReplyOf<"choose">;`,
  );
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "use.mts"];
  await promisify(execFile)(join(modules, ".bin/tsc"), flags, { cwd }).catch((error) =>
    assert.fail(error.stdout),
  );
});
