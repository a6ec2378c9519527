/**
 * @typedef {object} Wording
 * @property {string} name
 * @property {string} unit What a tally counts.
 * @property {"one" | "set" | "ranking" | "amounts"} ballot
 * @property {string} rule
 */

/** @type {Record<import("quorate").Mechanism | "stv", Wording>} */
const MECHANISMS = {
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
    ballot: "amounts",
    rule: "Voters score the options, and the highest total wins.",
  },
  quadratic_vote: {
    name: "Quadratic vote",
    unit: "vote",
    ballot: "amounts",
    rule: "Voters spread credits over the options. Credits count as their square root, and the highest total wins.",
  },
  stv: {
    name: "Single transferable vote",
    unit: "vote",
    ballot: "ranking",
    rule: "Options that reach the quota are elected. Their surplus, and the votes of those excluded, move to later choices.",
  },
};

const AGREEMENT = {
  name: "Agreement",
  rule: "It passes only if every eligible voter accepts the same option.",
};

/**
 * How to speak of a mechanism, including one that only another host has.
 * @param {string} id
 * @returns {Wording}
 */
export function describeMechanism(id, isAgreement = false) {
  const known = Object.entries(MECHANISMS).find(([name]) => name === id)?.[1];
  return {
    ...(known ?? { name: id, unit: "point", ballot: "one", rule: "" }),
    ...(isAgreement && AGREEMENT),
  };
}
