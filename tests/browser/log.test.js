// The verifier's check of the audit log.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { generateKey } from "../../worker/launcher/keys.js";
import { runLauncher, sealDecision, startHost } from "../support/host.js";
import { discover, send } from "../support/http.js";
import { hashOf, sealAndLog } from "../support/log.js";
import { assertAccessible, launch, texts, verify, visit } from "./browser.js";

const env = { QUORATE_SIGNING_KEY: JSON.stringify(generateKey()) };
const [host, browser] = await Promise.all([startHost({ env }), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

async function offerFor(t, receipt, keys) {
  const page = await visit(t, browser, `${host.url}/receipt`);
  await verify(page, { source: receipt, keys });
  await page.getByText("Check the host’s audit log", { exact: true }).click();
  return page;
}

async function check(page, since = "") {
  await page.getByLabel("A checkpoint that you saved earlier").fill(since);
  await page.getByRole("button", { name: "Send the hashes and check" }).click();
  const rows = await texts(page, "#log-result li");
  return { rows, checkpoint: await page.locator("#checkpoint").inputValue() };
}

test("the log is asked only on request, after the page has said what that sends", async (t) => {
  const { receipt } = await sealAndLog(host);
  const page = await offerFor(t, receipt);
  await page
    .getByText(/sends each receipt’s hash/)
    .getByText(host.url)
    .waitFor();
  const toLog = () => page.requests.map((it) => it.url()).filter((url) => url.includes("/log/"));
  assert.deepEqual(toLog(), []);

  const { rows, checkpoint } = await check(page);
  assert.match(rows.join(), /committed to every receipt.*Not compared/);
  assert.deepEqual(toLog(), [
    `${host.url}/log/checkpoint`,
    `${host.url}/log/inclusion/${encodeURIComponent(hashOf(receipt))}?size=1`,
  ]);
  await assertAccessible(page);
  await sealAndLog(host);
  assert.match((await check(page, checkpoint)).rows[1], /only grown.*from size 1 to 2/);
});

test("with keys saved before a rotation, the log cannot be checked, and nobody is blamed", async (t) => {
  const rotated = await startHost();
  t.after(() => rotated.stop());
  const { receipt } = await sealAndLog(rotated);
  const { keys } = await discover(rotated);
  await rotated.stop();
  assert.equal((await runLauncher(["rotate-key", "--data", rotated.data])).status, 0);
  await rotated.restart();

  const page = await offerFor(t, receipt, { keys });
  const { rows } = await check(page);
  assert.match(rows[0], /Could not be checked.*the host may have changed its key/);
  assert.match(rows[1], /Could not be checked.*no trusted checkpoint/);
  assert.match((await texts(page, ".verdict h2")).join(), /^Verified/);
});

test("another host's checkpoint is not compared, and nobody is blamed", async (t) => {
  const other = await startHost();
  t.after(() => other.stop());
  await sealAndLog(other);
  const page = await offerFor(t, (await sealAndLog(host)).receipt);
  const { rows } = await check(page, (await send(`${other.url}/log/checkpoint`)).text);
  assert.match(rows[0], /committed to every receipt/);
  assert.match(rows[1], /Not compared.*it is another host.s/);
  assert.match((await texts(page, ".verdict h2")).join(), /^Verified/);
});

test("a host that has started its log afresh is caught, and the receipt is not logged", async (t) => {
  const { receipt } = await sealAndLog(host);
  const page = await offerFor(t, receipt);
  const { checkpoint } = await check(page);
  await host.stop();
  const afresh = await startHost({ env, port: host.port });
  t.after(() => afresh.stop());
  await sealDecision(afresh.url);
  assert.match((await check(page, checkpoint)).rows.join(), /Not logged yet.*does not match/);
  assert.deepEqual(await texts(page, ".verdict h2"), ["Does not verify"]);
});
