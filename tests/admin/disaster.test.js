import { rmSync } from "node:fs";
import { test } from "node:test";
import { startAdministered } from "../support/admin.js";
import { surviveDisaster } from "../support/disaster.js";

test("200 rooms under load outlive their host, a killed backup and a killed restore", async (t) => {
  const host = await startAdministered(t);
  const destroy = () => host.kill().then(() => rmSync(host.data, { recursive: true }));
  await surviveDisaster(t, host, { destroy, kills: true });
});
