// From a question's draft to what the host is sent. A draft that cannot be sent throws, in words for
// a person.

import type { RequestOf, RoomConfig } from "quorate/operations";
import {
  applicable,
  linesOf,
  MAJORITIES,
  type QuestionDraft,
  type Scope,
  type Settings,
} from "./question.ts";

const LONGEST_WINDOW = 14 * 86_400;
const MOTION_OPTIONS = ["For", "Against"];

/** A whole number, or a share as the host writes it. Undefined for nothing. */
function quantityIn(text: string, what: string) {
  // Normalising spells out a fraction such as ½.
  const written = text.normalize("NFKC").replace("⁄", "/").replace(/\s/g, "");
  const [, whole, decimals = ""] = written.match(/^(\d{1,3})(?:[.,](\d{1,2}))?%$/) ?? [];
  if (whole) return lowestTerms(Number(whole + decimals), 100 * 10 ** decimals.length);
  if (/^\d+$/.test(written)) return Number(written);
  if (!written || /^\d+\/\d+$/.test(written)) return written || undefined;
  throw new Error(`${what} must be a number, or a share such as 1/2 or 25%`);
}

function lowestTerms(numerator: number, denominator: number) {
  let [divisor, rest] = [denominator, numerator];
  while (rest > 0) [divisor, rest] = [rest, divisor % rest];
  return `${numerator / divisor}/${denominator / divisor}`;
}

function countIn(text: string, what: string) {
  if (!/^\d*$/.test(text.trim())) throw new Error(`${what} must be a whole number`);
  return text.trim() ? Number(text) : null;
}

function rulesOf(draft: QuestionDraft, scope: Scope) {
  const fits = applicable(draft, scope);
  const { comparison, amount } = draft.majority === "other" ? draft : MAJORITIES[draft.majority];
  const needed = fits.isMotion ? quantityIn(amount, "what the motion needs") : undefined;
  if (fits.isMotion && !needed) throw new Error("say how many votes the motion needs");
  // Null sets aside a default of the room's, so what the form shows is all that applies.
  return {
    mechanism: fits.isMotion ? null : draft.mechanism,
    motion: needed
      ? { [comparison]: needed, of: typeof needed === "string" ? draft.of : undefined }
      : null,
    seats: fits.seats ? countIn(draft.seats, "the number of winners") : null,
    max_choices: fits.maxChoices
      ? countIn(draft.maxChoices, "the most that a voter may choose")
      : null,
    quorum: quantityIn(draft.quorum, "the quorum") || null,
    choice_visibility: draft.visibility,
    signed: fits.signing && draft.isSigned,
    one_vote_each: draft.hasOneVoteEach,
  };
}

/** What GRP keeps in a room's settings, and the form offers with each question. */
export function settingsOf(draft: QuestionDraft, scope: Scope): Settings {
  const early_close = applicable(draft, scope).closingEarly && draft.closesEarly;
  if (scope.hasRules) return { early_close };
  const quorum = countIn(draft.quorum, "in this room, the quorum") || null;
  return {
    early_close,
    quorum,
    choice_visibility: draft.visibility as RoomConfig["choice_visibility"],
  };
}

export function requestOf(draft: QuestionDraft, scope: Scope, now: number): RequestOf<"ask"> {
  const fits = applicable(draft, scope);
  const options = fits.isMotion ? MOTION_OPTIONS : linesOf(draft.options);
  const proposal_window = (!fits.isMotion && Number(draft.proposing)) || undefined;
  if (draft.question.trim().length < 3) throw new Error("the question is missing");
  if (options.length < 2 && !proposal_window)
    throw new Error("give at least two options, one on each line");
  const opensAt = now + 1000 * (proposal_window ?? 0);
  const endsAt =
    draft.duration === "date"
      ? Date.parse(draft.closesAt)
      : opensAt + 1000 * Number(draft.duration);
  if (!(endsAt > opensAt)) throw new Error("the closing time must come after voting opens");
  const seconds = Math.ceil((endsAt - opensAt) / 1000);
  const rules = scope.hasRules && scope.isOrganiser ? rulesOf(draft, scope) : undefined;
  const namesDate = rules && draft.duration === "date";
  if (!namesDate && seconds > LONGEST_WINDOW)
    throw new Error("here a vote can last 14 days at most");
  const eligible = linesOf(draft.eligible);
  return {
    question: draft.question.trim(),
    context: draft.context.trim() || undefined,
    options,
    proposal_window,
    voting_window: namesDate ? undefined : seconds,
    eligible: eligible.length > 0 ? eligible : undefined,
    agreement: (fits.agreement && draft.isAgreement) || undefined,
    rules: rules && { ...rules, closes_at: namesDate ? new Date(endsAt).toISOString() : null },
  };
}
