// `quorate minutes`: a verified record as one printable file.

import { openRoom, verifyRecord, writeMinutes } from "../src/node.js";
import { printable } from "../src/printable.js";
import { showProgress } from "./progress.js";
import { describe } from "./report.js";
import { accessIn, load, SOURCE } from "./source.js";

/** @type {import("./terminal.js").Command} */
export const minutes = {
  usage: `quorate minutes <room URL | file | -> > minutes.html
  Prints a verified record as one HTML file, which \`quorate verify\` can check in turn.
  Voters are named if the source is an export, or the token is the organiser's.
${SOURCE.usage}`,
  operand: SOURCE.operand,
  options: SOURCE.options,
  async run(flags, source) {
    const { record, room, keys, keysFrom } = await load(source, flags);
    if (record.kind === "receipt") {
      throw new Error("minutes need a room's record, such as its export, and this is one receipt");
    }
    const report = verifyRecord(record, keys, { room, onProgress: showProgress("Recounting") });
    if (!report.ok) {
      const chosen_by = flags.keys === undefined ? "issuer" : "user";
      const lines = describe(report, { source: keysFrom, chosen_by, ignored_keys_in_file: false });
      console.error(lines.map(printable).join("\n"));
      process.exitCode = 1;
      return;
    }
    const exported = room === undefined ? undefined : await exportOf(room, accessIn(flags));
    const outcome = exported ?? record.outcome;
    if (!outcome.participants)
      console.error("quorate: voters appear by id; only an export has their names");
    process.stdout.write(writeMinutes(outcome, keys, { room }));
  },
};

/**
 * Undefined for a caller who is not the organiser, or a host that has no exports.
 * @param {string} room
 * @param {ReturnType<typeof accessIn>} access
 */
async function exportOf(room, access) {
  return (await openRoom(room, access)).exportRoom().catch((error) => {
    if (![401, 403, 404].includes(error.status)) throw error;
    return undefined;
  });
}
