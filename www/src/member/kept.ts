// What this browser keeps, in `localStorage`: its seats, and what belongs to each.

import { useState } from "preact/hooks";
import { findVisitor, knownVisitor } from "./visitor.ts";

export interface KeptSeat {
  slug: string;
  /** The participant id. */
  id: string;
  token: string;
  /** The seat's signing key and its trackers derive from this, which never leaves its devices. */
  secret: string;
  /** Those from before a new link, whose trackers still find the ballots that were cast with them. */
  formerSecrets?: string[];
  name: string;
  title: string;
  openedAt: number;
  /** The used code of its personal link, so that the link still leads this browser to the seat. */
  code?: string;
  /** An agent has the token, and could not respond if the seat had a key. */
  hasAgent?: boolean;
  /** The id of the person whose seat it is. It then has no token of its own, and uses theirs. */
  person?: string;
}

export type SeatId = Pick<KeptSeat, "slug" | "id">;

const PREFIX = "quorate";

/** One value, under a path of names. */
export class Kept<Value> {
  readonly key: string;

  constructor(...path: (string | number)[]) {
    this.key = [PREFIX, ...path].join("/");
  }

  get(): Value | undefined {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Undefined removes it. */
  set(value: Value | undefined) {
    try {
      if (value === undefined) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, JSON.stringify(value));
    } catch (cause) {
      const why = "this browser lets the page store nothing more, so it could not keep your seat";
      throw new Error(`${why}; allow site data, or use another browser`, { cause });
    }
  }

  /** For what is only a convenience, and must not stop an act when storage is full. */
  setIfPossible(value: Value | undefined) {
    try {
      this.set(value);
    } catch {}
  }

  /** The paths below this one that hold a value. */
  below() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${this.key}/`));
      return keys.map((key) => key.slice(this.key.length + 1).split("/"));
    } catch {
      return [];
    }
  }
}

export function ofSeat<Value>({ slug, id }: SeatId, ...path: (string | number)[]) {
  return new Kept<Value>(slug, id, ...path);
}

function storedSeats() {
  const paths = new Kept().below().filter((path) => path.length === 2);
  return paths.flatMap(([slug, id]) => ofSeat<KeptSeat>({ slug, id }).get() ?? []);
}

/** Lets `keptSeats` find those that are a person's. It asks the host only if there are any. */
export async function findPersonalSeats() {
  if (storedSeats().some((it) => it.person)) await findVisitor().catch(() => undefined);
}

/** Those opened last come first. A person's are left out while they are signed out. */
export function keptSeats() {
  const visitor = knownVisitor();
  const seats = storedSeats().map((it) =>
    visitor && it.person === visitor.id ? { ...it, token: visitor.access_token } : it,
  );
  return seats.filter((it) => it.token).sort((a, b) => b.openedAt - a.openedAt);
}

export function keepSeat(seat: KeptSeat) {
  ofSeat(seat).set(seat.person ? { ...seat, token: "" } : seat);
  return seat;
}

/** It does nothing to a seat that has been forgotten. */
export function amendSeat(seat: SeatId, change: Partial<KeptSeat>) {
  const kept = ofSeat<KeptSeat>(seat);
  const known = kept.get();
  if (known) kept.setIfPossible({ ...known, ...change });
}

export function forgetSeat(seat: SeatId) {
  for (const path of ofSeat(seat).below()) ofSeat(seat, ...path).set(undefined);
  ofSeat(seat).set(undefined);
}

/** State that outlasts a reload, such as what has been typed. Setting it to undefined resets it. */
export function useKept<Value>(kept: Kept<Value>, initial: () => Value) {
  const [value, setValue] = useState(() => kept.get() ?? initial());
  const set = (next: Value | undefined) => {
    kept.setIfPossible(next);
    setValue(next ?? initial());
  };
  return [value, set] as const;
}
