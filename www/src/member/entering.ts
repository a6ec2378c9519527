// Ways to come by a seat. Each that uses something up can be repeated after a lost answer.

import { Client, randomHex } from "../room/client.ts";
import { titleOf } from "../room/heading.tsx";
import { Kept, type KeptSeat, keepSeat } from "./kept.ts";
import { digestOf } from "./secrets.ts";

const attempt = new Kept<{ request: string; key: string }>("attempt");

/** Whether this very request was sent, and its answer never kept. */
export function wasAttempted(request: unknown) {
  return attempt.get()?.request === digestOf(request);
}

/**
 * Runs `work` under an idempotency key that outlasts a reload. Storing that first also shows that
 * the browser can keep a seat, before a link is used up.
 */
export async function once<T>(request: unknown, work: (key: string) => Promise<T>) {
  const key = (wasAttempted(request) && attempt.get()?.key) || randomHex(16);
  attempt.set({ request: digestOf(request), key });
  const result = await work(key);
  attempt.set(undefined);
  return result;
}

type Known = Pick<KeptSeat, "slug" | "id" | "token" | "name"> & Partial<KeptSeat>;

export function keepNewSeat(seat: Known) {
  return keepSeat({
    secret: randomHex(32),
    title: titleOf({ about: null }),
    openedAt: Date.now(),
    ...seat,
  });
}

export function join(
  slug: string,
  request: { invite?: string; display_name?: string; password?: string },
) {
  return once([slug, request], async (idempotency_key) => {
    const joined = await new Client(slug).call("join_room", { ...request, idempotency_key });
    const { participant_id: id, participant_token: token, display_name: name } = joined;
    return keepNewSeat({ slug, id, token: token ?? "", name, code: request.invite });
  });
}

/** A seat that was taken elsewhere, such as on the command line. */
export async function adopt(slug: string, secrets: Pick<KeptSeat, "token"> & Partial<KeptSeat>) {
  const { id, name } = await new Client(slug, { token: secrets.token }).readSeat();
  return keepNewSeat({ slug, id: id ?? "", name, ...secrets });
}
