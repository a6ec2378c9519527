// What a socket's message does to each part of a room. A part that it leaves alone stays the same
// object, so nothing that shows it is drawn again.

import type {
  Changes,
  Overview,
  OwnSeat,
  Posts,
  RosterEntry,
  StandingResponses,
} from "quorate/operations";

/** By name, which is unique in a room. */
export type Roster = Map<string, RosterEntry>;

export function toOverview(overview: Overview, { through, counts, options }: Changes): Overview {
  if (through < overview.current_through) return overview;
  const open = overview.open.map((question) => {
    const { seq, options: known } = question.decision;
    const added = options.filter((it) => it.decision === seq && it.number > known.length);
    if (added.length === 0) return question;
    const all = [...known, ...added.map((it) => it.text)];
    return { ...question, decision: { ...question.decision, options: all } };
  });
  return { ...overview, open, counts, current_through: through };
}

export function toRoster(roster: Roster, { people }: Pick<Changes, "people">): Roster {
  if (people.length === 0) return roster;
  const updated = new Map(roster);
  for (const person of people) {
    // The name of an invite that has ended is free, and may be someone else's by now.
    const isOutdated = person.presence === "uninvited" && updated.get(person.name)?.id;
    if (!isOutdated) updated.set(person.name, person);
  }
  return updated;
}

export function toPosts(posts: Posts, { messages }: Changes): Posts {
  const added = messages.filter((it) => it.seq > (posts.messages[0]?.seq ?? 0));
  if (added.length === 0) return posts;
  return { ...posts, messages: [...added.toReversed(), ...posts.messages] };
}

export function toResponses(
  seq: number,
  page: StandingResponses,
  changes: Changes,
): StandingResponses {
  const added = changes.responses.filter((it) => it.decision === seq);
  const isOpen = changes.counts.turnout.some((it) => it.decision === seq);
  const withdrawn = changes.people.filter((it) => isOpen && !it.responded.includes(seq));
  if (added.length + withdrawn.length === 0) return page;
  const byName = new Map([...page.responses, ...added].map((it) => [it.who, it]));
  for (const { name } of withdrawn) byName.delete(name);
  return { ...page, responses: [...byName.values()] };
}

export function concernsSeat({ name, proxy_for }: OwnSeat, changes: Changes) {
  const names = new Set([name, ...proxy_for.map((it) => it.name)]);
  return changes.people.some((it) => names.has(it.name) || it.proxy === name);
}
