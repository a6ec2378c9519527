// A2A: each decision as a task, with its rules and its receipt.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ListTasksRequest } from "@a2a-js/sdk";
import {
  act,
  as,
  CANCELED,
  COMPLETED,
  client,
  EXTENSION,
  host,
  INPUT_REQUIRED,
  LUNCH,
  receiptOf,
  rpc,
  say,
  seatAt,
  useA2a,
} from "../support/a2a.js";
import { inParallel } from "../support/async.js";
import { apiOf, ok, send } from "../support/http.js";
import { admit, claimsOf, createRoom } from "../support/seats.js";

useA2a();

test("each of several decisions is a task with its own receipt, whatever the order of sealing", async () => {
  const config = { type: "persistent", max_open_decisions: 2, early_close: true };
  const { slug: contextId, token } = await createRoom(host, { ...LUNCH, config });
  const chair = seatAt(contextId, { token });
  for (let n = 2; n <= 8; n++) {
    const { id: taskId } = await say(token, [act("ask", LUNCH)], { contextId });
    assert.equal(taskId, `${contextId}.${n}`);
    await say(token, [act("choose", { choice: 2 })], { taskId });
  }
  const list = (pageToken) =>
    client.listTasks(ListTasksRequest.fromJSON({ contextId, pageSize: 5, pageToken }), as(token));
  const newer = await list();
  const older = await list(newer.nextPageToken);
  assert.deepEqual([newer.totalSize, newer.tasks[0].id], [8, `${contextId}.8`]);
  const states = older.tasks.map((task) => task.status.state);
  assert.deepEqual([states, older.nextPageToken], [[COMPLETED, COMPLETED, INPUT_REQUIRED], ""]);

  const metadata = { "grp:reason": "Too late for lunch" };
  const canceled = await client.cancelTask({ id: `${contextId}.1`, metadata }, as(token));
  assert.equal(canceled.status.state, CANCELED);
  assert.match(JSON.stringify(claimsOf(receiptOf(canceled))), /Too late for lunch/);
  for (const { seq, receipt_jws } of (await chair.outcome()).decisions) {
    const task = await client.getTask({ id: `${contextId}.${seq}` }, as(token));
    assert.equal(receiptOf(task), receipt_jws);
  }
});

test("a receipt is found however far from its number it sealed, and a huge one is pointed to", async () => {
  const config = { type: "persistent", max_open_decisions: 2, early_close: true };
  const chair = await createRoom(host, { ...LUNCH, config });
  for (let decision = 2; decision <= 102; decision++) {
    await chair.call("ask", LUNCH);
    await chair.cancelDecision("Asked already", { decision });
  }
  const task = await client.cancelTask({ id: chair.slug }, as(chair.token));
  assert.equal(task.id, `${chair.slug}.1`);
  assert.equal(receiptOf(task), (await chair.outcome()).decisions.at(-1).receipt_jws);

  // Any more ballots would be put in pages, outside the receipt.
  const voters = await inParallel(8, 1, () => admit(chair));
  await chair.ask("Which?", { options: ["a", "b"].map((it) => it.repeat(499_000)) });
  await chair.updateRoomSettings({ quorum: 8 });
  for (const voter of voters) await voter.choose(1);
  const huge = await client.getTask({ id: chair.slug }, as(chair.token));
  const url = `${apiOf(chair)}/decisions/103/receipt`;
  assert.deepEqual(huge.artifacts[0].parts[0].content, { $case: "url", value: url });
  assert.ok((await ok(send(url, { token: chair.token }))).receipt_jws.length > 8 << 20);
});

test("a long receipt is streamed into its task, under the extension's header", async () => {
  const options = ["a".repeat(400_000), "b"];
  const chair = await createRoom(host, { ...LUNCH, options, config: { early_close: true } });
  const headers = {
    "a2a-version": "1.0",
    "a2a-extensions": EXTENSION,
    authorization: `Bearer ${chair.token}`,
  };
  const message = { messageId: "1", contextId: chair.slug, parts: [act("choose", { choice: 1 })] };
  const sent = await rpc(
    "SendMessage",
    { message, configuration: { returnImmediately: true } },
    headers,
  );
  const read = await rpc("GetTask", { id: chair.slug }, headers);
  const { receipt_jws } = await chair.readReceipt(1);
  for (const task of [sent.body.result.task, read.body.result])
    assert.equal(task.artifacts[0].parts[0].text, receipt_jws);
  for (const response of [sent, read])
    assert.equal(response.headers.get("a2a-extensions"), EXTENSION);
});

