// Inviting a list, and keeping its links.

import type { PersonalLink, RosterEntry } from "quorate/operations";
import type { KeptSeat, SeatId } from "../member/kept.ts";
import { hashOf } from "../member/secrets.ts";
import type { Client } from "../room/client.ts";
import { number, quoted } from "../ui/format.ts";
import { type Link, linksOf } from "./drafts.ts";
import { type List, membersOf } from "./list/list.ts";
import { keyOf, type Member } from "./list/members.ts";

/** The most that the host takes in one call, and in one room. */
const BATCH = 1000;
const MOST_SEATS = 120_000;

export function checkedMembers(list: List | undefined) {
  const members = membersOf(list);
  if (list && members.length === 0) throw new Error("the member list names nobody");
  if (members.length >= MOST_SEATS)
    throw new Error(`a room has at most ${number(MOST_SEATS)} seats`);
  return members;
}

/** A newer link takes the place of an older one for the same name. */
export function keepLinks(seat: SeatId, links: Link[]) {
  const all = new Map((linksOf(seat).get() ?? []).map((it) => [it.name, it]));
  for (const it of links) all.set(it.name, { ...it, email: it.email ?? all.get(it.name)?.email });
  linksOf(seat).set([...all.values()]);
}

/** Finds the link that this browser keeps for someone, unless another device has replaced it. */
export function linkFinder(seat: SeatId) {
  const all = new Map((linksOf(seat).get() ?? []).map((it) => [it.name, it]));
  return ({ name, link_tag }: RosterEntry) => {
    const kept = all.get(name);
    return link_tag && hashOf(kept?.link.split("#code=")[1] ?? "").startsWith(link_tag)
      ? kept
      : undefined;
  };
}

/**
 * Unless the host `mails` the links, addresses stay in this browser, for the mail-merge file.
 * Resolves to what became of each member.
 */
export async function invite(
  client: Client,
  seat: KeptSeat,
  members: Member[],
  { renew = false, mails = false } = {},
) {
  // An organiser who is on the list has their seat already, and takes only its votes.
  const weight = members.find((it) => keyOf(it.name) === keyOf(seat.name))?.weight;
  if (weight) await client.updateMemberRole(seat.id, { weight });
  const results: PersonalLink[] = [];
  for (let start = 0; start < members.length; start += BATCH) {
    const batch = members.slice(start, start + BATCH);
    const sent = batch.map((it) => ({ ...it, email: mails ? it.email : undefined }));
    const reply = await client.inviteMany(sent, { renew }).catch((error) => {
      throw namingTheMember(error, batch);
    });
    keepLinks(
      seat,
      reply.members.flatMap(({ name, link }, n) =>
        link ? [{ name, link, email: batch[n].email }] : [],
      ),
    );
    results.push(...reply.members);
  }
  return results;
}

/** The host says which address it refuses by its place in the request. */
function namingTheMember(error: Error, batch: Member[]) {
  const [, place, why] = error.message.match(/^members\[(\d+)\]\.email: (.*)/) ?? [];
  return why ? new Error(`the address of ${quoted(batch[Number(place)].name)} ${why}`) : error;
}
