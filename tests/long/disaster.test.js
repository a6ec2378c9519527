import { rmSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { generateKey } from "../../worker/launcher/keys.js";
import { ADMIN_KEY, startAdministered } from "../support/admin.js";
import { surviveDisaster } from "../support/disaster.js";
import { wranglerDev } from "../support/wrangler.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

for (const kills of [false, true]) {
  const midway = kills ? ", with the backup and the restore killed midway" : "";
  test(`200 rooms under load outlive their host${midway}`, async (t) => {
    const host = await startAdministered(t);
    const destroy = () => host.kill().then(() => rmSync(host.data, { recursive: true }));
    await surviveDisaster(t, host, { destroy, kills });
  });

  test(`200 rooms go from wrangler dev to workerd${midway}`, async (t) => {
    const variables = `QUORATE_SIGNING_KEY='${JSON.stringify(generateKey())}'
QUORATE_ADMIN_KEYS=${ADMIN_KEY}\n`;
    let destroy;
    const after = (stop) => {
      destroy = stop;
      t.after(stop);
    };
    const url = await wranglerDev({ after }, root, variables);
    await surviveDisaster(t, { url }, { destroy, kills });
  });
}
