// Carrying a seat to another device. Its link holds a code that works once. From that code come the
// claim that the host checks, and a key that the host never sees.

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import {
  bytesToHex,
  bytesToUtf8,
  hexToBytes,
  managedNonce,
  utf8ToBytes,
} from "@noble/ciphers/utils.js";
import { type Client, randomHex } from "../room/client.ts";
import type { KeptSeat } from "./kept.ts";
import { derive } from "./secrets.ts";

type Secrets = Pick<KeptSeat, "token" | "secret" | "hasAgent">;

const cipherOf = (code: string) => managedNonce(xchacha20poly1305)(derive(code, "key"));
const claimOf = (code: string) => bytesToHex(derive(code, "claim"));

/** What to leave with the host, and the fragment of the link that collects it. */
export function packSeat({ id, token, secret, hasAgent }: KeptSeat) {
  const code = randomHex(16);
  const sealed = cipherOf(code).encrypt(utf8ToBytes(JSON.stringify({ token, secret, hasAgent })));
  return { claim: claimOf(code), sealed: bytesToHex(sealed), fragment: `#seat=${id}.${code}` };
}

export async function linkToSeat(client: Client, seat: KeptSeat) {
  const { claim, sealed, fragment } = packSeat(seat);
  const { expires_at } = await client.leaveParcel(claim, sealed);
  return { link: `${location.origin}/room/${seat.slug}${fragment}`, expiresAt: expires_at };
}

/** `named` is what follows `#seat=`. */
export async function collectSeat(
  client: Client,
  named: string,
  idempotency_key: string,
): Promise<Secrets> {
  const [, id, code] = named.match(/^(.+)\.([\da-f]{32})$/) ?? [];
  if (!code) throw new Error("this link is incomplete");
  const { sealed } = await client.collectParcel(id, claimOf(code), { idempotency_key });
  return JSON.parse(bytesToUtf8(cipherOf(code).decrypt(hexToBytes(sealed))));
}
