// Members' responses to one decision, with their reasons.

import { useMemo } from "preact/hooks";
import type { StandingResponse } from "quorate/operations";
import { describeMechanism, type Shape } from "../result/mechanisms.ts";
import { ballotText } from "../result/wording.ts";
import { ActionButton, PagedList, Pending } from "../ui/controls.tsx";
import { labelsOf } from "../ui/format.ts";
import { Expandable, Inline, Time } from "../ui/text.tsx";
import { usePart, useRoom } from "./live-room.ts";

/** A ballot by its options' numbers, from one. */
export interface Marks {
  options: number[];
  amounts?: number[] | null;
}

/** A ballot as the host takes it, with each option named by `names`. */
export function choiceOf({ options, amounts }: Marks, shape: Shape, names: string[]) {
  const named = options.map((number) => names[number - 1] ?? `Option ${number}`);
  if (amounts) return Object.fromEntries(named.map((name, place) => [name, amounts[place]]));
  return shape === "one" ? named[0] : named;
}

export function Responses(props: { seq: number; options: string[]; mechanism: string }) {
  const { room } = useRoom();
  const part = room.responses(props.seq);
  const { value: page, ...loading } = usePart(part);
  const labels = useMemo(() => labelsOf(props.options), [props.options]);
  if (!page) return <Pending {...loading} />;
  const shape = describeMechanism(props.mechanism).ballot;
  const inWords = (it: StandingResponse) =>
    it.kind === "choice"
      ? [ballotText(choiceOf(it, shape, labels), shape, String), it.rationale]
      : it.kind === "abstention"
        ? ["Abstained", it.reason]
        : ["Voted in secret"];
  const draw = (response: StandingResponse) => {
    const [what, why] = inWords(response);
    return (
      <li key={response.who}>
        <p class="byline">
          <b>
            <Inline text={response.who} />
          </b>
          {response.cast_by && (
            <span class="hint">{`by their proxy, \u2068${response.cast_by}\u2069`}</span>
          )}
          <Time at={response.at} />
        </p>
        <p>
          <Expandable text={what ?? ""} />
        </p>
        <p class="hint">{why && <Expandable text={why} />}</p>
      </li>
    );
  };
  async function readMore() {
    const next = await room.client.listResponses(props.seq, { from: page?.next_from });
    part.update(({ responses }) => {
      const known = new Set(responses.map((it) => it.who));
      return {
        ...next,
        responses: [...responses, ...next.responses.filter((it) => !known.has(it.who))],
      };
    });
  }
  return (
    <div class="part standing">
      {page.responses.length === 0 && <p class="hint">Nobody has responded.</p>}
      <PagedList kind="entries" items={page.responses} draw={draw} page={50} />
      {!!page.next_from && (
        <ActionButton kind="small" act={readMore}>
          Show more responses
        </ActionButton>
      )}
    </div>
  );
}