test("tasks are listed by their last update, and filtered by state and time", async () => {
  const config = { type: "persistent", max_open_decisions: 5, early_close: true };
  const chair = await createRoom(host, { config });
  const planner = await admit(chair, "Planner");
  const later = async (operation, body, member = chair) => {
    await sleep(3);
    await member.call(operation, body);
  };
  for (let n = 1; n <= 5; n++) await later("ask", LUNCH);
  await later("cancel_decision", { decision: 4, reason: "Asked already" });
  await later("choose", { decision: 2, choice: 1 });
  await later("choose", { decision: 1, choice: 1 });
  await later("choose", { decision: 1, choice: 1 }, planner);

  const list = async (params) => {
    const headers = { "a2a-version": "1.0", authorization: `Bearer ${chair.token}` };
    return (await ok(rpc("ListTasks", { contextId: chair.slug, ...params }, headers))).result;
  };
  const numbers = async (params) => {
    const [found, totals] = [[], new Set()];
    let pageToken = "";
    do {
      const page = await list({ ...params, pageSize: 2, pageToken });
      found.push(...page.tasks.map((task) => task.metadata["grp:decision"].seq));
      totals.add(page.totalSize);
      pageToken = page.nextPageToken;
    } while (pageToken);
    assert.deepEqual([...totals], [found.length]);
    return found;
  };
  assert.deepEqual(await numbers(), [1, 2, 4, 5, 3]);
  const states = {
    COMPLETED: [1],
    WORKING: [2],
    CANCELED: [4],
    INPUT_REQUIRED: [5, 3],
    FAILED: [],
  };
  for (const [state, expected] of Object.entries(states)) {
    assert.deepEqual(await numbers({ status: `TASK_STATE_${state}` }), expected, state);
  }
  const { tasks } = await list();
  assert.ok(tasks.every((task) => !("artifacts" in task)));
  for (const [n, { status }] of tasks.entries()) {
    const expected = [1, 2, 4, 5, 3].slice(0, n + 1);
    assert.deepEqual(await numbers({ statusTimestampAfter: status.timestamp }), expected);
  }
  const withReceipts = await list({ includeArtifacts: true, pageSize: 2 });
  const { receipt_jws } = await chair.readReceipt(1);
  assert.deepEqual(
    withReceipts.tasks.map((task) => task.artifacts.map((it) => it.parts[0].text)),
    [[receipt_jws], []],
  );
});

test("each task has its own decision's rules", async () => {
  const config = { type: "persistent", max_open_decisions: 2, choice_visibility: "never" };
  const chair = await createRoom(host, { ...LUNCH, config });
  await chair.choose("Soup");
  const settings = { choice_visibility: "live", early_close: true };
  await say(chair.token, [act("update_room_settings", { settings })], { contextId: chair.slug });
  await chair.call("ask", LUNCH);
  const rulesOf = async (seq) => {
    const { metadata } = await client.getTask({ id: `${chair.slug}.${seq}` }, as(chair.token));
    return [metadata["grp:rules"].choices_visible, metadata["grp:rules"].choices_lock];
  };
  assert.deepEqual(await rulesOf(1), ["never", "at_close"]);
  assert.deepEqual(await rulesOf(2), ["live", "when_determined"]);
  const open = (await chair.readRoom()).decisions_open.map((row) => row.choice_visibility);
  assert.deepEqual(open, ["never", "live"]);
});

test("a ruled decision's task states its rules, its winners and whether it carried", async () => {
  const rules = { motion: { at_least: "2/3", of: "roll" } };
  const created = await say(undefined, [
    act("create_room", { config: { rules, early_close: true } }),
  ]);
  const [{ contextId }, token] = [created, created.metadata["grp:creator_token"]];
  const asked = await say(token, [act("ask", LUNCH)], { contextId });
  assert.match(asked.metadata["grp:decision"].rules, /2\/3/);
  const task = await say(token, [act("choose", { choice: "Soup" })], { contextId, wait: true });
  const { winners, carried } = task.metadata["grp:decision"];
  assert.deepEqual([task.status.state, winners, carried], [COMPLETED, ["Soup"], true]);
  assert.match(task.status.message.parts[0].content.value, /the motion was carried/);
});
