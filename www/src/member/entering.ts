// Ways to come by a seat. Each that uses something up can be repeated after a lost answer.

import { Client, randomHex } from "../room/client.ts";
import { titleOf } from "../room/heading.tsx";
import { Kept, type KeptSeat, keepSeat, ofSeat } from "./kept.ts";
import { digestOf } from "./secrets.ts";
import { asksForSignIn, findVisitor, type Visitor } from "./visitor.ts";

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

/** A person's seat is shared with their agents and other browsers, which a key would shut out. */
export function keepNewSeat(seat: Known, visitor?: Visitor) {
  const former = ofSeat<KeptSeat>(seat).get();
  return keepSeat({
    formerSecrets: former && [former.secret, ...(former.formerSecrets ?? [])],
    secret: randomHex(32),
    title: titleOf({ about: null }),
    openedAt: Date.now(),
    ...seat,
    ...(visitor && { person: visitor.id, token: visitor.access_token, hasAgent: true }),
  });
}

/** It joins as the browser's person if one is given, or if the room takes nobody else. */
export async function join(
  slug: string,
  request: { invite?: string; display_name?: string; password?: string },
  visitor?: Visitor,
): Promise<KeptSeat> {
  const joining = once([slug, request], async (idempotency_key) => {
    const client = new Client(slug, { token: visitor?.access_token });
    const joined = await client.call("join_room", { ...request, idempotency_key });
    const { participant_id: id, participant_token: token, display_name: name } = joined;
    const seat = { slug, id, token: token ?? "", name, code: request.invite };
    return keepNewSeat(seat, token ? undefined : visitor);
  });
  return joining.catch(async (error) => {
    const person = !visitor && asksForSignIn(error) && (await findVisitor());
    if (!person) throw error;
    return join(slug, request, person);
  });
}

/** A seat that was taken elsewhere, such as on the command line. */
export async function adopt(slug: string, secrets: Pick<KeptSeat, "token"> & Partial<KeptSeat>) {
  const { id, name } = await new Client(slug, { token: secrets.token }).readSeat();
  return keepNewSeat({ slug, id: id ?? "", name, ...secrets });
}
