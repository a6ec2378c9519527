// `quorate verify`: checks a record, and perhaps holds it to a gate.

import { writeFileSync } from "node:fs";
import { linkIn } from "../src/link.js";
import { verifyRecord } from "../src/node.js";
import { verifyHosted } from "../src/verify-room.js";
import { GATE, gateVerdict, loadThroughGate, termsIn } from "./gate.js";
import { checkLog } from "./log.js";
import { showProgress } from "./progress.js";
import { describe } from "./report.js";
import { accessIn, load, SOURCE } from "./source.js";
import { print, printJson, UsageError } from "./terminal.js";

/**
 * @typedef {object} Trust
 * @property {string | null} source The file or URL that the keys came from.
 * @property {"issuer" | "user"} chosen_by
 * @property {boolean} ignored_keys_in_file
 */

/** @type {import("./terminal.js").Command} */
export const verify = {
  usage: `quorate verify <room URL | file | -> [--question TEXT --winner OPTION] [--log] [--json]
  Checks signatures and the chain, and recounts the ballots. A file holds a receipt,
  the body of /outcome, minutes, or the output of \`grp outcome --json\`.
${GATE.usage}
  --log            also check the issuer's audit log, which is sent each receipt's hash
  --checkpoint FILE  likewise, and that the log extends the checkpoint saved in FILE,
                   which is then brought up to date, or made
  --save FILE      keep the room's whole record, which then verifies offline
  --json           print the whole report as JSON
${SOURCE.usage}`,
  operand: SOURCE.operand,
  options: {
    ...SOURCE.options,
    ...GATE.options,
    log: { type: "boolean" },
    checkpoint: { type: "string" },
    save: { type: "string" },
    json: { type: "boolean" },
  },
  async run(flags, source) {
    const terms = termsIn(flags);
    if (flags.save !== undefined && !linkIn(source)) {
      throw new UsageError("--save needs a room's URL, not a file");
    }
    const { record, room, keys, keysFrom, gate } = terms
      ? await loadThroughGate(source, flags, terms)
      : { ...(await load(source, flags, { pages: false })), gate: undefined };
    const [onProgress, keepPages] = [showProgress("Recounting"), flags.save !== undefined];
    const report =
      room === undefined || gate
        ? verifyRecord(record, keys, { room, onProgress })
        : await verifyHosted(record, keys, {
            url: room,
            access: accessIn(flags),
            room,
            onProgress,
            keepPages,
          });
    // A record that fails is saved too, as evidence.
    if (keepPages && record.kind === "outcome") {
      writeFileSync(flags.save, `${JSON.stringify(record.outcome, null, 2)}\n`);
    }
    /** @type {Trust} */
    const trust = {
      source: keysFrom,
      chosen_by: flags.keys === undefined ? "issuer" : "user",
      ignored_keys_in_file: record.carriesKeys && flags.keys !== source,
    };
    const file = flags.checkpoint;
    const wantsLog = flags.log || file !== undefined;
    const log = wantsLog ? await checkLog(report, keys, { room, file }) : undefined;
    const whole = { ...report, ok: report.ok && log?.ok !== false };
    // The gate sees neither the log, nor the text of minutes, nor what stands beside a lone receipt.
    if (gate?.passed && !whole.ok) {
      Object.assign(gate, {
        passed: false,
        failure: { part: "record", reason: "it does not verify" },
      });
    }
    const ok = gate?.passed ?? whole.ok;
    const lone = record.kind === "receipt" ? report.receipts[0] : {};
    if (flags.json)
      printJson({ ...lone, ...whole, keys: trust, log, ...gate, record: undefined, ok });
    else
      print([...describe(whole, trust, log), ...(gate && terms ? [gateVerdict(gate, terms)] : [])]);
    process.exitCode = ok ? 0 : 1;
  },
};
