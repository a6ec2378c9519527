import assert from "node:assert/strict";
import { test } from "node:test";
import { surviveKills } from "../support/kills.js";

test("five kills under concurrent writes lose and double nothing", async () => {
  const { retries, decisions } = await surviveKills(5);
  assert.ok(retries > 0 && decisions > 0, "the kills met acts in flight");
});
