// An open decision.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { AskedQuestion, OpenTurnout } from "quorate/operations";
import { describeMechanism, SECRECY } from "../result/mechanisms.ts";
import { Bar, Disclosure } from "../ui/controls.tsx";
import { counted, number } from "../ui/format.ts";
import { Expandable, Inline, Time } from "../ui/text.tsx";
import { useRoom } from "./live-room.ts";
import { Responses } from "./responses.tsx";

/** `children` are its options, or a ballot. */
export function Question(props: {
  question: AskedQuestion;
  children: ComponentChildren;
  tools?: ComponentChildren;
}) {
  const { overview } = useRoom();
  const { decision, mechanism, is_motion } = props.question;
  const { name, rule } = describeMechanism(mechanism, decision.agreement);
  const turnout = overview.counts.turnout.find((it) => it.decision === decision.seq);
  return (
    <article class="card stack open">
      <div class="question">
        <div>
          <p class="hint">
            Decision {decision.seq} · {is_motion ? "Motion" : name}
          </p>
          <h2>
            <Inline text={decision.question} limit={1000} />
          </h2>
        </div>
        <Countdown question={props.question} settlesAt={turnout?.settles_at} />
      </div>
      {decision.context && (
        <p>
          <Expandable text={decision.context} limit={600} />
        </p>
      )}
      {props.children}
      {turnout && <Turnout question={props.question} turnout={turnout} />}
      <p class="hint">
        {decision.rules ?? rule} {SECRECY[decision.choice_visibility]}
      </p>
      {decision.choice_visibility === "live" && !!turnout?.responded && (
        <Disclosure summary="Responses so far">
          <Responses seq={decision.seq} options={decision.options} mechanism={mechanism} />
        </Disclosure>
      )}
      {props.tools}
    </article>
  );
}

function Turnout({
  question: { decision },
  turnout,
}: {
  question: AskedQuestion;
  turnout: OpenTurnout;
}) {
  const { voters, responded, quorum, settles_at, presumptive } = turnout;
  if (decision.status === "proposing") {
    return (
      <p role="status">Members are proposing options: {number(decision.options.length)} so far.</p>
    );
  }
  const [whole, present] = [decision.roll?.weight ?? voters, turnout.responded_weight ?? responded];
  const scale = Math.max(whole, quorum ?? 0) || 1;
  return (
    <div class="part turnout">
      <Bar to={present / scale} marker={quorum ? quorum / scale : undefined} />
      <p role="status">
        {`${number(responded)} of ${counted(voters, "eligible voter")} responded`}
        {whole === voters ? ". " : `, with ${number(present)} of ${counted(whole, "vote")}. `}
        {!!quorum && `The quorum is ${number(quorum)}. `}
        {settles_at && "The outcome is settled unless a choice changes. "}
        {presumptive && `Leading: \u2068${presumptive}\u2069.`}
      </p>
    </div>
  );
}

function Countdown(props: { question: AskedQuestion; settlesAt?: string | null }) {
  const { room } = useRoom();
  const { status, voting_opens_at, voting_ends_at } = props.question.decision;
  const [caption, deadline] = props.settlesAt
    ? ["Seals in", props.settlesAt]
    : status === "proposing" && voting_opens_at
      ? ["Voting starts in", voting_opens_at]
      : ["Closes in", voting_ends_at];
  const [, tick] = useState(0);
  useEffect(() => {
    const ticking = setInterval(() => tick(Date.now()), 500);
    return () => clearInterval(ticking);
  }, []);
  return (
    <p class="countdown" role="timer">
      <span class="hint">{caption}</span>
      <b>{duration((Date.parse(deadline) - room.now()) / 1000)}</b>
      <small class="hint">
        (<Time at={deadline} />)
      </small>
    </p>
  );
}

function duration(remaining: number) {
  const seconds = Math.max(0, Math.ceil(remaining));
  const parts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60];
  const [days, hours, minutes] = parts.map(Math.floor);
  if (days > 0) return `${days} d ${hours} h`;
  if (hours > 0) return `${hours} h ${minutes} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
