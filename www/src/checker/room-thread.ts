// The thread of a room's pages, which has the whole package: it verifies, signs and checks the log.

import type { DecisionToSign, Keys, PrivateJwk } from "quorate";
import init, { createKey } from "../../../wasm-pkg/dist/quorate.js";
import { Room } from "../../../wasm-pkg/src/client/room.js";
import { fetchOutcome } from "../../../wasm-pkg/src/fetch.js";
import { fetchLogProofs, verifyLog } from "../../../wasm-pkg/src/log.js";
import { writeMinutes } from "../../../wasm-pkg/src/minutes.js";
import { publicKey, signKeyWithdrawal, signResponse } from "../../../wasm-pkg/src/sign.js";
import type { Access } from "../ui/credential.ts";
import { check, fetchOwnKeys, jsonFile } from "./report.ts";
import { findOwn, responseTasks, type Said } from "./responses.ts";
import { serve } from "./thread.ts";

export type RoomTasks = typeof tasks;

/** A room of the host that served the page. Its receipts may name another of the host's addresses. */
interface Place {
  url: string;
  access: Access;
}

const tasks = {
  ...responseTasks,
  findOwn,

  leaveParcel({ url, access }: Place, claim: string, sealed: string) {
    return new Room(url, { ...access, patience: 0 }).leaveParcel(claim, sealed);
  },

  /** One decision, at the cost of its own receipt. */
  async checkDecision({ url, access }: Place, seq: number) {
    const reading = new Room(url, { ...access, patience: 0 }).readReceipt(seq);
    const [{ receipt_jws: jws, verification: _, ...row }, keys] = await Promise.all([
      reading,
      fetchOwnKeys(),
    ]);
    // With the number that was asked for, another decision's receipt fails.
    const report = check(
      { kind: "receipt", jws, shown: { ...row, seq }, carriesKeys: false },
      keys,
    );
    return { report, context: row.context };
  },

  async checkRoom({ url, access }: Place) {
    const { outcome } = await fetchOutcome(url, access);
    return check({ kind: "outcome", outcome, carriesKeys: false }, await fetchOwnKeys());
  },

  async recordFile({ url, access }: Place) {
    return jsonFile((await fetchOutcome(url, access)).outcome);
  },

  /** Only the organiser's export has the names that the receipts commit to. */
  async minutesFile({ url, access }: Place, isOrganiser: boolean) {
    const record = isOrganiser
      ? await new Room(url, access).exportRoom()
      : (await fetchOutcome(url, access)).outcome;
    return new Blob([writeMinutes(record, await fetchOwnKeys())], { type: "text/html" });
  },

  /** The one task that sends anything about a record, which the reader must ask for. */
  async checkLog(issuer: string, hashes: string[], keys: Keys, since: string | undefined) {
    const proofs = await fetchLogProofs(issuer, hashes, { since });
    return { ...verifyLog(hashes, proofs, keys, { since }), checkpoint: proofs.checkpoint };
  },

  publicKey: (seed: Uint8Array) => publicKey(keyFrom(seed)),

  sign(seed: Uint8Array, decision: DecisionToSign, said: Said, counter: number) {
    const signing = { key: keyFrom(seed), decision, counter };
    return "choice" in said
      ? signResponse({ ...signing, choice: said.choice }).signature
      : signResponse({ ...signing, abstain: said.reason }).signature;
  },

  signWithdrawal: (seed: Uint8Array, room_url: string) =>
    signKeyWithdrawal({ key: keyFrom(seed), room_url }),
};

function keyFrom(seed: Uint8Array): PrivateJwk {
  return JSON.parse(createKey(seed, ""));
}

serve(tasks, init({ module_or_path: new URL("./package_bg.wasm", import.meta.url) }));
