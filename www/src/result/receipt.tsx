// One receipt, which opens on its explanation.

import type { ComponentChildren } from "preact";
import type { ReceiptContent, ReceiptReport, Verdict } from "quorate";
import { Disclosure } from "../ui/controls.tsx";
import { counted, sentence } from "../ui/format.ts";
import { Expandable, Facts, Inline, Time } from "../ui/text.tsx";
import { Ballots } from "./ballots.tsx";
import { badgeOf } from "./checks.tsx";
import { Explanation } from "./explanation.tsx";
import { describeMechanism } from "./mechanisms.ts";
import { changesToSeats, resultInBrief } from "./wording.ts";

interface Props {
  receipt: ReceiptReport;
  startsOpen: boolean;
  /** In place of the receipt's own verdict. */
  badge?: [Verdict, string];
  /** Its pages have not been asked for, and the page that draws it says so. */
  awaitsPages?: boolean;
  /** What a room's page adds above the explanation, and below it. */
  above?: ComponentChildren;
  below?: ComponentChildren;
}

export function Receipt(props: Props) {
  const { content, reasons, signature } = props.receipt;
  const [tone, words] = props.badge ?? badgeOf(props.receipt);
  const [verdict, reason] =
    signature === "verified" ? ["unavailable", reasons.replay] : ["failed", reasons.signature];
  const summary = (
    <>
      <span class="heading">
        <Heading {...props.receipt} />
      </span>
      <span class={`badge ${tone}`}>{words}</span>
    </>
  );
  return (
    <Disclosure summary={summary} startsOpen={props.startsOpen}>
      {content ? (
        <Content {...props} content={content} />
      ) : (
        <p class={`notice ${verdict}`}>{sentence(reason)} Nothing in it is shown.</p>
      )}
    </Disclosure>
  );
}

function Heading({ content, signature }: ReceiptReport) {
  if (signature !== "verified") return <h3>A receipt that cannot be trusted</h3>;
  if (!content) return <h3>A receipt in a newer form</h3>;
  const { sequence, mechanism, parameters, windows, issued_at, carried } = content;
  // A host that was stopped at the deadline signs later.
  const ended = <Time at={windows.voting_ended_at || issued_at * 1000} />;
  if (content.decision_kind === "conclusion") {
    return (
      <>
        <span class="hint">Conclusion · {ended}</span>
        <h3>The room was closed</h3>
      </>
    );
  }
  const { name } = describeMechanism(mechanism, parameters.agreement);
  const changes = changesToSeats(content);
  return (
    <>
      <span class="hint">
        Decision {sequence} · <Inline text={carried === null ? name : "Motion"} /> · {ended}
      </span>
      <h3>
        <Inline text={parameters.question || "The question is not signed"} limit={500} />
      </h3>
      <span class="brief">
        {resultInBrief(content)}
        {changes && ` · ${changes}`}
      </span>
    </>
  );
}

function Content(props: Props & { content: ReceiptContent }) {
  const { receipt, content, above, below, awaitsPages } = props;
  const { ok, replay, reasons, receipt_hash, key } = receipt;
  const code = (text?: string | null) => text && <code>{text}</code>;
  const particulars = (
    <Disclosure summary="Receipt details">
      <Facts
        rows={[
          ["Room", code(content.room)],
          ["Signed", <Time key="signed" at={content.issued_at * 1000} />],
          ["Receipt hash", code(receipt_hash)],
          ["Previous receipt", code(content.prev_hash) || "None: this is the room’s first"],
          ["Signing key", code(key?.kid)],
          ["Public key", code(key?.x)],
          ["Decision id", code(content.decision_id)],
          ["Discussion", counted(content.deliberation_message_count, "message")],
          ["Canceled by", code(content.canceled_by)],
          ["Closed by", code(content.concluded_by)],
        ]}
      />
    </Disclosure>
  );
  if (content.decision_kind === "conclusion" && replay !== "failed") {
    const statement = content.closing_statement || "No closing statement was given.";
    return (
      <>
        <p>
          <Expandable text={statement} limit={1000} />
        </p>
        {particulars}
      </>
    );
  }
  const doubt =
    replay === "failed"
      ? `${sentence(reasons.replay)} What follows is what the host signed; do not rely on it.`
      : replay === "unavailable" && content.status !== "canceled" && sentence(reasons.replay);
  return (
    <>
      {doubt && !awaitsPages && <p class={`notice ${replay}`}>{doubt}</p>}
      {above}
      <Explanation content={content} isCredible={replay !== "failed"} />
      <Ballots
        key={awaitsPages}
        hash={receipt_hash}
        content={content}
        isRecounted={ok && replay === "verified"}
      />
      {below}
      {particulars}
    </>
  );
}
