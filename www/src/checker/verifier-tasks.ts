// What the verifier's page asks of its threads.

import type { OutcomeReport, SavedRecord } from "quorate";
import { fetchKeys, fetchOutcome } from "../../../wasm-pkg/src/fetch.js";
import { readKeys } from "../../../wasm-pkg/src/files.js";
import { linkIn } from "../../../wasm-pkg/src/link.js";
import { writeMinutes } from "../../../wasm-pkg/src/minutes.js";
import { issuerOf, readRecord, verifyRecord } from "../../../wasm-pkg/src/record.js";
import type { Access } from "../ui/credential.ts";
import { fetchOwnKeys, hold, jsonFile, type OnProgress, type TrustedKeys } from "./report.ts";
import { forgetReceipts, responseTasks } from "./responses.ts";
import sample from "./sample.json" with { type: "json" };
import { serve } from "./thread.ts";

export type VerifierTasks = typeof tasks;

/** `room` is where the record came from without its pages, unless it was a file. */
type Verify = (
  record: SavedRecord,
  keys: TrustedKeys,
  from: { room?: string; access: Access; onProgress: OnProgress },
) => Promise<OutcomeReport> | OutcomeReport | "has pages";

let verify: Verify;

/** What was checked last. */
let held: { record: SavedRecord; keys: TrustedKeys };
let checksBegun = 0;

// Fetched now, so that this host's receipts verify with the network cut. A static server has none.
const ownKeys = fetchOwnKeys().catch(() => undefined);

const tasks = {
  ...responseTasks,

  /** A check that waits for a host holds up no later one, and then gives way to it. */
  async verify(
    source: string | File,
    access: Access,
    suppliedKeys: string,
    onProgress: OnProgress,
  ) {
    const turn = ++checksBegun;
    const { record, room } = await load(source, access);
    const keys = suppliedKeys
      ? readKeys(suppliedKeys, "the text given as keys")
      : await keysOf(room ?? issuerOf(record));
    const report = await verify(record, keys, { room, access, onProgress });
    if (turn !== checksBegun) return undefined;
    if (report === "has pages") return report;
    forgetReceipts();
    held = { record, keys };
    return hold(record, keys, report);
  },

  /** Its key is trusted for this check alone. */
  async verifySample() {
    const { record } = await load(new File([JSON.stringify(sample.record)], "sample.json"), {});
    const keys = readKeys(JSON.stringify(sample.keys));
    return hold(record, keys, verifyRecord(record, keys));
  },

  minutesFile() {
    if (held.record.kind !== "outcome") throw new Error("minutes need a room’s whole record");
    return new Blob([writeMinutes(held.record.outcome, held.keys)], { type: "text/html" });
  },

  recordFile() {
    const { record } = held;
    return jsonFile(
      record.kind === "receipt"
        ? { receipt_jws: record.jws, pages: record.shown?.pages }
        : record.outcome,
    );
  },
};

async function load(
  source: string | File,
  access: Access,
): Promise<{ record: SavedRecord; room?: string }> {
  if (source instanceof File)
    return { record: readRecord(await source.arrayBuffer(), source.name) };
  if (!linkIn(source)) return { record: readRecord(source) };
  const { room, outcome } = await fetchOutcome(source, access, { pages: false });
  return { record: { kind: "outcome", outcome, carriesKeys: false }, room };
}

/** `issuer` is undefined when no receipt can be read. */
async function keysOf(issuer: string | undefined): Promise<TrustedKeys> {
  if (issuer === undefined) return { keys: [] };
  return fetchKeys(issuer).catch(async (error) => {
    const own = issuer.startsWith(`${location.origin}/`) && (await ownKeys);
    if (own) return own;
    throw new Error(`${error.message}. If you have the host's keys, you can supply them`);
  });
}

/** Takes tasks once the thread's module has loaded. */
export function serveVerifier(loading: Promise<unknown>, how: Verify) {
  verify = how;
  serve(tasks, Promise.all([loading, ownKeys]));
}
