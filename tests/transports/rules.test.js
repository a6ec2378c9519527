// Weights, proxies and trackers, as an agent uses them over MCP and A2A.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findBallot, readReceipt, verifyReceipt } from "quorate";
import { act, host, LUNCH, repliesOf, say, useA2a } from "../support/a2a.js";
import { eventually } from "../support/async.js";
import { discover } from "../support/http.js";
import { connectMcp } from "../support/mcp.js";
import { claimsOf } from "../support/seats.js";

useA2a();

/** Each resolves to a function that calls an operation, and resolves to its reply. */
const TRANSPORTS = {
  async MCP(t) {
    const mcp = await connectMcp(`${host.url}/mcp/host`);
    t.after(mcp.close);
    return mcp.call;
  },
  A2A() {
    return async (operation, { slug: contextId, token, ...args }) => {
      const reply = await say(token, [act(operation, args)], { contextId });
      return repliesOf(reply.status?.message ?? reply)[0];
    };
  },
};

/** A room of an organiser and two invitees, each as the `{slug, token}` of their calls. */
async function seat(call, config, weights = []) {
  const { slug, creator_token: token } = await call("create_room", { config });
  const members = [{ slug, token }];
  for (const [n, label] of ["Flat 1", "Flat 2"].entries()) {
    const invited = await call("invite_to_room", { slug, token, label, weight: weights[n] });
    const joined = await call("join_room", { slug, invite: invited.invite_token });
    members.push({ slug, token: joined.participant_token });
  }
  return members;
}

async function receiptFor(call, member) {
  const sealed = async () => (await call("outcome", member)).decisions[0];
  const { receipt_jws } = await eventually(sealed);
  assert.equal(verifyReceipt(receipt_jws, await discover(host)).replay, "verified");
  return receipt_jws;
}

for (const [name, connect] of Object.entries(TRANSPORTS)) {
  test(`${name}: a proxy casts a member's weight, which decides`, async (t) => {
    const call = await connect(t);
    const [chair, proxy, absent] = await seat(
      call,
      { rules: { quorum: 8 }, early_close: true },
      [1, 5],
    );
    await call("update_member_role", { ...chair, participant: "Flat 1", weight: 2 });
    await call("set_proxy", { ...absent, to: "Flat 1" });
    await call("ask", { ...chair, ...LUNCH });
    for (const member of [chair, proxy]) await call("choose", { ...member, choice: "Soup" });
    await call("choose", { ...proxy, choice: "Salad", for: "Flat 2" });

    const receipt = await receiptFor(call, chair);
    const { winner, tallies } = readReceipt(receipt);
    assert.deepEqual([winner, tallies], ["Salad", { Soup: 3, Salad: 5 }]);
    const { roll } = claimsOf(receipt).grp;
    assert.deepEqual(
      roll.map((it) => [it.weight, it.cast_by]),
      [
        [1, undefined],
        [2, undefined],
        [5, roll[1].agent_id],
      ],
    );
  });

  test(`${name}: a tracker, sent or received, finds its anonymous ballot`, async (t) => {
    const call = await connect(t);
    const [chair, first, second] = await seat(call, { rules: { choice_visibility: "anonymous" } });
    await call("ask", { ...chair, ...LUNCH, voting_window: 3 });
    const own = "a secret of my own";
    const [, { tracker }] = await Promise.all([
      call("choose", { ...first, choice: "Soup", tracker: own }),
      call("choose", { ...second, choice: "Salad" }),
    ]);

    const receipt = await receiptFor(call, chair);
    assert.deepEqual(
      [own, tracker, "nobody's tracker"].map((it) => findBallot(receipt, it)?.choice),
      ["Soup", "Salad", undefined],
    );
  });
}
