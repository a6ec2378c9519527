// One voter's response to one decision: the ballot, its review, and the confirmation.

import { useMemo, useState } from "preact/hooks";
import type { AskedQuestion, RosterEntry, StandingResponse } from "quorate/operations";
import { describeMechanism, SECRECY, type Shape } from "../result/mechanisms.ts";
import { Options } from "../result/options.tsx";
import { choiceOf, type Marks } from "../room/responses.tsx";
import { Button, Disclosure, Snippet } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { counted, labelsOf } from "../ui/format.ts";
import { useAction, useArmed, useFocus } from "../ui/hooks.ts";
import { isRefusal, Problem } from "../ui/problem.tsx";
import { Expandable, Time } from "../ui/text.tsx";
import { Credits, Scores } from "./ballots/amounts.tsx";
import { Marked } from "./ballots/marked.tsx";
import { PickOne, PickSeveral } from "./ballots/picks.tsx";
import { Ranking } from "./ballots/ranking.tsx";
import { cast, costOfSigning } from "./casting.ts";
import { ofSeat, type SeatId, useKept } from "./kept.ts";
import { useSeat } from "./seat.ts";
import { trackerOf } from "./secrets.ts";

/** A response that has not been sent. */
export interface Draft {
  marks: Marks;
  why: string;
}

export function draftOf(seat: SeatId, seq: number, voter: string) {
  return ofSeat<Draft | false>(seat, "draft", seq, voter);
}

const BALLOTS = {
  one: PickOne,
  set: PickSeveral,
  ranking: Ranking,
  scores: Scores,
  credits: Credits,
};
const BLANK: Draft = { marks: { options: [] }, why: "" };
/** GRP wants a reason for every abstention. */
const NO_REASON = "No reason given";

interface Ballot {
  question: AskedQuestion;
  voter: RosterEntry;
  shape: Shape;
  labels: string[];
}

export function Respond({ question, voter }: Pick<Ballot, "question" | "voter">) {
  const { room, seat, kept } = useSeat();
  const { seq, options } = question.decision;
  const [draft, setDraft] = useKept(draftOf(kept, seq, voter.id ?? ""), () => false as const);
  const [step, setStep] = useState<"arrived" | "marking" | "choice" | "abstention" | "sent">(
    "arrived",
  );
  const labels = useMemo(() => labelsOf(options, 300), [options]);
  const ballot = { question, voter, labels, shape: describeMechanism(question.mechanism).ballot };
  // What was read before the sending is not what the host has now.
  const known = step === "sent" && room.seat.error.value ? [] : seat.responses;
  const standing = known.find((it) => it.decision === seq && it.who === voter.name);
  const goTo = (next: typeof step, nextDraft: Draft | undefined) => {
    setDraft(nextDraft);
    setStep(next);
  };
  const isClosedToProxy = voter.id !== seat.id && standing?.cast_by === null;

  if (standing && (isClosedToProxy || standing.kind === "hidden" || !draft)) {
    const { options = [], amounts, rationale } = standing.kind === "choice" ? standing : {};
    const revise = () => goTo("marking", { marks: { options, amounts }, why: rationale ?? "" });
    const canRevise = !isClosedToProxy && standing.kind !== "hidden";
    return (
      <Standing
        {...ballot}
        standing={standing}
        isNew={step === "sent"}
        revise={canRevise && revise}
      />
    );
  }
  if (draft && (step === "choice" || step === "abstention")) {
    const [back, done] = [() => setStep("marking"), () => goTo("sent", undefined)];
    return (
      <Review {...ballot} draft={draft} abstains={step === "abstention"} back={back} done={done} />
    );
  }
  if (step === "sent") {
    return (
      <p class="notice verified" role="status">
        The host has your response. It will show here when the connection returns.
      </p>
    );
  }
  return (
    <Marking
      {...ballot}
      draft={draft || BLANK}
      set={setDraft}
      review={(kind) => goTo(kind, draft || BLANK)}
      keep={standing && (() => goTo("arrived", undefined))}
      takesFocus={step === "marking"}
    />
  );
}

function Marking(
  props: Ballot & {
    draft: Draft;
    set(draft: Draft): void;
    review(kind: "choice" | "abstention"): void;
    /** Gives up a revision. */
    keep?(): void;
    takesFocus: boolean;
  },
) {
  const { question, labels, draft, set } = props;
  const { options, agreement, choice_visibility } = question.decision;
  const { submit, error } = useAction();
  const Marker = BALLOTS[props.shape];
  const review = submit(() => {
    if (draft.marks.options.length === 0) throw new Error("your ballot is still empty");
    props.review("choice");
  });
  const showsReasons = choice_visibility === "live" || choice_visibility === "after_decided";
  return (
    <form class="stack" tabIndex={-1} ref={useFocus(props.takesFocus)} onSubmit={review}>
      {props.keep && (
        <p class="notice unavailable">Your earlier response stands until you send this one.</p>
      )}
      <Marker
        labels={labels}
        marks={draft.marks}
        set={(marks) => set({ ...draft, marks })}
        most={question.max_choices}
      />
      {labels.some((label, index) => label !== options[index]) && (
        <Disclosure summary="Read the options in full">
          <Options options={options} />
        </Disclosure>
      )}
      {showsReasons && (
        <Disclosure summary="Give a reason" startsOpen={!!draft.why}>
          <TextField
            label="Your reason"
            hint="It is shown wherever your ballot is."
            rows={2}
            value={draft.why}
            set={(why) => set({ ...draft, why })}
          />
        </Disclosure>
      )}
      <Problem error={draft.marks.options.length === 0 && error} />
      <p class="row">
        <button type="submit" class="button primary">
          Review ballot
        </button>
        {!agreement && <Button onClick={() => props.review("abstention")}>Abstain</Button>}
        {props.keep && <Button onClick={props.keep}>Keep my response</Button>}
      </p>
    </form>
  );
}

