// The verdicts, in plain words.

import type { ReceiptReport, Verdict } from "quorate";
import type { CheckName, Report } from "../checker/report.ts";
import { sentence } from "../ui/format.ts";

export type Wording = { title: string } & Record<Verdict, string>;

const CHECKS: Record<CheckName, Wording> = {
  signature: {
    title: "Signature",
    verified: "Nothing has changed since signing",
    unavailable: "Nothing is signed",
    failed: "Altered, or signed with another key",
  },
  chain: {
    title: "Chain",
    verified: "One room’s decisions, with no gap",
    unavailable: "Could not be checked",
    failed: "The record does not hold together",
  },
  replay: {
    title: "Recount",
    verified: "The ballots give the signed result",
    unavailable: "Could not be fully recounted",
    failed: "The ballots do not give the signed result",
  },
  voters: {
    title: "Voters",
    verified: "Each response is signed by its voter’s key",
    unavailable: "Who responded rests on the host’s word",
    failed: "A response is not what its voter signed",
  },
};

/** The verdict on a whole record. */
export function overall(
  { ok, checks, reach }: Report,
  logHasFailed = false,
): { verdict: Verdict; words: string } {
  if (logHasFailed || Object.values(checks).some(({ verdict }) => verdict === "failed")) {
    return { verdict: "failed", words: "Does not verify" };
  }
  if (!ok) return { verdict: "unavailable", words: "Not verified" };
  const howFar = reach ? ` ${reach}` : "";
  return checks.replay.verdict === "verified"
    ? { verdict: "verified", words: `Verified${howFar}` }
    : { verdict: "unavailable", words: `Signed${howFar}, but not fully recounted` };
}

export function Checks({ report }: { report: Report }) {
  const { checks, unchecked, keys, carriesKeys, receipts } = report;
  return (
    <>
      <ul class="checks">
        {(Object.keys(CHECKS) as CheckName[]).map((name) => (
          <CheckRow key={name} name={name} wording={CHECKS[name]} {...checks[name]} />
        ))}
      </ul>
      {unchecked.length > 0 && (
        <p class="hint unchecked">Also in the record, and not checked: {unchecked.join(", ")}.</p>
      )}
      {/* It says whose keys were trusted, since a forger's own keys verify a forgery. */}
      {receipts.length > 0 && keys.keys.length > 0 && (
        <p class="hint trust">
          {keys.url ? (
            <>
              Checked against the keys published by <b>{new URL(keys.url).origin}</b>. Rely on it
              only if that is the host you expect.
            </>
          ) : (
            "Checked against the keys that you supplied."
          )}
          {carriesKeys && " The keys inside the file were ignored."}
        </p>
      )}
    </>
  );
}

export function CheckRow(props: {
  name: string;
  wording: Wording;
  verdict: Verdict;
  reason: string;
}) {
  const { name, wording, verdict, reason } = props;
  return (
    <li data-check={name} data-verdict={verdict}>
      <Mark verdict={verdict} />
      <b>{wording.title}</b>
      <div>
        <p>{wording[verdict]}</p>
        <p class="hint">{sentence(reason)}</p>
      </div>
    </li>
  );
}

export function badgeOf({ content, signature, replay, voters }: ReceiptReport): [Verdict, string] {
  if (signature !== "verified") return ["failed", "Bad signature"];
  if (!content) return ["unavailable", "Not checked"];
  if (voters === "failed") return ["failed", "Bad ballot"];
  const hasNoCount = content.decision_kind === "conclusion" || content.status === "canceled";
  if (hasNoCount && replay !== "failed") return ["verified", "Signed"];
  const words = { verified: "Recounted", unavailable: "Not recounted", failed: "Recount differs" };
  return [replay, words[replay]];
}

export function Mark({ verdict }: { verdict: Verdict }) {
  const label = { verified: "Passed", unavailable: "Not checked", failed: "Failed" }[verdict];
  return <span class={`mark ${verdict}`} role="img" aria-label={label} />;
}
