// How a room's mail has gone, and mending what has not.

import { useState } from "preact/hooks";
import type { MailMessage, MailRecipient } from "quorate/operations";
import { useSeat } from "../member/seat.ts";
import { Confirm, Disclosure, PagedList, Pending } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { counted, moment, number, sentence } from "../ui/format.ts";
import { Inline } from "../ui/text.tsx";
import { failuresOf, type Mail } from "./outbox.ts";

const KINDS: Record<MailMessage["kind"], string> = {
  link: "Their link",
  reminder: "The reminder",
  result: "The result",
  moved: "The notice to their earlier address",
};

export function MailReport({ mail }: { mail: Mail }) {
  const { outbox, error, reload } = mail;
  if (!outbox?.recipients.length) return error ? <Pending error={error} retry={reload} /> : null;
  const recipients = outbox.recipients.filter(
    (it) => it.status === "pending" || it.status === "accepted",
  );
  const troubled = recipients.filter((it) => failuresOf(it).length > 0);
  const others = recipients.filter((it) => failuresOf(it).length === 0);
  const waiting = recipients
    .flatMap((it) => it.messages)
    .filter((it) => it.status === "queued").length;
  const draw = (it: MailRecipient) => <Recipient key={it.invite} recipient={it} mail={mail} />;
  const hold = outbox.may_send
    ? outbox.delay &&
      `All mail is waiting, because ${outbox.delay.error}. ${retrying(outbox.delay.retry_at)}`
    : "The host’s administrator no longer allows this room to send mail.";
  return (
    <section class="card stack" aria-labelledby="mail-title">
      <h2 id="mail-title">Email</h2>
      <p role="status">
        The host writes to {counted(recipients.length, "member")}.
        {waiting > 0 && ` ${counted(waiting, "message is", "messages are")} waiting.`}
        {troubled.length > 0 && ` Mail to ${number(troubled.length)} has not gone through.`}
        {waiting + troubled.length === 0 && " Everything has been sent."}
      </p>
      <p class="notice unavailable" role="status">
        {hold}
      </p>
      {!!error && <Pending error={error} retry={reload} />}
      <PagedList kind="entries undelivered" items={troubled} draw={draw} page={10} />
      {others.length > 0 && (
        <Disclosure summary={troubled.length > 0 ? "The other addresses" : "The addresses"}>
          <PagedList kind="entries" items={others} draw={draw} />
        </Disclosure>
      )}
    </section>
  );
}

function Recipient({ recipient, mail }: { recipient: MailRecipient; mail: Mail }) {
  const { room, overview } = useSeat();
  const { name, invite, status } = recipient;
  const [email, setEmail] = useState(recipient.email);
  const resend = () => room.client.renewLink(invite).finally(mail.reload);
  const move = () =>
    room.client.inviteMany([{ name, email }], { renew: true }).finally(mail.reload);
  return (
    <li class="stack">
      <p class="byline">
        <Inline text={name} />
        <span class="hint">{recipient.email}</span>
      </p>
      {failuresOf(recipient).map((it) => (
        <p
          key={`${it.kind} ${it.decision}`}
          class={it.status === "failed" ? "notice failed" : "notice unavailable"}
        >
          {wordsOn(it)}
        </p>
      ))}
      {mail.outbox?.may_send && overview.status !== "concluded" && (
        <div class="row">
          <Confirm label="Send a new link" confirm="Send it" act={resend}>
            <p>Any link that was sent before will stop working.</p>
          </Confirm>
          {status === "pending" && (
            <Confirm label="Change the address" confirm="Change it" act={move}>
              <TextField type="email" label="Their address" required value={email} set={setEmail} />
              <p>
                The earlier address is told, if a link reached it. When they join, every member will
                see their seat marked as recovered.
              </p>
            </Confirm>
          )}
        </div>
      )}
    </li>
  );
}

function wordsOn({ kind, decision, error, retry_at }: MailMessage) {
  const what = decision ? `${KINDS[kind]} of question ${decision}` : KINDS[kind];
  return retry_at
    ? `${what} is waiting, because ${error}. ${retrying(retry_at)}`
    : sentence(`${what} was not sent: ${error}`);
}

const retrying = (at: string) => `The host tries again at ${moment(new Date(at))}.`;
