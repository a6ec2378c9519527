// A member's first screen: what is open, and what has been decided.

import { useEffect, useState } from "preact/hooks";
import type { AskedQuestion, RosterEntry } from "quorate/operations";
import { roomThread } from "../checker/threads.ts";
import { Options } from "../result/options.tsx";
import { Question } from "../room/question.tsx";
import { Confirm, Disclosure } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { lazy } from "../ui/lazy.tsx";
import { Problem } from "../ui/problem.tsx";
import { willSign } from "./casting.ts";
import { ofSeat, useKept } from "./kept.ts";
import { Respond } from "./respond.tsx";
import { useSeat } from "./seat.ts";

const OwnResults = lazy(async () => (await import("./own-results.tsx")).OwnResults);

export function Decisions() {
  const { overview, seat } = useSeat();
  const { open, asked, status } = overview;
  return (
    <>
      {open.length === 0 && status !== "concluded" && (
        <div class="card stack waiting">
          <h2>{asked === 0 ? "No question has been asked yet" : "Nothing is open"}</h2>
          <p class="hint">The next question will appear here by itself.</p>
          {seat.may_ask && (
            <a class="button primary" href="#organise">
              Ask a question
            </a>
          )}
        </div>
      )}
      {open.map((question) => (
        <Question
          key={question.decision.id}
          question={question}
          tools={<Tools question={question} />}
        >
          <Taking question={question} />
        </Question>
      ))}
      {(asked > open.length || status === "concluded") && <OwnResults />}
    </>
  );
}

function Taking({ question }: { question: AskedQuestion }) {
  const seated = useSeat();
  const { room, seat } = seated;
  const { seq, status, options, proposals_open, signed, roll } = question.decision;
  const votes = (it: RosterEntry) => it.awaited.includes(seq) || it.responded.includes(seq);
  const isVoting = status === "voting" && options.length > 0;
  const signs = isVoting && votes(seat) && willSign(seated, question);
  // The signing code loads while the ballot is read.
  useEffect(() => void (signs && roomThread.start().catch(() => undefined)), [signs]);
  const represented = isVoting && !signed ? seat.proxy_for.filter(votes) : [];
  const isWeighted = roll && roll.weight !== roll.voters;
  const weightOf = (it: RosterEntry) =>
    seat.weights.find((row) => row.decision === seq && row.who === it.name)?.weight ?? 1;
  return (
    <>
      {isVoting && votes(seat) ? (
        <Respond question={question} voter={seat} />
      ) : (
        <Options options={options} />
      )}
      {isVoting && votes(seat) && isWeighted && (
        <p class="hint">Your response counts as {counted(weightOf(seat), "vote")}.</p>
      )}
      {isVoting && !votes(seat) && (
        <p class="hint">{room.seat.isOutdated.value ? "Loading…" : whyNoVote(seat, !!roll)}</p>
      )}
      {represented.map((member) => (
        <section
          key={member.name}
          class="proxied stack"
          aria-label={`For ${member.name}, on decision ${seq}`}
        >
          <h3>
            As the proxy of <bdi>{member.name}</bdi>
            {isWeighted && <span class="hint"> · {counted(weightOf(member), "vote")}</span>}
          </h3>
          <Respond question={question} voter={member} />
        </section>
      ))}
      {proposals_open && seat.may_propose && <Propose seq={seq} startsOpen={!isVoting} />}
    </>
  );
}

function whyNoVote({ role, is_organiser }: RosterEntry, hasRoll: boolean) {
  if (role === "observer") return "You are an observer, so you do not vote.";
  if (is_organiser || !hasRoll) return "You do not vote on this question.";
  return "You are not on this question’s roll, which was fixed when voting opened.";
}

function Propose({ seq, startsOpen }: { seq: number; startsOpen: boolean }) {
  const { room, kept } = useSeat();
  const [text, setText] = useKept(ofSeat<string>(kept, "draft", seq, "option"), () => "");
  const { submit, error, isBusy } = useAction();
  const propose = submit(async () => {
    const { accepted } = await room.client.propose(text.trim(), { decision: seq });
    if (!accepted) throw new Error("that is already an option");
    setText(undefined);
    await room.refresh();
  });
  return (
    <Disclosure summary="Propose an option" startsOpen={startsOpen || !!text}>
      <form class="stack" onSubmit={propose}>
        <TextField label="Your option" required value={text} set={setText} />
        <Problem error={error} />
        <button type="submit" class="button" aria-busy={isBusy}>
          Add it
        </button>
      </form>
    </Disclosure>
  );
}

function Tools({ question: { decision } }: { question: AskedQuestion }) {
  const { room, seat } = useSeat();
  const [reason, setReason] = useState("");
  const mayStart = decision.status === "proposing" && seat.may_ask;
  if (!mayStart && !seat.may_conclude) return null;
  const start = () =>
    room.client.startChoosing({ decision: decision.seq }).then(() => room.refresh());
  const cancel = () =>
    room.client.cancelDecision(reason, { decision: decision.seq }).then(() => room.refresh());
  return (
    <div class="row tools">
      {mayStart && (
        <Confirm label="Start the vote" confirm="Start it now" act={start}>
          <p>No more options can be proposed once the vote has started.</p>
        </Confirm>
      )}
      {seat.may_conclude && (
        <Confirm label="Cancel this question" confirm="Cancel it" act={cancel}>
          <p>
            It ends with no result, and nothing is counted. The record says who canceled it, and
            why.
          </p>
          <TextField label="Why" required value={reason} set={setReason} />
        </Confirm>
      )}
    </div>
  );
}
