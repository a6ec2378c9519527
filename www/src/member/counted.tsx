// After the seal: whether the receipt holds what this browser sent.

import type { ReceiptContent, ReceiptReport } from "quorate";
import { roomThread } from "../checker/threads.ts";
import { describeMechanism } from "../result/mechanisms.ts";
import { ballotText, labeller } from "../result/wording.ts";
import { Pending } from "../ui/controls.tsx";
import { labelsOf } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Expandable } from "../ui/text.tsx";
import { draftOf, ResponseInFull } from "./respond.tsx";
import { type Seated, useSeat } from "./seat.ts";
import { trackerOf } from "./secrets.ts";
import { fingerprint, type Sent, sentTo } from "./sent.ts";

interface Finding {
  tone: "verified" | "unavailable" | "failed" | "";
  headline: string;
  detail: string;
}

export function Counted({ receipt }: { receipt: ReceiptReport }) {
  const seated = useSeat();
  const content = receipt.content as ReceiptContent;
  const { value, ...loading } = useLoaded(() => examine(seated, receipt.receipt_hash, content), []);
  if (!value) return <Pending {...loading} />;
  const unsent = draftOf(seated.kept, content.sequence, seated.kept.id).get();
  const [shape, labels] = [
    describeMechanism(content.mechanism).ballot,
    labelsOf(content.parameters.options ?? []),
  ];
  return (
    <>
      {value.findings.map(({ tone, headline, detail }) => (
        <p
          key={headline}
          class={`notice counted ${tone}`}
          role={tone === "failed" ? "alert" : "status"}
        >
          <b class="line">{headline}</b> <Expandable text={detail} />
        </p>
      ))}
      {value.hostsWord && (
        <div class="part own-ballot">
          <h4>Your response, as the host has it</h4>
          <ResponseInFull response={value.hostsWord} shape={shape} labels={labels} isOwn />
        </div>
      )}
      {unsent && value.findings[0]?.tone !== "verified" && (
        <p class="notice unavailable">
          This ended before the ballot that you were filling in was sent.{" "}
          {unsent.why && <Expandable text={`You had written: ${unsent.why}`} />}
        </p>
      )}
    </>
  );
}

async function examine({ room, seat, kept }: Seated, hash: string, content: ReceiptContent) {
  const record = sentTo(kept, content.sequence);
  const voters = record.get()?.voters ?? [];
  const self = voters.find((it) => it.agentId === seat.agent_id);
  const all = [
    self ?? { name: seat.name, agentId: seat.agent_id, unanswered: [] },
    ...voters.filter((it) => it !== self),
  ];
  const secrets = [kept.secret, ...(kept.formerSecrets ?? [])];
  const found = await Promise.all(
    all.map(({ agentId }) =>
      roomThread.ask(
        "findOwn",
        room.place,
        hash,
        agentId,
        secrets.map((secret) => trackerOf(secret, content.decision_id, agentId)),
      ),
    ),
  );
  const isCanceled = content.status === "canceled";
  const findings = isCanceled
    ? []
    : all.flatMap((sent, n) => judge(sent, found[n], content, n === 0) ?? []);
  // Where the receipt does not show the seat its own ballot, the host still does.
  const isShown = typeof found[0] === "object" && !isCanceled;
  const own = isShown ? undefined : await room.client.readSeat({ decision: content.sequence });
  if (voters.length > 0)
    record.setIfPossible({ voters, isChecked: findings.every((it) => it.tone !== "failed") });
  return { findings, hostsWord: own?.responses.find((it) => it.who === seat.name) };
}

function judge(
  sent: Sent,
  found: Awaited<ReturnType<typeof roomThread.ask<"findOwn">>>,
  content: ReceiptContent,
  isOwn: boolean,
): Finding | undefined {
  const whose = isOwn ? "Your response" : `The response for \u2068${sent.name}\u2069`;
  const otherwise = isOwn ? "on another device, or through an agent" : "in person";
  const advice = `Unless it was changed ${otherwise}, tell the organiser, and keep the record.`;
  const tone = isOwn ? "failed" : "unavailable";
  if (found === "hidden") {
    const detail = "This decision publishes no ballots.";
    return sent.acknowledged
      ? { tone: "unavailable", headline: `${whose} cannot be checked.`, detail }
      : undefined;
  }
  if (!found) {
    return sent.acknowledged
      ? { tone, headline: `${whose} is not in the receipt.`, detail: advice }
      : undefined;
  }
  const shape = describeMechanism(content.mechanism).ballot;
  const detail =
    "choice" in found ? ballotText(found.choice, shape, labeller(content)) : "Abstained";
  const print = fingerprint(content.parameters.question ?? "", found, shape);
  if ([sent.acknowledged, ...sent.unanswered].includes(print)) {
    return { tone: "verified", headline: `${whose} was counted as cast:`, detail };
  }
  if (!sent.acknowledged) return { tone: "", headline: `${whose} was counted:`, detail };
  const headline = `${whose} was counted, but not as this browser sent it:`;
  return { tone, headline, detail: `${detail}. ${advice}` };
}
