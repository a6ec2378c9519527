// The thread of a room's pages, which has the whole package: it verifies, signs and checks the log.

import type { DecisionToSign, Keys, PrivateJwk } from "quorate";
import init, { createKey } from "../../../wasm-pkg/dist/quorate.js";
import { Room } from "../../../wasm-pkg/src/client/room.js";
import { fetchOutcome } from "../../../wasm-pkg/src/fetch.js";
import { fetchLogProofs, verifyLog } from "../../../wasm-pkg/src/log.js";
import { writeMinutes } from "../../../wasm-pkg/src/minutes.js";
import { findResponse } from "../../../wasm-pkg/src/proof.js";
import { verifyRecord } from "../../../wasm-pkg/src/record.js";
import { publicKey, signKeyWithdrawal, signResponse } from "../../../wasm-pkg/src/sign.js";
import { readReceipt } from "../../../wasm-pkg/src/verify.js";
import { verifyHosted } from "../../../wasm-pkg/src/verify-room.js";
import type { Access } from "../ui/credential.ts";
import { fetchOwnKeys, hold, jsonFile, type OnProgress } from "./report.ts";
import { heldReceipt, responseTasks, type Said } from "./responses.ts";
import { serve } from "./thread.ts";

export type RoomTasks = typeof tasks;

/** A room of the host that served the page. Its receipts may name another of the host's addresses. */
interface Place {
  url: string;
  access: Access;
}

const tasks = {
  ...responseTasks,

  leaveParcel({ url, access }: Place, claim: string, sealed: string) {
    return new Room(url, { ...access, patience: 0 }).leaveParcel(claim, sealed);
  },

  /** One decision, at the cost of its own receipt. Its pages are read only for a listener. */
  async checkDecision({ url, access }: Place, seq: number, onProgress?: OnProgress) {
    const reading = new Room(url, { ...access, patience: 0 }).readReceipt(seq);
    const [{ receipt_jws: jws, verification: _, ...row }, keys] = await Promise.all([
      reading,
      fetchOwnKeys(),
    ]);
    // With the number that was asked for, another decision's receipt fails.
    const lone = { kind: "receipt", jws, shown: { ...row, seq }, carriesKeys: false } as const;
    const report = onProgress
      ? await verifyHosted(lone, keys, { url, access, onProgress, keepPages: true })
      : verifyRecord(lone, keys);
    return { report: hold(lone, keys, report), context: row.context };
  },

  /** Undefined if there are pages to read, and no listener. */
  async checkRoom({ url, access }: Place, onProgress?: OnProgress) {
    const { outcome } = await fetchOutcome(url, access, { pages: false });
    const hasPages = outcome.decisions.some((it: { receipt_pages?: number }) => it.receipt_pages);
    if (hasPages && !onProgress) return undefined;
    const record = { kind: "outcome", outcome, carriesKeys: false } as const;
    const keys = await fetchOwnKeys();
    return hold(record, keys, await verifyHosted(record, keys, { url, access, onProgress }));
  },

  /** What a receipt holds for one voter, or that it holds no ballots at all. */
  async findOwn(
    { url, access }: Place,
    hash: string,
    voter: string,
    trackers: string[],
  ): Promise<Said | "hidden" | undefined> {
    const [room, { jws }] = [new Room(url, access), heldReceipt(hash)];
    const receipt = readReceipt(jws);
    const { pages, turnout } = receipt;
    const isAnonymous = (pages ? pages.ballots : receipt.ballots) !== null;
    // A ballot that is found by its tracker ends the search, so that no log of requests shows a
    // voter beside their tag.
    for (const sought of [
      ...(isAnonymous ? trackers : []).map((tracker) => ({ tracker })),
      { voter },
    ]) {
      const found = await findResponse(room, jws, receipt, sought);
      if (found) return "choice" in found ? { choice: found.choice } : { reason: found.reason };
    }
    const votes = pages?.votes ?? receipt.votes.length;
    return !isAnonymous && votes === 0 && turnout?.cast_votes ? "hidden" : undefined;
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
