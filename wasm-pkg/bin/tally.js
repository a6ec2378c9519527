// `quorate tally`: counts a BLT or CSV file, and explains the result.

import { createReadStream, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { countFile, initSync, maxBytes } from "../dist/files.js";
import { explain } from "../src/explain.js";
import { parseJson } from "../src/files.js";
import { print, printJson, UsageError, unreadable } from "./terminal.js";

/** @import { TallyResult } from "../dist/quorate.js" */

/**
 * @typedef {object} FileCount
 * @property {TallyResult} result
 * @property {string[]} options
 * @property {string} rules
 * @property {{row: number, ballots: number}[]} invalid_rows One for each of `invalid_ballots`.
 * @property {string[]} ignored_columns
 * @property {number} abstentions
 */

/** @type {import("./terminal.js").Command} */
export const tally = {
  usage: `quorate tally <file | -> --mechanism NAME [--seats N] [--json]
  Counts the ballots in a BLT or CSV file of up to 32 MiB, and explains the result.
  --mechanism NAME  stv, or one of GRP's eight, such as plurality, approval or ranked_choice
  --seats N        how many options win; a BLT file gives its own number
  --motion JSON    what the first option needs, like '{"at_least": "3/4", "of": "ballots"}'
  --option TEXT    for CSV, once for each option; by default, whatever the file names
  --column TEXT    for CSV, once for each column of the ballot, where that is not clear
  --seed TEXT      decides ties; by default it is empty
  --json           print the result as JSON`,
  operand: "one file, or - for standard input",
  options: {
    mechanism: { type: "string" },
    seats: { type: "string" },
    motion: { type: "string" },
    option: { type: "string", multiple: true },
    column: { type: "string", multiple: true },
    seed: { type: "string" },
    json: { type: "boolean" },
  },
  async run({ mechanism, seats, motion, option, column, seed, json }, path) {
    if (mechanism === undefined)
      throw new UsageError("tally needs --mechanism, such as stv or plurality");
    // The package's larger module is needed only to word a mistake in JSON.
    if (motion !== undefined) await import("../src/node.js");
    const request = JSON.stringify({
      mechanism,
      // JSON would turn NaN into null, which passes for no number at all.
      seats: seats === undefined ? undefined : Number(seats) || 0,
      motion: motion === undefined ? undefined : parseJson(motion, "--motion"),
      options: option,
      columns: column,
      seed,
    });
    initSync({ module: readFileSync(new URL("../dist/files_bg.wasm", import.meta.url)) });
    /** @type {FileCount} */
    const count = JSON.parse(countFile(await readPastLimit(path), request));
    if (json) printJson(asJson(count));
    else print(report(count));
  },
};

/**
 * Stops one byte past the limit, which is enough for the file to be refused.
 * @param {string} path
 */
async function readPastLimit(path) {
  try {
    return await buffer(
      createReadStream(path, { fd: path === "-" ? 0 : undefined, end: maxBytes() }),
    );
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** @param {FileCount} count */
function asJson({ result, options, invalid_rows, ignored_columns }) {
  const invalid_ballots = result.invalid_ballots.map((it, index) => ({
    ...it,
    ...invalid_rows[index],
  }));
  return { ...result, invalid_ballots, options, ignored_columns };
}

/** @param {FileCount} count */
function report({ result, options, rules, invalid_rows, ignored_columns, abstentions }) {
  const { cast_votes, invalid_ballots, per_option_score: scores, trace } = result;
  const invalid = invalid_rows.reduce((sum, row) => sum + row.ballots, 0);
  const rows = invalid_rows.map(
    ({ row, ballots }, index) =>
      `  Row ${row}${ballots > 1 ? ` (${ballots} ballots)` : ""}: ${invalid_ballots[index].reason}`,
  );
  const repeated = [...new Set(trace.duplicate_voter_ids)];
  return [
    rules,
    `Ballots: ${cast_votes} counted, ${invalid} not counted${abstentions > 0 ? `, ${abstentions} abstained` : ""}.`,
    ...(ignored_columns.length > 0 ? [`Columns not read: ${ignored_columns.join(", ")}.`] : []),
    ...(repeated.length > 0 ? [`Only the last row counts for: ${repeated.join(", ")}.`] : []),
    "",
    ...explain({ ...result, options, scores }),
    ...(rows.length > 0 ? ["", "Not counted:", ...rows] : []),
  ];
}
