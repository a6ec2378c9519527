// Who responded, and how: abstentions, removals, "find my ballot" and the ballots' files.

import type { ComponentChildren } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import type { CastVote, ReceiptContent } from "quorate";
import { Holder } from "../checker/threads.ts";
import { DownloadButton, PagedList } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { Expandable, Inline, Time } from "../ui/text.tsx";
import { describeMechanism } from "./mechanisms.ts";
import { ballotText, labeller } from "./wording.ts";

interface Held {
  hash: string;
  content: ReceiptContent;
}

interface Voter {
  agent_id: string;
  name?: string;
}

/** Decoding a large receipt takes half as long as verifying it, so it waits until it is needed. */
export function Ballots({ isRecounted, ...held }: Held & { isRecounted: boolean }) {
  const { turnout, removed, recovered, pages, rules } = held.content;
  // A recount has found these numbers to agree with the lists.
  const hasOnlyBallots =
    isRecounted &&
    !!turnout?.cast_votes &&
    turnout.cast_votes === turnout.participating_voters &&
    removed.length + recovered.length === 0;
  // Under rules, only the lists or the pages say whether the ballots are anonymous.
  if (!hasOnlyBallots || (rules !== null && !pages)) return <Lists {...held} />;
  return (
    <div class="stack responses">
      <Finder {...held} areAnonymous={typeof pages?.ballots === "number"} />
    </div>
  );
}

function Lists({ hash, content }: Held) {
  const thread = useContext(Holder);
  const { value: lists, error } = useLoaded(() => thread.ask("listsOf", hash), [hash]);
  if (!lists) return <Problem error={error} />;
  return (
    <div class="stack responses">
      <Listed title="Abstentions" entries={lists.abstentions}>
        {(it) => <Expandable text={it.reason} />}
      </Listed>
      <Listed title="Removed while it was open" entries={lists.removed}>
        {(it) => (
          <>
            By <Inline text={it.by} />
            {it.had_responded ? ". Their response was discarded." : ", before responding."}
          </>
        )}
      </Listed>
      <Listed title="Recovered while it was open" entries={lists.recovered}>
        {(it) => (
          <>
            Someone took the seat over at <Time at={it.at} />, with its invite or a reissued token.
          </>
        )}
      </Listed>
      {lists.ballots > 0 && (
        <Finder hash={hash} content={content} areAnonymous={lists.areAnonymous} />
      )}
    </div>
  );
}

function Listed<Entry extends Voter>(props: {
  title: string;
  entries: Entry[];
  children(entry: Entry): ComponentChildren;
}) {
  if (props.entries.length === 0) return null;
  const draw = (entry: Entry, index: number) => (
    <li key={index}>
      <Byline voter={entry} />
      <p>{props.children(entry)}</p>
    </li>
  );
  return (
    <div class="part">
      <h4>{props.title}</h4>
      <PagedList kind="entries" items={props.entries} draw={draw} page={5} />
    </div>
  );
}

function Finder({ hash, content, areAnonymous }: Held & { areAnonymous: boolean }) {
  const thread = useContext(Holder);
  const [query, setQuery] = useState("");
  const { value: found } = useLoaded(
    async () => (query.trim() ? thread.ask("findResponses", hash, query) : undefined),
    [hash, query],
  );
  const shape = describeMechanism(content.mechanism).ballot;
  const label = useMemo(() => labeller(content), [content]);
  const inWords = (choice: CastVote["choice"]) => ballotText(choice, shape, label);
  const file = (format: "csv" | "blt") => (
    <DownloadButton
      label={`Ballots as ${format.toUpperCase()}`}
      name={`decision-${content.sequence}.${format}`}
      make={() => thread.ask("ballotFile", hash, format)}
    />
  );
  const first = found && found.matches > found.shown.length;
  const status = areAnonymous
    ? found && (found.tracked ? "Found your ballot." : "No ballot has this tracker.")
    : found?.matches
      ? `Found ${counted(found.matches, "response")}${first ? `; these are the first ${found.shown.length}` : ""}.`
      : found &&
        "No response matches. A receipt names voters by the participant id given on joining, or by their mandate’s subject.";
  return (
    <div class="part finder">
      <h4>Find my ballot</h4>
      <TextField
        type="search"
        label={
          areAnonymous
            ? "Your ballot’s tracker"
            : "Your participant id or, on a room’s page, your name"
        }
        spellcheck={false}
        value={query}
        set={setQuery}
        // It is ready by the first keystroke, and the search reports any failure.
        onFocus={() => thread.ask("decode", hash).catch(() => undefined)}
      />
      <p class="hint" role="status">
        {status}
      </p>
      <ol class="entries">
        {areAnonymous && found?.tracked && (
          <li>
            <Expandable text={inWords(found.tracked.choice)} />
          </li>
        )}
        {!areAnonymous &&
          found?.shown.map((it) => (
            <li key={it.agent_id}>
              <Byline voter={it} at={"choice" in it ? it.cast_at : it.declared_at} />
              <p>
                <Expandable
                  text={"choice" in it ? inWords(it.choice) : `Abstained: ${it.reason}`}
                />
              </p>
              <p class="hint">
                {"weight" in it && it.weight > 1 && `Counted as ${counted(it.weight, "vote")}. `}
                {it.proxy && `Cast by their proxy, \u2068${it.proxy}\u2069.`}
              </p>
            </li>
          ))}
      </ol>
      <div class="row">
        {file("csv")}
        {shape === "ranking" && file("blt")}
      </div>
    </div>
  );
}

function Byline({ voter: { agent_id, name }, at }: { voter: Voter; at?: string }) {
  return (
    <p class="byline">
      {name ? (
        <b title={agent_id}>
          <Inline text={name} />
        </b>
      ) : (
        <code class="hint">
          <Inline text={agent_id} limit={200} />
        </code>
      )}
      {at && <Time at={at} />}
    </p>
  );
}
