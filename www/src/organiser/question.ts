// A question as its form holds it.

import type { ChoiceVisibility, RequestOf, RoomConfig } from "quorate/operations";
import type { System } from "../result/mechanisms.ts";

/** Some of a room's settings, as a request names them. */
export type Settings = RequestOf<"update_room_settings">["settings"];

export type Kind = "poll" | "motion" | "election";

export interface QuestionDraft {
  kind: Kind;
  question: string;
  context: string;
  /** One on each line. A motion's are its own. */
  options: string;
  mechanism: System;
  /** What a motion needs: a key of `MAJORITIES`, or else `comparison` and `amount`. */
  majority: keyof typeof MAJORITIES | "other";
  comparison: "at_least" | "more_than";
  amount: string;
  of: "ballots" | "roll";
  seats: string;
  maxChoices: string;
  quorum: string;
  visibility: ChoiceVisibility;
  isSigned: boolean;
  hasOneVoteEach: boolean;
  closesEarly: boolean;
  isAgreement: boolean;
  /** Seconds, or "date" for `closesAt`. */
  duration: string;
  /** In the reader's zone. */
  closesAt: string;
  /** Seconds for collecting options first, or empty. */
  proposing: string;
  /** Names, one on each line. Empty for everyone. */
  eligible: string;
}

/** What the room and the asker leave open. */
export interface Scope {
  /** The room has rules, so each question has a roll. */
  hasRules: boolean;
  isOrganiser: boolean;
  /** The room does not exist yet, so even its mechanism can be chosen. */
  isNew?: boolean;
}

export const MAJORITIES = {
  half: { words: "more than half", comparison: "more_than", amount: "1/2" },
  twoThirds: { words: "at least two thirds", comparison: "at_least", amount: "2/3" },
  threeQuarters: { words: "at least three quarters", comparison: "at_least", amount: "3/4" },
  all: { words: "all", comparison: "at_least", amount: "1/1" },
} as const;

const FILLS_SEATS: System[] = ["stv", "plurality", "approval", "score_vote"];

const STARTS: Record<Kind, Partial<QuestionDraft>> = {
  poll: {
    mechanism: "plurality",
    seats: "1",
    visibility: "live",
    closesEarly: false,
    hasOneVoteEach: false,
  },
  motion: { visibility: "after_decided", closesEarly: true, hasOneVoteEach: false },
  election: { mechanism: "stv", visibility: "anonymous", closesEarly: false, hasOneVoteEach: true },
};

export function startedAs(kind: Kind, draft: QuestionDraft): QuestionDraft {
  return { ...draft, ...STARTS[kind], kind };
}

/** A blank question under a room's own defaults. */
export function blankQuestion(config: Partial<RoomConfig> = {}): QuestionDraft {
  const { motion, ...rules } = config.rules ?? {};
  const [comparison, amount] =
    Object.entries(motion ?? {}).find(([key, it]) => key !== "of" && it) ?? [];
  return {
    kind: motion ? "motion" : "poll",
    question: "",
    context: "",
    options: "",
    mechanism: rules.mechanism ?? config.mechanism ?? "plurality",
    majority: motion ? "other" : "half",
    comparison: comparison === "more_than" ? comparison : "at_least",
    amount: String(amount ?? ""),
    of: motion?.of ?? "ballots",
    seats: String(rules.seats ?? 1),
    maxChoices: String(rules.max_choices ?? ""),
    quorum: String(rules.quorum ?? config.quorum ?? ""),
    visibility: rules.choice_visibility ?? config.choice_visibility ?? "live",
    isSigned: rules.signed ?? false,
    hasOneVoteEach: rules.one_vote_each ?? false,
    closesEarly: config.early_close ?? false,
    isAgreement: false,
    duration: String(config.voting_window ?? 86_400),
    closesAt: "",
    proposing: "",
    eligible: "",
  };
}

/** Which of a draft's fields have a meaning, given the others. */
export function applicable({ kind, mechanism, visibility }: QuestionDraft, { hasRules }: Scope) {
  const [isMotion, isAnonymous] = [hasRules && kind === "motion", visibility === "anonymous"];
  return {
    isMotion,
    seats: hasRules && !isMotion && FILLS_SEATS.includes(mechanism),
    maxChoices: hasRules && !isMotion && mechanism === "approval",
    // A signature, or the moment of an early close, would give an anonymous ballot away.
    signing: hasRules && !isAnonymous,
    closingEarly: !isAnonymous,
    agreement: !hasRules && (mechanism === "simple_majority" || mechanism === "supermajority"),
  };
}

export function linesOf(text: string) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
