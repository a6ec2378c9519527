// A count in words and tables, for a terminal or for minutes. It needs only what both `tally` returns and a
// receipt signs.

/** @import { Round, StvStage, Tallies, TieBreak, Trace } from "../dist/quorate.js" */

/**
 * @typedef {object} Counted
 * @property {readonly string[]} options
 * @property {readonly string[]} winners In order of election.
 * @property {boolean} [carried] For a motion.
 * @property {boolean} quorum_met
 * @property {Tallies} scores
 * @property {Trace} trace
 */

const WIDEST_NAME = 60;

/**
 * The result, and then how it came about. The lines hold users' text, so pass them through `printable`.
 * @param {Counted} count
 * @returns {string[]}
 */
export function explain(count) {
  return [...headline(count), "", ...working(count)];
}

/** @param {Counted} count */
function headline({ winners, carried, quorum_met, trace }) {
  if (!quorum_met) return ["No result: too few voters took part."];
  if (carried !== undefined) return [`The motion is ${carried ? "carried" : "not carried"}.`];
  if (winners.length === 1) return [`Winner: ${winners[0]}`];
  if (winners.length > 1) {
    return ["Elected, in order:", ...winners.map((winner, index) => `  ${index + 1}. ${winner}`)];
  }
  if (trace.leaders.length === 0) return ["No winner: no ballot counts."];
  return [
    `No winner: ${trace.leaders.length > 1 ? "the leaders are level" : "the leader lacks the majority"}.`,
  ];
}

/** @param {Counted} count */
function working({ options, scores, trace }) {
  if (trace.stages) {
    const steps = trace.stages.flatMap((it, index) => stage(it, index, options, trace));
    return [`The quota is ${trace.quota}.`, ...steps];
  }
  const draws = trace.tie_breaks.filter((it) => it.round === null).map((it) => draw(it, options));
  if (trace.rounds) {
    const steps = trace.rounds.flatMap((it, index) => round(it, index, options, trace));
    return [...steps.slice(1), ...draws];
  }
  const totals = options.flatMap((option) =>
    Object.hasOwn(scores, option) ? [{ option, score: scores[option] }] : [],
  );
  if (trace.needed !== undefined) {
    const margin = (totals[0]?.score ?? 0) - trace.needed;
    const side =
      margin === 0 ? "exactly that" : `${Math.abs(margin)} ${margin > 0 ? "more" : "fewer"}`;
    const line = `To carry, ${options[0]} needed ${trace.needed}, and got ${side}.`;
    return [...table(totals.map(({ option, score }) => [option, String(score)])), line];
  }
  totals.sort((a, b) => b.score - a.score);
  return [
    trace.pairwise ? "Rivals beaten, less those lost to, by strongest path:" : "Totals:",
    ...table(totals.map(({ option, score }) => [option, String(score)])),
    ...duels(options, trace),
    ...draws,
  ];
}

/**
 * @param {StvStage} stage
 * @param {number} index
 * @param {readonly string[]} options
 * @param {Trace} trace
 */
function stage({ votes, elected, excluded, surplus_of, non_transferable }, index, options, trace) {
  const before = trace.stages?.[index - 1]?.votes;
  let action = "first preferences";
  if (surplus_of !== null) action = `the surplus of ${options[surplus_of]} is transferred`;
  if (excluded !== null) action = `${options[excluded]} has the fewest votes, and is excluded`;
  const wasLevel = (/** @type {number | null} */ option) =>
    option !== null && before?.some((held, other) => other !== option && held === before[option]);
  const lots = drawsIn(index, options, trace);
  if (lots.length === 0 && wasLevel(excluded ?? surplus_of)) {
    lots.push("  The tie was settled by the latest stage at which their votes differed.");
  }
  const note = (/** @type {number} */ option) => {
    if (!elected.includes(option)) return "";
    return Number(votes[option]) >= Number(trace.quota) ? "elected" : "elected, with no rival left";
  };
  const rows = votes.flatMap((held, option) =>
    held === null ? [] : [[options[option], held, note(option)]],
  );
  if (index > 0) rows.push(["(not transferable)", non_transferable]);
  return ["", `Stage ${index + 1}: ${action}`, ...lots, ...table(rows)];
}

/**
 * @param {Round} round
 * @param {number} index
 * @param {readonly string[]} options
 * @param {Trace} trace
 */
function round({ votes, eliminated, exhausted }, index, options, trace) {
  const rows = votes.flatMap((held, option) =>
    held === null
      ? []
      : [[options[option], String(held), option === eliminated ? "eliminated" : ""]],
  );
  if (exhausted > 0) rows.push(["(no preference left)", String(exhausted)]);
  return ["", `Round ${index + 1}`, ...table(rows), ...drawsIn(index, options, trace)];
}

/**
 * The first leader against each rival.
 * @param {readonly string[]} options
 * @param {Trace} trace
 */
function duels(options, { pairwise, leaders: [leader] }) {
  if (!pairwise || leader === undefined) return [];
  const rows = options.flatMap((rival, other) =>
    other === leader ? [] : [[rival, `${pairwise[leader][other]} to ${pairwise[other][leader]}`]],
  );
  return [`${options[leader]}, head to head against:`, ...table(rows)];
}

/**
 * @param {number} step
 * @param {readonly string[]} options
 * @param {Trace} trace
 */
function drawsIn(step, options, { tie_breaks }) {
  return tie_breaks.filter((it) => it.round === step).map((it) => `  ${draw(it, options)}`);
}

/**
 * @param {TieBreak} tieBreak
 * @param {readonly string[]} options
 */
function draw({ tied, picked }, options) {
  // Minutes must come out the same everywhere, so no locale's list format is used.
  const [last, ...others] = tied.map((option) => options[option]).reverse();
  const names = `${others.reverse().join(", ")} and ${last}`;
  return `${names} were level, and the lot fell on ${options[picked]}.`;
}

/** @param {string[][]} rows A name, a figure and perhaps a note. */
function table(rows) {
  const [names, figures] = [0, 1].map((column) =>
    Math.max(...rows.map((row) => row[column].length)),
  );
  return rows.map(([name, figure, note = ""]) =>
    `  ${name.padEnd(Math.min(names, WIDEST_NAME))}  ${figure.padStart(figures)}  ${note}`.trimEnd(),
  );
}
