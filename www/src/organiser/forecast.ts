import { MECHANISMS, SECRECY } from "../result/mechanisms.ts";
import { counted, listed, moment } from "../ui/format.ts";
import { applicable, linesOf, MAJORITIES, type QuestionDraft, type Scope } from "./question.ts";

export function spanOf(seconds: number) {
  const units = [
    ["week", 604_800],
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
    ["second", 1],
  ] as const;
  const [unit, length] = units.find(([, it]) => seconds % it === 0) ?? units[4];
  return counted(seconds / length, unit);
}

/** What will happen if the draft is asked. */
export function forecast(draft: QuestionDraft, scope: Scope) {
  const fits = applicable(draft, scope);
  const [eligible, quorum] = [linesOf(draft.eligible), draft.quorum.trim()];
  const date = new Date(draft.closesAt);
  const until = Number.isNaN(date.getTime())
    ? "until the time that you set"
    : `until ${moment(date)}`;
  const everyone = scope.hasRules
    ? "Everyone who is invited or has joined when voting opens"
    : "Everyone who joins";
  const who = eligible.length > 0 ? `Only ${listed(eligible)}` : everyone;
  const early = fits.closingEarly && draft.closesEarly ? ", or until the result is certain" : "";
  const sentences = [
    !fits.isMotion &&
      draft.proposing &&
      `Members first have ${spanOf(Number(draft.proposing))} to propose options.`,
    `${who} can vote ${draft.duration === "date" ? until : `for ${spanOf(Number(draft.duration))}`}${early}.`,
    outcome(draft, fits),
    scope.hasRules && draft.hasOneVoteEach && "Each member has one vote, whatever their shares.",
    quorum &&
      `There is no result unless ${/^\d+$/.test(quorum) ? `${quorum} votes` : `${quorum} of all the votes`} take part.`,
    SECRECY[draft.visibility],
    fits.signing &&
      draft.isSigned &&
      "Only ballots that their voters sign are accepted, so no proxy can vote.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function outcome(draft: QuestionDraft, fits: ReturnType<typeof applicable>) {
  if (fits.isMotion) {
    const own = `${draft.comparison === "at_least" ? "at least" : "more than"} ${draft.amount.trim() || "…"}`;
    const amount = draft.majority === "other" ? own : MAJORITIES[draft.majority].words;
    const whole = draft.of === "roll" ? "of all the votes, cast or not," : "of the votes cast";
    return `The motion is carried if ${amount} ${/ \d+$/.test(amount) ? "votes" : whole} are for it.`;
  }
  if (fits.agreement && draft.isAgreement)
    return "It passes only if everyone accepts the same option.";
  const most =
    fits.maxChoices && draft.maxChoices.trim()
      ? ` A voter can choose up to ${draft.maxChoices}.`
      : "";
  const seats = fits.seats ? Number(draft.seats) : 1;
  if (draft.mechanism === "stv") {
    return `Voters rank the options, and ${seats > 1 ? `${seats} are` : "one is"} elected by the single transferable vote.`;
  }
  return `${MECHANISMS[draft.mechanism].rule}${seats > 1 ? ` The best ${seats} are elected.` : ""}${most}`;
}
