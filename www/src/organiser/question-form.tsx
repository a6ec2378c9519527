// The fields of a question. The few that most people need come first, and every rule is below them.

import { useId } from "preact/hooks";
import type { ChoiceVisibility } from "quorate/operations";
import type { System } from "../result/mechanisms.ts";
import { Disclosure } from "../ui/controls.tsx";
import { CheckField, SelectField, TextField } from "../ui/fields.tsx";
import { spanOf } from "./forecast.ts";
import { applicable, type QuestionDraft, type Scope } from "./question.ts";

const METHODS: [System, string][] = [
  ["plurality", "Choose one: most votes wins"],
  ["simple_majority", "Choose one: needs a majority"],
  ["supermajority", "Choose one: needs two thirds"],
  ["approval", "Choose several (approval)"],
  ["stv", "Rank them (transferable vote)"],
  ["ranked_choice", "Rank them (instant runoff)"],
  ["ranked_pairwise", "Rank them (head to head)"],
  ["score_vote", "Score each from 0 to 5"],
  ["quadratic_vote", "Spread nine credits (quadratic)"],
];
const VISIBILITIES: [ChoiceVisibility, string][] = [
  ["live", "Open: shown as they are cast"],
  ["after_decided", "Shown when the vote ends"],
  ["anonymous", "Secret: published without names"],
  ["never", "Secret: only totals, no recount"],
];
const NEEDS: [QuestionDraft["majority"], string][] = [
  ["half", "More than half"],
  ["twoThirds", "At least two thirds"],
  ["threeQuarters", "At least three quarters"],
  ["all", "All"],
  ["other", "Another share or number"],
];
const SPANS = [120, 600, 3600, 86_400, 259_200, 604_800, 1_209_600];

interface Props {
  draft: QuestionDraft;
  set(draft: QuestionDraft): void;
  scope: Scope;
}

/** Binds a control to one of the draft's fields. */
function binder({ draft, set }: Props) {
  return <Key extends keyof QuestionDraft>(key: Key) => ({
    value: draft[key],
    set: (value: QuestionDraft[Key]) => set({ ...draft, [key]: value }),
  });
}

export function StartingPoints<Name extends string>(props: {
  legend: string;
  points: [name: Name, title: string, words: string][];
  value: Name;
  set(name: Name): void;
}) {
  const group = useId();
  return (
    <fieldset class="starts">
      <legend>{props.legend}</legend>
      {props.points.map(([name, title, words]) => (
        <label key={name} class="pick">
          <input
            type="radio"
            name={group}
            checked={name === props.value}
            onChange={() => props.set(name)}
          />
          <span>
            <b>{title}</b>
            <span class="hint line">{words}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

export function QuestionFields(props: Props & { hint?: string }) {
  const { draft, scope } = props;
  const [bind, fits] = [binder(props), applicable(draft, scope)];
  const spans = [...new Set([...SPANS, Number(draft.duration) || SPANS[0]])].sort((a, b) => a - b);
  const setsRules = scope.hasRules && scope.isOrganiser;
  return (
    <>
      <TextField
        label={fits.isMotion ? "Motion" : "Question"}
        hint={props.hint}
        {...bind("question")}
      />
      {!fits.isMotion && (
        <TextField
          label={draft.kind === "election" ? "Candidates" : "Options"}
          hint="One on each line."
          rows={3}
          {...bind("options")}
        />
      )}
      <div class="pair">
        {setsRules && fits.isMotion && <Majority {...props} />}
        {!fits.isMotion && (setsRules || scope.isNew) && (
          <SelectField
            label="How people vote"
            choices={METHODS.filter(([it]) => it !== "stv" || scope.hasRules)}
            {...bind("mechanism")}
          />
        )}
        {setsRules && fits.seats && (
          <TextField label="How many win" inputMode="numeric" {...bind("seats")} />
        )}
        <SelectField
          label="Voting stays open"
          choices={[
            ...spans.map((it) => [String(it), `For ${spanOf(it)}`] as const),
            ["date", "Until a date"],
          ]}
          {...bind("duration")}
        />
        {draft.duration === "date" && (
          <TextField
            type="datetime-local"
            label="Closing time"
            hint="In your own time zone."
            {...bind("closesAt")}
          />
        )}
      </div>
      <Disclosure summary="More rules">
        <MoreRules {...props} />
      </Disclosure>
    </>
  );
}

function Majority(props: Props) {
  const bind = binder(props);
  return (
    <>
      <SelectField label="It needs" choices={NEEDS} {...bind("majority")} />
      {props.draft.majority === "other" && (
        <>
          <SelectField
            label="That is"
            choices={[
              ["at_least", "At least"],
              ["more_than", "More than"],
            ]}
            {...bind("comparison")}
          />
          <TextField label="Share or number" placeholder="60%" {...bind("amount")} />
        </>
      )}
      <SelectField
        label="Out of"
        choices={[
          ["ballots", "The votes cast"],
          ["roll", "All votes, cast or not"],
        ]}
        {...bind("of")}
      />
    </>
  );
}

function MoreRules(props: Props) {
  const { draft, scope } = props;
  const [bind, fits] = [binder(props), applicable(draft, scope)];
  const spans = SPANS.map((it) => [String(it), `Yes, for ${spanOf(it)}`] as const);
  return (
    <>
      <TextField label="Background" rows={3} {...bind("context")} />
      <div class="pair">
        {scope.isOrganiser && (
          <>
            <SelectField
              label="Ballots"
              choices={VISIBILITIES.filter(([it]) => it !== "anonymous" || scope.hasRules)}
              {...bind("visibility")}
            />
            <TextField
              label="Quorum"
              hint={
                scope.hasRules
                  ? "A number of votes, or a share such as 1/2 or 25%."
                  : "The responses that a result needs."
              }
              {...bind("quorum")}
            />
            {fits.maxChoices && (
              <TextField
                label="The most that a voter may choose"
                inputMode="numeric"
                {...bind("maxChoices")}
              />
            )}
          </>
        )}
        {!fits.isMotion && (
          <SelectField
            label="Collect options first"
            choices={[["", "No"], ...spans]}
            {...bind("proposing")}
          />
        )}
      </div>
      {scope.isOrganiser && (
        <div>
          {fits.closingEarly && (
            <CheckField label="Close as soon as the result is certain" {...bind("closesEarly")} />
          )}
          {scope.hasRules && (
            <CheckField
              label="One vote each"
              hint="Members’ shares are left aside."
              {...bind("hasOneVoteEach")}
            />
          )}
          {fits.signing && (
            <CheckField
              label="Accept only signed ballots"
              hint="Browsers sign by themselves. Proxies cannot."
              {...bind("isSigned")}
            />
          )}
        </div>
      )}
      {fits.agreement && <CheckField label="It must be unanimous" {...bind("isAgreement")} />}
      {!scope.isNew && (
        <TextField
          label="Only these members vote"
          hint="Names of members who have joined, one on each line."
          rows={2}
          {...bind("eligible")}
        />
      )}
    </>
  );
}
