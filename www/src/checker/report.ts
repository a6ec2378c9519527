// A verified record as a page draws it. The record and its ballots stay in the thread.

import type { Keys, OutcomeReport, Progress, ReceiptReport, SavedRecord, Verdict } from "quorate";
import { signedRows } from "../../../wasm-pkg/src/verify.js";
import { DISCOVERY, discover } from "../ui/host.ts";
import { holdReceipt } from "./responses.ts";

export type CheckName = "signature" | "chain" | "replay" | "voters";
/** `url` says where they were fetched, unless the reader supplied them. */
export type TrustedKeys = Keys & { url?: string };

export interface Report {
  ok: boolean;
  checks: Record<CheckName, { verdict: Verdict; reason: string }>;
  /** In the order in which they were sealed. */
  receipts: ReceiptReport[];
  reach: string | null;
  unchecked: string[];
  keys: TrustedKeys;
  carriesKeys: boolean;
  /** Rather than one receipt. */
  isWholeRecord: boolean;
}

export type OnProgress = (progress: Progress) => void;

/** Holds the receipts of a record that has been verified, and words its report for a page. */
export function hold(saved: SavedRecord, keys: TrustedKeys, report: OutcomeReport): Report {
  const rows =
    saved.kind === "outcome"
      ? signedRows(saved.outcome)
      : [{ receipt_jws: saved.jws, pages: saved.shown?.pages }];
  for (const [place, { ok, receipt_hash }] of report.receipts.entries()) {
    const { receipt_jws, pages } = rows[report.listed_at[place]];
    // Pages that did not verify may be anyone's work.
    holdReceipt(receipt_hash, receipt_jws, ok ? (pages as string[]) : undefined);
  }
  const one = (name: CheckName) => ({ verdict: report[name], reason: report.reasons[name] });
  return {
    ok: report.ok,
    checks: {
      signature: one("signature"),
      chain: one("chain"),
      replay: one("replay"),
      voters: one("voters"),
    },
    receipts: report.receipts,
    reach: report.reach,
    unchecked: report.unchecked,
    keys,
    carriesKeys: saved.carriesKeys,
    isWholeRecord: saved.kind === "outcome",
  };
}

/** Unlike another host's, these may come without HTTPS: the page itself came the same way. */
export async function fetchOwnKeys(): Promise<TrustedKeys> {
  return { url: location.origin + DISCOVERY, keys: (await discover()).keys };
}

export function jsonFile(value: unknown) {
  return new Blob([JSON.stringify(value, null, 2), "\n"]);
}
