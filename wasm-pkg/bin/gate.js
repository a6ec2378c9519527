// The gate's part of `quorate verify`: its flags, waiting for a seal, and its verdict in words.

import { linkIn } from "../src/link.js";
import * as quorate from "../src/node.js";
import { showProgress } from "./progress.js";
import { accessIn, adviseOnAccess, load } from "./source.js";
import { readFile, UsageError } from "./terminal.js";

/** @import { GateReport } from "../dist/quorate.js" */
/** @import { GateTerms } from "../src/gate.js" */
/** @import { Flags } from "./source.js" */

export const GATE = {
  usage: `  --question TEXT  with --winner: exit 0 only if that option won the latest decision
  --winner OPTION  that asks exactly this
  --at-least N     and N ballots were for it
  --signers FILE   counting only ballots signed by distinct keys of this JWKS
  --wait           until the question has been asked, and has sealed`,
  options: /** @type {const} */ ({
    question: { type: "string" },
    winner: { type: "string" },
    "at-least": { type: "string" },
    signers: { type: "string" },
    wait: { type: "boolean" },
  }),
};

/**
 * Undefined if no flag asks for a gate. An empty one is refused, since it is an unset variable.
 * @param {Flags} flags
 * @returns {GateTerms | undefined}
 */
export function termsIn(flags) {
  if (Object.keys(GATE.options).every((name) => flags[name] === undefined)) return undefined;
  const { question, winner, "at-least": least, signers } = flags;
  if (!question || !winner) throw new UsageError("a gate needs both --question and --winner");
  if (least !== undefined && !/^[1-9]\d{0,8}$/.test(least)) {
    throw new UsageError("--at-least takes a whole number from 1 up");
  }
  return {
    question,
    winner,
    at_least: least && Number(least),
    signers: signers === undefined ? undefined : quorate.readKeys(readFile(signers), signers),
  };
}

/**
 * Loads the record and judges it, again after each seal if told to wait.
 * @param {string} source
 * @param {Flags} flags
 * @param {GateTerms} terms
 */
export async function loadThroughGate(source, flags, terms) {
  const link = linkIn(source);
  if (flags.wait && !link) throw new UsageError("--wait needs a room's URL, not a file");
  const seat = link ? await quorate.openRoom(link, accessIn(flags)) : undefined;
  for (;;) {
    // The cursor comes before the record, so that no seal can fall between them.
    const view = flags.wait ? await seat?.readRoom().catch(adviseOnAccess) : undefined;
    const loaded = await load(source, flags);
    const { record, room, keys } = loaded;
    const evidence = record.kind === "outcome" ? record.outcome : record.jws;
    const pages = record.kind === "receipt" ? record.shown?.pages : undefined;
    const onProgress = showProgress("Recounting");
    const gate = quorate.checkGate(evidence, keys, { ...terms, room, pages, onProgress });
    if (!seat || !view || !gate.pending) return { ...loaded, gate };
    for await (const { event_type } of seat.streamEvents({ since_seq: view.current_through })) {
      if (event_type === "decision.completed") break;
    }
    if (view.status === "concluded") return { ...loaded, gate };
  }
}

/**
 * @param {GateReport} gate
 * @param {GateTerms} terms
 */
export function gateVerdict({ failure, decision, ballots_for }, { winner, signers }) {
  if (failure) return `GATE FAILED (${failure.part}): ${failure.reason}`;
  const ballots =
    ballots_for > 0 ? `, with ${ballots_for} ${signers ? "signed by listed keys" : "for it"}` : "";
  return `GATE PASSED: ${JSON.stringify(winner)} won decision ${decision}${ballots}`;
}
