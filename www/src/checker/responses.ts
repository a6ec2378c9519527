// The ballots and abstentions of the receipts that a thread has checked.

import type { CastVote, FullReceipt } from "quorate";
import { findBallot, readReceipt } from "../../../wasm-pkg/src/verify.js";
import { searchable } from "../ui/format.ts";
import { toBlt, toCsv } from "./ballot-files.ts";

/** A ballot with its options named by their text, or an abstention. */
export type Said = { choice: CastVote["choice"] } | { reason: string };

const MATCHES_SHOWN = 10;

/** By hash. */
const receipts = new Map<string, { jws: string; pages?: string[] }>();
/** By agent id. Only a receipt's room can tell them. */
let names = new Map<string, string>();
/** Kept for the next keystroke of a search. */
let decoded: { hash: string; receipt: FullReceipt } | undefined;

export function holdReceipt(hash: string, jws: string, pages?: string[]) {
  receipts.set(hash, { jws, pages: pages ?? receipts.get(hash)?.pages });
  if (pages) decoded = undefined;
}

export function forgetReceipts() {
  receipts.clear();
  decoded = undefined;
}

export const responseTasks = {
  setNames(byAgentId: Map<string, string>) {
    names = byAgentId;
  },

  decode(hash: string) {
    receiptAt(hash);
  },

  /** The first responses whose voter's id or name contains `query`, and the ballot that it tracks. */
  findResponses(hash: string, query: string) {
    const receipt = receiptAt(hash);
    const proxies = new Map(receipt.roll?.map((it) => [it.agent_id, it.cast_by]));
    const wanted = searchable(query);
    const nameOf = ({ agent_id }: { agent_id: string }) => searchable(names.get(agent_id) ?? "");
    const found = [...receipt.votes, ...receipt.abstentions].filter(
      (it) => nameOf(it).includes(wanted) || it.agent_id.toLowerCase().includes(wanted),
    );
    // "Agent 1" must not be crowded out by "Agent 10" and the like.
    const exact = found.filter((it) => nameOf(it) === wanted);
    const shown = [...new Set([...exact, ...found])].slice(0, MATCHES_SHOWN).map((it) => {
      const proxy = proxies.get(it.agent_id);
      return { ...withName(it), proxy: proxy && (names.get(proxy) ?? proxy) };
    });
    const tracked = findBallot(receipt, query) ?? findBallot(receipt, query.trim());
    return { shown, matches: found.length, tracked };
  },

  /** What a receipt lists beside its content. */
  listsOf(hash: string) {
    const { votes, ballots, abstentions, removed, recovered } = receiptAt(hash);
    return {
      ballots: (ballots ?? votes).length,
      areAnonymous: ballots !== null,
      abstentions: abstentions.map(withName),
      removed: removed.map((it) => ({ ...withName(it), by: names.get(it.by) ?? it.by })),
      recovered: recovered.map(withName),
    };
  },

  ballotFile(hash: string, format: "csv" | "blt") {
    const receipt = receiptAt(hash);
    return new Blob([format === "csv" ? toCsv(receipt, names) : toBlt(receipt)]);
  },
};

export function heldReceipt(hash: string) {
  const held = receipts.get(hash);
  if (!held) throw new Error("this receipt is no longer part of the record");
  return held;
}

function receiptAt(hash: string) {
  const { jws, pages } = heldReceipt(hash);
  if (decoded?.hash !== hash) decoded = { hash, receipt: readReceipt(jws, pages) };
  return decoded.receipt;
}

function withName<Entry extends { agent_id: string }>(entry: Entry) {
  return { ...entry, name: names.get(entry.agent_id) };
}
