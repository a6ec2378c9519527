import assert from "node:assert/strict";
import { test } from "node:test";
import { surviveKills } from "../support/kills.js";

test("fifty kills under concurrent writes lose and double nothing", async (t) => {
  const totals = await surviveKills(50, 2);
  assert.ok(totals.retries > 0 && totals.decisions > 0, "the kills met acts in flight");
  t.diagnostic(JSON.stringify(totals));
});
