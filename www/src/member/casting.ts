// Sending a response: signed where the rules allow, and with a tracker where ballots are anonymous.

import type { AskedQuestion, RosterEntry } from "quorate/operations";
import type { Said } from "../checker/responses.ts";
import { roomThread } from "../checker/threads.ts";
import { describeMechanism } from "../result/mechanisms.ts";
import { isRefusal } from "../ui/problem.tsx";
import { type KeptSeat, ofSeat } from "./kept.ts";
import type { Seated } from "./seat.ts";
import { keySeed, trackerOf } from "./secrets.ts";
import { fingerprint, noteSent } from "./sent.ts";

export interface Casting {
  question: AskedQuestion;
  /** The seat itself, or a member whose proxy it is. */
  voter: RosterEntry;
  said: Said;
  rationale: string;
}

/** Whether the seat's own response will be signed. A key would end a proxy, and shut out an agent. */
export function willSign({ seat, kept }: Seated, { decision }: AskedQuestion) {
  const isPublished = ["live", "after_decided"].includes(decision.choice_visibility);
  const hasAgent = ofSeat<KeptSeat>(kept).get()?.hasAgent;
  return !!seat.key || !!decision.signed || (isPublished && !seat.proxy && !hasAgent);
}

/** What the seat gives up by taking a key, if anything. */
export function costOfSigning({ seat, kept }: Seated) {
  const needs = "This decision needs your signature, which";
  if (seat.proxy) return `${needs} ends your proxy.`;
  const hasAgent = ofSeat<KeptSeat>(kept).get()?.hasAgent;
  return hasAgent && `${needs} shuts out any agent until you hand over again, under “My seat”.`;
}

export async function cast(seated: Seated, { question, voter, said, rationale }: Casting) {
  const { room, seat, kept } = seated;
  const { decision, mechanism } = question;
  const isOwn = voter.id === seat.id;
  const signature =
    isOwn && willSign(seated, question) ? await sign(seated, question, said) : undefined;
  const common = { decision: decision.seq, for: isOwn ? undefined : voter.id, signature };
  const isAnonymous = decision.choice_visibility === "anonymous";
  const tracker = isAnonymous ? trackerOf(kept.secret, decision.id, voter.agent_id) : undefined;

  const print = fingerprint(decision.question, said, describeMechanism(mechanism).ballot);
  const whose = { name: voter.name, agentId: voter.agent_id };
  const note = (change: Parameters<typeof noteSent>[3]) =>
    noteSent(kept, decision.seq, whose, change);
  note((it) => ({ ...it, unanswered: [...it.unanswered, print] }));
  try {
    if ("reason" in said) await room.client.abstain(said.reason, common);
    else
      await room.client.choose(said.choice, {
        ...common,
        tracker,
        rationale: rationale || undefined,
      });
  } catch (error) {
    if (isRefusal(error)) note((it) => ({ ...it, unanswered: it.unanswered.slice(0, -1) }));
    room.refresh();
    throw error;
  }
  note((it) => ({ ...it, acknowledged: print, unanswered: [] }));
  await room.refresh();
}

/** Undefined if the seat could not be given a key, and the decision takes unsigned responses. */
async function sign({ room, overview, seat, kept }: Seated, question: AskedQuestion, said: Said) {
  const { decision, mechanism, salt } = question;
  const seed = keySeed(kept.secret);
  try {
    const key = await roomThread.ask("publicKey", seed);
    if (seat.key && seat.key.x !== key.x) throw new Error(HELD_ELSEWHERE);
    if (!seat.key) await room.client.setKey(key);
  } catch (error) {
    const { key } = await room.seat.reload();
    if (key || decision.signed) throw error;
    return undefined;
  }
  const subject = { ...decision, room_url: overview.room_url, mechanism, salt: salt ?? "" };
  // The host's clock keeps the counters of the seat's devices in order.
  return roomThread.ask("sign", seed, subject, said, Math.round(room.now()));
}

const HELD_ELSEWHERE =
  "this seat’s signing key is held by an agent or a program, so only that can respond";

/** Leaves the seat with no key, as a proxy or an agent needs. */
export async function withdrawKey({ room, overview, seat, kept }: Seated) {
  if (!seat.key) return;
  const seed = keySeed(kept.secret);
  if ((await roomThread.ask("publicKey", seed)).x !== seat.key.x) throw new Error(HELD_ELSEWHERE);
  await room.client.withdrawKey(await roomThread.ask("signWithdrawal", seed, overview.room_url));
}
