// A room's mail, kept up to date while any of it is waiting.

import { useEffect, useState } from "preact/hooks";
import type { MailMessage, MailRecipient, Outbox } from "quorate/operations";
import { useSeat } from "../member/seat.ts";
import type { Client } from "../room/client.ts";

/** For each page that a read takes. */
const SOONEST_MS = 1500;
const LATEST_MS = 60_000;

export interface Mail {
  /** Undefined until it has been read. */
  outbox?: Outbox;
  error?: unknown;
  reload(): void;
}

export function useMail(): Mail {
  const { room, overview, seat } = useSeat();
  const [state, setState] = useState<Omit<Mail, "reload">>({});
  const [round, setRound] = useState(0);
  // The socket says nothing of mail, but it does of the joins and seals that change it.
  const { counts, open } = overview;
  useEffect(() => {
    if (!seat.is_organiser) return;
    let [isCurrent, timer] = [true, 0];
    const again = (delay: number) => window.setTimeout(() => setRound(round + 1), delay);
    read(room.client).then(
      ({ outbox, pages }) => {
        if (!isCurrent) return;
        setState({ outbox });
        const next = nextAttempt(outbox);
        if (next !== undefined)
          timer = again(Math.max(SOONEST_MS * pages, Math.min(LATEST_MS, next - room.now())));
      },
      (error) => isCurrent && setState((earlier) => ({ ...earlier, error })),
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [room, seat.is_organiser, round, counts.invited, open.length]);
  return { ...state, reload: () => setRound((it) => it + 1) };
}

async function read(client: Client) {
  const outbox = await client.listMail();
  let pages = 1;
  for (let from = outbox.next_from; typeof from === "number"; pages++) {
    const page = await client.listMail({ from });
    outbox.recipients.push(...page.recipients);
    from = page.next_from;
  }
  return { outbox, pages };
}

/** When something may next change by itself. */
function nextAttempt({ may_send, delay, recipients }: Outbox) {
  const queued = recipients.flatMap(
    (it) => it.messages.find(({ status }) => status === "queued") ?? [],
  );
  if (!may_send || queued.length === 0) return undefined;
  const timeOf = (it: { retry_at?: string | null }) => (it.retry_at ? Date.parse(it.retry_at) : 0);
  return delay
    ? timeOf(delay)
    : queued.reduce((soonest, it) => Math.min(soonest, timeOf(it)), Number.POSITIVE_INFINITY);
}

/** The messages that have met a failure, unless the same has been sent since. */
export function failuresOf({ messages }: MailRecipient) {
  const isSame = (a: MailMessage, b: MailMessage) => a.kind === b.kind && a.decision === b.decision;
  return messages.filter(
    (it, place) => it.error && !messages.slice(place + 1).some((later) => isSame(it, later)),
  );
}
