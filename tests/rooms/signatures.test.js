// The host checks a ballot's signature with the runtime's Ed25519, which is less strict than a verifier.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { test } from "node:test";
import { createKey, signResponse } from "quorate";
import { startHost } from "../support/host.js";
import { ok, sendAs } from "../support/http.js";
import { createRoom } from "../support/seats.js";

const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;

const bytesOf = (text) => Buffer.from(text, "base64url");
const numberIn = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString("hex")}`);
const littleEndian = (number) =>
  Buffer.from(number.toString(16).padStart(64, "0"), "hex").reverse();
const sha512 = (...parts) => hash("sha512", Buffer.concat(parts), "buffer");

/** Satisfies RFC 8032's equation with the neutral point for `R`. */
function withSmallR(key, input) {
  const secret =
    (numberIn(sha512(bytesOf(key.d)).subarray(0, 32)) & (2n ** 254n - 8n)) | (2n ** 254n);
  const r = littleEndian(1n);
  const k = numberIn(sha512(r, bytesOf(key.x), Buffer.from(input)));
  return Buffer.concat([r, littleEndian((k * secret) % ORDER)]);
}

test("a voter cannot cast a signature that would make the receipt fail", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const [key, config] = [createKey(), { rules: { signed: true }, early_close: true }];
  const seat = await createRoom(host, { config, key });
  await seat.ask("Lunch?", { options: ["Soup", "Salad"] });
  const read = await seat.readDecision(1);
  const honest = signResponse({ key, decision: { ...read, ...read.decision }, choice: "Soup" });
  const [, input, signature] = honest.signature.match(/^(.*)\.(.*)$/);
  const [r, s] = [0, 32].map((at) => bytesOf(signature).subarray(at, at + 32));

  const odd = [
    withSmallR(key, input),
    Buffer.concat([r, littleEndian(numberIn(s) + ORDER)]),
    Buffer.concat([r, littleEndian(numberIn(s) ^ 1n)]),
  ];
  for (const bytes of odd) {
    const body = { ...honest, signature: `${input}.${bytes.toString("base64url")}` };
    const refusal = await sendAs(seat, "POST", "/choose", { body });
    assert.match(refusal.body.error.message, /does not match the key/);
  }
  await ok(sendAs(seat, "POST", "/choose", { body: honest }));
  assert.equal((await seat.verify()).voters, "verified");
});
