// How to speak of each mechanism, and each kind of secrecy.

import type { Mechanism } from "quorate";
import type { ChoiceVisibility } from "quorate/operations";

export type System = Mechanism | "stv";
export type Shape = "one" | "set" | "ranking" | "scores" | "credits";

interface Wording {
  name: string;
  /** What a tally counts. */
  unit: string;
  ballot: Shape;
  rule: string;
}

export const MECHANISMS: Record<System, Wording> = {
  simple_majority: {
    name: "Simple majority",
    unit: "vote",
    ballot: "one",
    rule: "An option wins with more than half of the ballots.",
  },
  supermajority: {
    name: "Supermajority",
    unit: "vote",
    ballot: "one",
    rule: "An option wins with at least two thirds of the ballots.",
  },
  plurality: {
    name: "Plurality",
    unit: "vote",
    ballot: "one",
    rule: "The option with the most votes wins.",
  },
  approval: {
    name: "Approval",
    unit: "approval",
    ballot: "set",
    rule: "Voters approve any number of options, and the most approved wins.",
  },
  ranked_choice: {
    name: "Ranked choice",
    unit: "vote",
    ballot: "ranking",
    rule: "The option in last place drops out and its ballots move to their next choice, until one option holds a majority.",
  },
  ranked_pairwise: {
    name: "Ranked pairwise",
    unit: "net win",
    ballot: "ranking",
    rule: "Options meet head to head. Each gains one for a rival that it beats, directly or by a stronger chain of wins, and loses one for a rival that beats it (the Schulze method).",
  },
  score_vote: {
    name: "Score vote",
    unit: "point",
    ballot: "scores",
    rule: "Voters score the options, and the highest total wins.",
  },
  quadratic_vote: {
    name: "Quadratic vote",
    unit: "vote",
    ballot: "credits",
    rule: "Voters spread credits over the options. Credits count as their square root, and the highest total wins.",
  },
  stv: {
    name: "Single transferable vote",
    unit: "vote",
    ballot: "ranking",
    rule: "Options that reach the quota are elected. Their surplus, and the votes of those excluded, move to later choices.",
  },
};

export const SECRECY: Record<ChoiceVisibility, string> = {
  live: "Everyone in the room sees each ballot as it is cast.",
  after_decided: "Ballots stay hidden until the vote ends, and are then shown with their voters.",
  never: "Ballots are never shown, only the totals.",
  anonymous: "Ballots are published without their voters when the vote ends.",
};

const AGREEMENT = {
  name: "Agreement",
  rule: "It passes only if every eligible voter accepts the same option.",
};

/** Also for one that only another host has. */
export function describeMechanism(id: string, isAgreement = false): Wording {
  const known = Object.entries(MECHANISMS).find(([name]) => name === id)?.[1];
  return {
    ...(known ?? { name: id, unit: "point", ballot: "one", rule: "" }),
    ...(isAgreement && AGREEMENT),
  };
}
