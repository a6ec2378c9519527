// The ballots and abstentions of the receipts that a thread has checked.

import type { CastVote, FullReceipt } from "quorate";
import { findBallot, readReceipt } from "../../../wasm-pkg/src/verify.js";
import { searchable } from "../ui/format.ts";
import { toBlt, toCsv } from "./ballot-files.ts";

/** A ballot with its options named by their text, or an abstention. */
export type Said = { choice: CastVote["choice"] } | { reason: string };

const MATCHES_SHOWN = 10;

/** By hash. */
const receipts = new Map<string, string>();
/** By agent id. Only a receipt's room can tell them. */
let names = new Map<string, string>();
/** Kept for the next keystroke of a search. */
let decoded: { hash: string; receipt: FullReceipt } | undefined;

export function holdReceipt(hash: string, jws: string) {
  receipts.set(hash, jws);
}

export function forgetReceipts() {
  receipts.clear();
}

export const responseTasks = {
  setNames(byAgentId: Map<string, string>) {
    names = byAgentId;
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

/** What a receipt holds for one voter, or that it holds no ballots at all. */
export function findOwn(
  hash: string,
  agentId: string,
  trackers: string[],
): Said | "hidden" | undefined {
  const receipt = receiptAt(hash);
  const { votes, ballots, abstentions, turnout } = receipt;
  const isTheirs = (it: { agent_id: string }) => it.agent_id === agentId;
  const ballot =
    votes.find(isTheirs) ?? trackers.map((it) => findBallot(receipt, it)).find(Boolean);
  const abstention = abstentions.find(isTheirs);
  if (ballot) return { choice: ballot.choice };
  if (abstention) return { reason: abstention.reason };
  return !ballots && votes.length === 0 && turnout?.cast_votes ? "hidden" : undefined;
}

function receiptAt(hash: string) {
  const jws = receipts.get(hash);
  if (!jws) throw new Error("this receipt is no longer part of the record");
  if (decoded?.hash !== hash) decoded = { hash, receipt: readReceipt(jws) };
  return decoded.receipt;
}

function withName<Entry extends { agent_id: string }>(entry: Entry) {
  return { ...entry, name: names.get(entry.agent_id) };
}
