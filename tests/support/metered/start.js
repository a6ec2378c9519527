// Runs the Worker on workerd with counters for what local runs do not enforce or bill.

import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { parse, stringify } from "smol-toml";
import { generateKey } from "../../../worker/launcher/keys.js";
import { startPlainWorker, temporaryFolder } from "../host.js";
import { ok, send } from "../http.js";

/** Without the first, the Worker takes itself to be on Cloudflare. The cache is Cloudflare's. */
const ON_WORKERD = { QUORATE_RUNTIME: "workerd", QUORATE_ROOM_CACHE_MB: "40" };

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Like `startPlainWorker`, with `read()` for the counters and `during(work)` for their change. */
export async function startMeteredHost({ vars: given = ON_WORKERD, ...options } = {}) {
  const folder = temporaryFolder();
  const [entryPoints, outfile] = [[path("worker.js")], join(folder, "index.js")];
  const external = ["cloudflare:*", "*.wasm"];
  await build({ entryPoints, outfile, external, bundle: true, format: "esm", logLevel: "error" });
  copyFileSync(path("../../../worker/build/index_bg.wasm"), join(folder, "index_bg.wasm"));
  const deployment = parse(readFileSync(path("../../../wrangler.toml"), "utf8"));
  const vars = { ...given, QUORATE_SIGNING_KEY: JSON.stringify(generateKey()) };
  const file = join(folder, "wrangler.toml");
  writeFileSync(file, stringify({ ...deployment, main: "index.js", vars }));

  const host = await startPlainWorker(file, options);
  const read = () => ok(send(`${host.url}/meter`));
  const during = async (work) => {
    const before = await read();
    await work();
    const after = Object.entries(await read());
    return Object.fromEntries(after.map(([name, count]) => [name, count - before[name]]));
  };
  return { ...host, read, during };
}
