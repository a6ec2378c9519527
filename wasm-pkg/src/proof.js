// Finding one voter's response in a receipt: by a short proof, if the receipt has pages.

import * as wasm from "../dist/quorate.js";
import { json, named, text } from "./boundary.js";
import { listsIn } from "./entries.js";
import { readReceipt } from "./verify.js";

/** @import { Abstention, CastVote, EntryProof, PublishedBallot, ReceiptContent } from "../dist/quorate.js" */
/** @import { Room } from "./client/room.js" */
/** @import { Lists } from "./entries.js" */

/**
 * A voter's `agent_id`, or the tracker of an anonymous ballot.
 * @typedef {{voter: string, tracker?: undefined} | {voter?: undefined, tracker: string}} Sought
 */
/** @typedef {CastVote | Abstention | PublishedBallot} ListedResponse */

/**
 * The response that a proof shows to be in a receipt's pages; undefined if its voter is listed
 * without one. It throws unless the proof holds. The receipt's own signature is not checked.
 * @param {string | ReceiptContent} receipt A JWS, or the `content` of its report.
 * @param {EntryProof} proof
 * @param {Sought} sought
 * @returns {ListedResponse | undefined}
 */
export function checkProof(receipt, proof, sought) {
  const content = typeof receipt === "string" ? readReceipt(receipt) : receipt;
  if (!content.pages) throw new Error("this receipt has no pages; it lists its voters itself");
  const query = queryFor(content, sought);
  const [given, signed] = [json("proof", proof), JSON.stringify(content.pages)];
  if (!wasm.provesEntry(given, signed, query.voter, query.tag)) {
    throw new Error("the proof does not lead from that entry to the root that the receipt signs");
  }
  return responseIn(listsIn([proof.entry], content), query);
}

/**
 * Looks in the receipt or, if it has pages, asks the host for a proof.
 * @param {Room} room
 * @param {string} jws
 * @param {ReceiptContent} content
 * @param {Sought} sought
 */
export async function findResponse(room, jws, content, sought) {
  const query = queryFor(content, sought);
  if (!content.pages) return responseIn(readReceipt(jws), query);
  const { proof } = await room.readReceiptProof(content.sequence, query);
  return proof ? checkProof(content, proof, sought) : undefined;
}

/**
 * The tracker stays here: the host is asked for its tag, which the receipt publishes anyway.
 * @param {ReceiptContent} content
 * @param {Sought} sought
 * @returns {{voter?: string, tag?: string}}
 */
function queryFor({ decision_id }, sought) {
  const { voter, tracker } = named(sought, ["voter", "tracker"]);
  if ((voter === undefined) === (tracker === undefined)) {
    throw new TypeError("expected either a voter or a tracker");
  }
  return tracker === undefined
    ? { voter: text("voter", voter) }
    : { tag: wasm.trackerTag(decision_id, text("tracker", tracker)) };
}

/**
 * @param {Lists} lists
 * @param {{voter?: string, tag?: string}} query
 */
function responseIn({ votes, abstentions, ballots }, { voter, tag }) {
  if (tag !== undefined) return ballots?.find((it) => it.tag === tag);
  const isTheirs = (/** @type {{agent_id: string}} */ it) => it.agent_id === voter;
  return votes.find(isTheirs) ?? abstentions.find(isTheirs);
}
