// Times the host beside the floor: a bare JavaScript Durable Object on the same workerd.

import { fileURLToPath } from "node:url";
import { startHost, startPlainWorker } from "../support/host.js";
import { startIssuer } from "../support/loopback.js";
import * as choosing from "./host/choosing.js";
import * as reading from "./host/reading.js";
import * as scale from "./host/scale.js";
import * as waking from "./host/waking.js";

const FLOOR = fileURLToPath(new URL("floor/wrangler.toml", import.meta.url));

export async function* rows({ wanted }) {
  const issuer = await startIssuer({ maxAge: 300 });
  for (const part of [choosing, reading, waking, scale].flatMap(Object.values)) {
    if (!wanted(part.name)) continue;
    // Each part has servers of its own, so that none inherits another's rooms or garbage.
    const host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: issuer.url } });
    const floor = await startPlainWorker(FLOOR);
    yield* await part({ host, floor, issuer });
    await Promise.all([host.stop(), floor.stop()]);
  }
  await issuer.stop();
}
