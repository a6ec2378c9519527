import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Overview, RosterEntry } from "quorate/operations";
import { PagedList, Pending } from "../ui/controls.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { counted, listed, number, searchable } from "../ui/format.ts";
import { Inline, Time } from "../ui/text.tsx";
import type { Roster as People } from "./changes.ts";
import { usePart, useRoom } from "./live-room.ts";

/** A roster shorter than this needs no search. */
const SEARCHED_FROM = 8;

/** Those who are in the room, or can still come. */
export function present(people: People, now: number) {
  const isStillInvited = (it: RosterEntry) =>
    it.presence === "invited" && !(it.expires_at && Date.parse(it.expires_at) <= now);
  return [...people.values()].filter((it) => it.presence === "joined" || isStillInvited(it));
}

export function matching(people: RosterEntry[], query: string) {
  const wanted = searchable(query);
  return wanted ? people.filter((it) => searchable(it.name).includes(wanted)) : people;
}

/** `tools` are what the reader can do about one member. */
export function Roster({ tools }: { tools?: (person: RosterEntry) => ComponentChildren }) {
  const { room, overview } = useRoom();
  const { value: people, ...loading } = usePart(room.roster);
  const [query, setQuery] = useState("");
  const [filter, setFilter] = useState("all");
  const open = overview.open.map((it) => it.decision).filter((it) => it.status === "voting");
  const everyone = useMemo(
    // The page's idea of the host's time lags, and would miss the expiry that caused this.
    () => present(people ?? new Map(), Math.max(room.now(), Date.parse(overview.counts.now))),
    [people, room, overview.counts.invited],
  );
  const invited = everyone.filter((it) => it.presence === "invited");
  const filters = [
    { key: "all", words: "Everyone", people: everyone },
    { key: "invited", words: "Not joined yet", people: invited },
    ...open.map(({ seq }) => ({
      key: String(seq),
      words: `Yet to respond to decision ${seq}`,
      people: everyone.filter((it) => it.awaited.includes(seq)),
    })),
  ];
  const chosen = filters.find((it) => it.key === filter) ?? filters[0];
  const shown = matching(chosen.people, query);
  const draw = (person: RosterEntry) => (
    <li key={person.name}>
      <Person person={person} overview={overview} />
      {tools?.(person)}
    </li>
  );
  return (
    <section id="roster" class="card stack" aria-labelledby="roster-title">
      <div>
        <h2 id="roster-title">Members</h2>
        <p class="hint">
          {number(overview.counts.members)} joined
          {invited.length > 0 && `, and ${number(invited.length)} more invited`}
        </p>
      </div>
      {!people && <Pending {...loading} />}
      {everyone.length >= SEARCHED_FROM && (
        <div class="pair">
          <TextField type="search" label="Find a member" value={query} set={setQuery} />
          <SelectField
            label="Show"
            value={chosen.key}
            set={setFilter}
            choices={filters.map((it) => [it.key, `${it.words} (${number(it.people.length)})`])}
          />
        </div>
      )}
      <PagedList kind="entries members" items={shown} draw={draw} page={30} />
      <p class="hint" role="status">
        {people && shown.length === 0 && "Nobody matches."}
      </p>
    </section>
  );
}

function Person({ person, overview }: { person: RosterEntry; overview: Overview }) {
  const { name, presence, role, weight, proxy, recovered_at, pending_role } = person;
  const isOpen = (seq: number) => overview.open.some((it) => it.decision.seq === seq);
  const responded = person.responded.filter(isOpen);
  const which = overview.open.length > 1 ? ` to ${listed(responded.map(String))}` : "";
  return (
    <>
      <p class="byline">
        <Inline text={name} />
        {person.is_organiser && <span class="hint">organiser</span>}
        {role === "observer" && <span class="hint">observer</span>}
        {weight > 1 && <span class="hint">{counted(weight, "vote")}</span>}
        {presence === "invited" && <span class="badge">Not joined yet</span>}
        {responded.length > 0 && <span class="badge verified">Responded{which}</span>}
      </p>
      {proxy && <p class="hint note">{`Proxy: \u2068${proxy}\u2069`}</p>}
      {recovered_at && (
        <p class="hint note">
          Seat recovered, <Time at={recovered_at} />
        </p>
      )}
      {pending_role && <p class="hint note">Becomes an observer once their open decisions seal</p>}
    </>
  );
}
