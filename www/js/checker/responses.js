// The ballots and abstentions of the record that was checked last, within the checker's thread.

import { findBallot, readReceipt } from "../../../wasm-pkg/page/index.js";
import { toBlt, toCsv } from "./ballot-files.js";

/** @import { FullReceipt } from "quorate" */

const MATCHES_SHOWN = 10;

/** @type {Map<string, string>} */
let receipts = new Map();
/** @type {Map<string, string>} */
let names = new Map();
/** Kept for the next keystroke of a search. @type {{hash: string, receipt: FullReceipt} | undefined} */
let decoded;

/** @param {Map<string, string>} byHash */
export function holdReceipts(byHash) {
  receipts = byHash;
}

/** @param {Map<string, string>} byAgentId Members' names, which only their room can tell. */
export function setNames(byAgentId) {
  names = byAgentId;
}

/**
 * The first ballots and abstentions whose voter's id or name contains `query`, and the anonymous
 * ballot whose tracker it is.
 * @param {string} hash
 * @param {string} query
 */
export function findResponses(hash, query) {
  const receipt = receiptAt(hash);
  const { votes, abstentions } = receipt;
  const proxies = new Map(receipt.roll?.map((it) => [it.agent_id, it.cast_by]));
  const wanted = query.trim().toLowerCase();
  /** @param {{agent_id: string}} response */
  const nameOf = ({ agent_id }) => names.get(agent_id)?.toLowerCase() ?? "";
  const found = [...votes, ...abstentions].filter(
    (it) => nameOf(it).includes(wanted) || it.agent_id.toLowerCase().includes(wanted),
  );
  // "Agent 1" must not be crowded out by "Agent 10" and the like.
  found.sort((a, b) => Number(nameOf(b) === wanted) - Number(nameOf(a) === wanted));
  const shown = found.slice(0, MATCHES_SHOWN).map((it) => {
    const proxy = proxies.get(it.agent_id);
    return { ...withName(it), proxy: proxy && (names.get(proxy) ?? proxy) };
  });
  return {
    shown,
    matches: found.length,
    tracked: findBallot(receipt, query) ?? findBallot(receipt, query.trim()),
  };
}

/**
 * What a receipt lists beside its content.
 * @param {string} hash
 */
export function listsOf(hash) {
  const { votes, ballots, abstentions, removed, recovered } = receiptAt(hash);
  return {
    ballots: (ballots ?? votes).length,
    areAnonymous: ballots !== null,
    abstentions: abstentions.map(withName),
    removed: removed.map((it) => ({ ...withName(it), by: names.get(it.by) ?? it.by })),
    recovered: recovered.map(withName),
  };
}

/**
 * @param {string} hash
 * @param {"csv" | "blt"} format
 */
export function ballotFile(hash, format) {
  const receipt = receiptAt(hash);
  return new Blob([format === "csv" ? toCsv(receipt, names) : toBlt(receipt)]);
}

/** @param {string} hash */
function receiptAt(hash) {
  const jws = receipts.get(hash);
  if (!jws) throw new Error("this receipt is no longer part of the record");
  if (decoded?.hash !== hash) decoded = { hash, receipt: readReceipt(jws) };
  return decoded.receipt;
}

/**
 * @template {{agent_id: string}} Entry
 * @param {Entry} entry
 */
function withName(entry) {
  return { ...entry, name: names.get(entry.agent_id) };
}
