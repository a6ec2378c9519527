// The package's client, as a page needs it.

import type { OperationName, ReplyOf } from "quorate/operations";
import type { Arguments } from "../../../wasm-pkg/src/client/calls.js";
import { Room } from "../../../wasm-pkg/src/client/room.js";
import type { Access } from "../ui/credential.ts";
import { isRefusal } from "../ui/problem.tsx";

/** A person waits less long than a program. */
const PATIENCE_MS = 4000;
const TIME_LIMIT_MS = 20_000;

export function randomHex(bytes: number) {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function roomUrl(slug: string) {
  return `${location.origin}/r/${slug}`;
}

/** Pressing a button again after a lost answer repeats the same act, and so cannot double it. */
export class Client extends Room {
  /** For each operation, the last call if it got no answer. */
  #unanswered = new Map<string, { request: string; key: string }>();

  constructor(slug: string, access: Access = {}) {
    super(roomUrl(slug), { ...access, patience: PATIENCE_MS });
  }

  override async call<Name extends OperationName>(
    name: Name,
    args: Arguments = {},
  ): Promise<ReplyOf<Name>> {
    const [request, earlier] = [JSON.stringify(args), this.#unanswered.get(name)];
    const key = earlier?.request === request ? earlier.key : randomHex(16);
    this.#unanswered.set(name, { request, key });
    const signal = AbortSignal.timeout(TIME_LIMIT_MS);
    try {
      const reply = await super.call(name, { signal, idempotency_key: key, ...args });
      this.#unanswered.delete(name);
      return reply;
    } catch (error) {
      if (isRefusal(error)) this.#unanswered.delete(name);
      throw error;
    }
  }
}