function Review(props: Ballot & { draft: Draft; abstains: boolean; back(): void; done(): void }) {
  const { question, voter, shape, labels, draft, abstains } = props;
  const seated = useSeat();
  const { options, choice_visibility, choices_lock } = question.decision;
  // A reason for a secret ballot must not become the public reason for an abstention unseen.
  const [reason, setReason] = useKept(
    ofSeat<string>(seated.kept, "draft", question.decision.seq, "reason"),
    () => "",
  );
  const [seen] = useState(question.decision);
  const [{ submit, isBusy, error }, isArmed] = [useAction(), useArmed()];
  const added = options.length - seen.options.length;
  const change =
    choice_visibility !== seen.choice_visibility
      ? "the organiser has changed who sees the ballots: go back, and review yours again"
      : added > 0 && `${counted(added, "option")} came in meanwhile: go back to see`;
  const isOwn = voter.id === seated.seat.id;
  const send = submit(async () => {
    const said = abstains
      ? { reason: reason.trim() || NO_REASON }
      : { choice: choiceOf(draft.marks, shape, options) };
    await cast(seated, { question, voter, said, rationale: draft.why.trim() });
    setReason(undefined);
    props.done();
  });
  return (
    <form class="review stack" tabIndex={-1} ref={useFocus()} onSubmit={send}>
      <h3>
        {abstains ? "Abstain" : "Check your ballot"}
        {!isOwn && ` for \u2068${voter.name}\u2069`}
      </h3>
      <p class="hint">
        {error && !isRefusal(error)
          ? "It may not have arrived. Sending it again cannot count it twice."
          : "Nothing has been sent yet."}
      </p>
      {abstains ? (
        <TextField
          label="Reason (optional)"
          hint="An abstention counts toward the quorum and for no option. Everyone sees it, with its reason."
          value={reason}
          set={setReason}
        />
      ) : (
        <>
          <Marked marks={draft.marks} shape={shape} labels={labels} />
          {draft.why && <Expandable text={draft.why} />}
          <p class="hint">
            {SECRECY[choice_visibility]} You can change it until the vote ends
            {choices_lock === "when_determined"
              ? ", which is as soon as the result is certain."
              : "."}
          </p>
        </>
      )}
      {isOwn && question.decision.signed && !seated.seat.key && (
        <p class="notice unavailable">{costOfSigning(seated)}</p>
      )}
      <Problem error={change || error} />
      <p class="row">
        <button
          type="submit"
          class="button primary"
          disabled={!isArmed || !!change}
          aria-busy={isBusy}
        >
          {isBusy ? "Sending…" : abstains ? "Send abstention" : "Send ballot"}
        </button>
        <Button onClick={props.back} disabled={isBusy}>
          Go back
        </Button>
      </p>
    </form>
  );
}

function Standing(
  props: Ballot & { standing: StandingResponse; isNew: boolean; revise: false | (() => void) },
) {
  const { question, voter, standing, revise } = props;
  const { seat, kept } = useSeat();
  const isArmed = useArmed();
  const { id, choice_visibility } = question.decision;
  const isOwn = voter.id === seat.id;
  const what = standing.kind === "abstention" ? "abstention" : "ballot";
  const isFromHere = isOwn ? !standing.cast_by : standing.cast_by === seat.name;
  return (
    <div class="standing-response stack" tabIndex={-1} ref={useFocus(props.isNew)}>
      <div class="verdict">
        <span class="mark verified" aria-hidden="true" />
        <div>
          <h3>{isOwn ? `Your ${what} is in` : `The ${what} of \u2068${voter.name}\u2069 is in`}</h3>
          <p class="hint">
            Received <Time at={standing.at} />
            {standing.cast_by && `, from \u2068${standing.cast_by}\u2069 as proxy`}
            {!isOwn && !standing.cast_by && ", from them in person"}
          </p>
        </div>
      </div>
      <ResponseInFull response={standing} shape={props.shape} labels={props.labels} isOwn={isOwn} />
      {choice_visibility === "anonymous" && standing.kind === "choice" && isFromHere && (
        <Disclosure summary="Its tracker">
          <p class="hint">
            This browser keeps it, and will find the ballot among the published ones. Whoever has it
            can see how you voted.
          </p>
          <Snippet label="Tracker" text={trackerOf(kept.secret, id, voter.agent_id)} />
        </Disclosure>
      )}
      {revise && (
        <Button kind="small" onClick={revise} disabled={!isArmed}>
          Change it
        </Button>
      )}
    </div>
  );
}

export function ResponseInFull(
  props: Pick<Ballot, "shape" | "labels"> & { response: StandingResponse; isOwn: boolean },
) {
  const { response, shape, labels } = props;
  if (response.kind === "abstention") return <Expandable text={response.reason} />;
  if (response.kind === "hidden") {
    const why =
      "It was cast in secret before this seat was recovered, so it cannot be seen or changed.";
    return <p>{props.isOwn ? why : "It is secret."}</p>;
  }
  return (
    <>
      <Marked marks={response} shape={shape} labels={labels} />
      {response.rationale && <Expandable text={response.rationale} />}
    </>
  );
}
