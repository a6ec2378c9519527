// Requests generated from the served OpenAPI document: none may cause a 5xx, a panic, or a
// response that the document does not describe.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";
import { stringify } from "smol-toml";
import { cached } from "../../scripts/setup/cache.js";
import { run } from "../../scripts/shell.js";
import { startHost, temporaryFolder } from "../support/host.js";
import { createRoom } from "../support/seats.js";

const VERSION = "4.32.5";
const CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance";
/**
 * Each of these gets a room to itself. Most would spoil it for the rest; and where nothing else
 * happens, no event is ever sent to a generated webhook address.
 */
const ALONE = ["register_webhook", "close_room", "cancel_decision", "update_room_settings"];

let host;
let program;
before(async () => {
  const bin = await cached(`schemathesis-${VERSION}`, async (prefix) => {
    await run("python3", ["-m", "venv", prefix]);
    await run(join(prefix, "bin", "pip"), ["install", "--quiet", `schemathesis==${VERSION}`]);
  });
  program = join(bin, "schemathesis");
  host = await startHost({ env: { QUORATE_STREAM_SECONDS: "1" } });
});
after(() => host.stop());

async function generateRequests(t, filter, mechanism = "simple_majority") {
  const config = { mechanism, max_open_decisions: 5 };
  const { slug, token } = await createRoom(host, {
    question: "Which?",
    options: ["0", "a"],
    config,
  });
  const cwd = temporaryFolder();
  const parameters = { "path.slug": slug, "query.wait": 0 };
  writeFileSync(join(cwd, "schemathesis.toml"), stringify({ parameters }));
  const args = [
    ...["run", `${host.url}/v1/openapi.json`, "--header", `Authorization: Bearer ${token}`],
    ...["--checks", CHECKS, "--phases", "coverage,fuzzing", "--seed", "1", "--no-color"],
    ...["--suppress-health-check", "all", "--warnings", "off", ...filter],
  ];
  const { stdout } = await promisify(execFile)(program, args, { cwd }).catch((error) =>
    assert.fail(error.stdout + error.stderr),
  );
  t.diagnostic(stdout.match(/\d+ generated.*/)[0]);
}

const excluding = (names) => names.flatMap((name) => ["--exclude-operation-id", name]);
const only = (name) => ["--include-operation-id", name];

test("operations that leave the room usable", (t) =>
  generateRequests(t, excluding([...ALONE, "stream_events"])));

// Each stream takes a second to end.
test("stream_events", (t) =>
  generateRequests(t, [...only("stream_events"), "--max-examples", "10"]));

for (const name of ALONE) test(name, (t) => generateRequests(t, only(name)));

for (const mechanism of ["ranked_choice", "score_vote"]) {
  test(`choose, under ${mechanism}`, (t) => generateRequests(t, only("choose"), mechanism));
}
