// Running wrangler in a test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "./host.js";

export const wrangler = fileURLToPath(
  new URL("../../node_modules/wrangler/bin/wrangler.js", import.meta.url),
);

// No telemetry or look-ups, and none of the developer's own wrangler state.
export const env = {
  ...process.env,
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  NO_COLOR: "1",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_LOG_PATH: temporaryFolder(),
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_SEND_METRICS: "false",
  XDG_CONFIG_HOME: temporaryFolder(),
};

/** Starts `wrangler dev` for the length of a test, and resolves to its URL. */
export async function wranglerDev(t, cwd, variables) {
  const state = temporaryFolder();
  writeFileSync(join(state, "vars"), variables);
  const args = ["dev", "--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0"];
  const files = ["--persist-to", state, "--env-file", join(state, "vars")];
  const child = spawn(process.execPath, [wrangler, ...args, ...files], { cwd, env });
  const closed = once(child, "close");
  let output = "";
  t.after(async () => {
    child.kill();
    await closed;
    assert.doesNotMatch(output, /crashed unexpectedly|panicked at/);
  });
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const ready = output.match(/Ready on (http:\S+)\s/);
        if (ready) resolve(ready[1]);
      });
    }
    closed.then(() => reject(new Error(`wrangler dev ended:\n${output}`)));
  });
}
