// Making a room from the form: creating it, inviting its members, and asking its first question.

import type { RequestOf, RoomConfig } from "quorate/operations";
import { callOperation } from "../../../wasm-pkg/src/client/calls.js";
import { keepNewSeat, once } from "../member/entering.ts";
import { forgetSeat } from "../member/kept.ts";
import type { Visitor } from "../member/visitor.ts";
import { listOf, questionOf, setbackOf } from "../organiser/drafts.ts";
import { checkedMembers, invite } from "../organiser/inviting.ts";
import { type List, membersOf } from "../organiser/list/list.ts";
import { keyOf } from "../organiser/list/members.ts";
import { addressesIn } from "../organiser/mail-choice.tsx";
import type { Kind, QuestionDraft } from "../organiser/question.ts";
import { requestOf, settingsOf } from "../organiser/request.ts";
import { Client } from "../room/client.ts";
import { clip } from "../ui/format.ts";
import { wordsFor } from "../ui/problem.tsx";

export interface RoomDraft {
  start: Kind | "agents";
  title: string;
  name: string;
  organiserVotes: boolean;
  question: QuestionDraft;
  list?: List;
  wantsMail?: boolean;
}

/** A poll stays open to whoever joins later, which a decision with rules does not. */
export function scopeOf({ start }: RoomDraft) {
  return { hasRules: start === "motion" || start === "election", isOrganiser: true, isNew: true };
}

/** A roll is fixed when its question is asked, so without a list the question must wait for people. */
export function asksAtOnce(draft: RoomDraft) {
  return !!draft.question.question.trim() && (!scopeOf(draft).hasRules || !!draft.list);
}

/** Whether the host is to mail the list's links. */
export function mailsLinks(draft: RoomDraft) {
  return !!draft.wantsMail && scopeOf(draft).hasRules && addressesIn(draft.list) > 0;
}

const nameOf = (draft: RoomDraft) => draft.name.trim() || "Organiser";

/** An organiser who is on the list takes that place, and so cannot come to hold two. */
export function organiserOnList(draft: RoomDraft) {
  const [members, key] = [
    scopeOf(draft).hasRules ? membersOf(draft.list) : [],
    keyOf(nameOf(draft)),
  ];
  return members.find((it) => keyOf(it.name) === key);
}

function configOf(draft: RoomDraft): RequestOf<"create_room">["config"] {
  const { start, question, list } = draft;
  const [scope, own, isForAgents] = [scopeOf(draft), organiserOnList(draft), start === "agents"];
  const membersPropose = isForAgents || scope.hasRules || question.proposing;
  return {
    type: "persistent",
    visibility: scope.hasRules && list ? "private" : "unlisted",
    mechanism: scope.hasRules ? "plurality" : (question.mechanism as RoomConfig["mechanism"]),
    rules: scope.hasRules ? {} : undefined,
    creator_votes: own ? own.role !== "observer" : draft.organiserVotes,
    decision_opening_authority: { kind: isForAgents ? "any_participant" : "operator" },
    option_proposal_authority: { kind: membersPropose ? "any_participant" : "operator" },
    max_open_decisions: isForAgents ? 1 : 5,
    max_options: 500,
    max_total_deliberation_messages: 5000,
    voting_window: Number(question.duration) || undefined,
    ...settingsOf(question, scope),
  };
}

/** Resolves to the room's address. Once the room exists, what is left undone waits there as a draft. */
export async function makeRoom(draft: RoomDraft, creationKey: string, visitor?: Visitor) {
  const { question } = draft;
  const scope = scopeOf(draft);
  const list = scope.hasRules ? draft.list : undefined;
  const members = checkedMembers(list);
  const hasQuestion = question.question.trim() || draft.start === "poll";
  const request = hasQuestion && requestOf(question, scope, Date.now());
  const title = draft.title.trim() || clip(question.question.trim(), 99) || undefined;
  const creation = { about: title, display_name: nameOf(draft), config: configOf(draft) };

  // One header carries either, and a key that was typed is meant to be used.
  const person = visitor?.signed_in && !creationKey ? visitor : undefined;
  const seat = await once(creation, async (idempotency_key) => {
    const caller = {
      host: location.origin,
      access: { token: creationKey || person?.access_token },
      patience: 4000,
    };
    const created = await callOperation(caller, "create_room", { ...creation, idempotency_key });
    const { slug, participant_id: id, creator_token: token } = created;
    return keepNewSeat({ slug, id, token: token ?? "", name: creation.display_name }, person);
  });
  const client = new Client(seat.slug, { token: seat.token });
  // Only its creation lets a room send mail, so one that may not is of no use to this organiser.
  if (mailsLinks(draft) && !(await client.listMail().catch(() => ({ may_send: true }))).may_send) {
    await client.deleteRoom();
    forgetSeat(seat);
    throw new Error("this host does not allow mail without a mail key from its administrator");
  }
  listOf(seat).setIfPossible(list);
  questionOf(seat).setIfPossible(question);
  try {
    await invite(client, seat, members, { mails: mailsLinks(draft) });
    listOf(seat).setIfPossible(undefined);
    if (request && asksAtOnce(draft)) {
      await client.call("ask", request);
      questionOf(seat).setIfPossible({ ...question, question: "", context: "", options: "" });
    }
  } catch (error) {
    setbackOf(seat).setIfPossible(
      `The room was made, but its question is still a draft below. ${wordsFor(error)}`,
    );
  }
  return `/room/${seat.slug}#organise`;
}
