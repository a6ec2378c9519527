// Checking the issuer's audit log, on request.

import { useState } from "preact/hooks";
import type { LogReport } from "quorate";
import type { Report } from "../checker/report.ts";
import { roomThread } from "../checker/threads.ts";
import { Button, Disclosure } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { CheckRow, type Wording } from "./checks.tsx";

type Name = keyof LogReport["reasons"];
type Checked = LogReport & { checkpoint: string };

const CHECKS: Record<Name, Wording> = {
  inclusion: {
    title: "Logged",
    verified: "The host has committed to every receipt",
    unavailable: "Not logged yet",
    failed: "The log’s proof does not hold",
  },
  consistency: {
    title: "History",
    verified: "The log has only grown since your checkpoint",
    unavailable: "Not compared",
    failed: "The log does not match your checkpoint",
  },
};

/** Nothing when no receipt's signature holds, since only a signed issuer is asked. */
export function LogCheck(props: { report: Report; onChecked(hasFailed: boolean): void }) {
  const [since, setSince] = useState("");
  const [checked, setChecked] = useState<Checked>();
  const { run, isBusy, error } = useAction();
  const signed = props.report.receipts.filter((receipt) => receipt.content);
  const issuer = signed[0]?.content?.issuer;
  if (!issuer || !URL.canParse(issuer)) return null;
  const check = async () => {
    setChecked(undefined);
    const [hashes, { keys }] = [signed.map((it) => it.receipt_hash), props.report];
    const result = await roomThread.ask(
      "checkLog",
      issuer,
      hashes,
      keys,
      since.trim() || undefined,
    );
    setChecked(result);
    props.onChecked(hasFailed(result));
  };
  return (
    <Disclosure summary="Check the host’s audit log">
      <p>
        This sends each receipt’s hash, and the size in any earlier checkpoint, to{" "}
        <b>{new URL(issuer).origin}</b>, which can then tell what you are checking. Nothing else of
        the record is sent.
      </p>
      <TextField
        label="A checkpoint that you saved earlier (optional)"
        rows={3}
        spellcheck={false}
        value={since}
        set={setSince}
      />
      <Button kind="small" onClick={() => run(check)}>
        Send the hashes and check
      </Button>
      <Problem error={error} />
      <div id="log-result" class="stack" role="status">
        {isBusy ? "Asking the log…" : checked && <Result checked={checked} />}
      </div>
    </Disclosure>
  );
}

function Result({ checked }: { checked: Checked }) {
  const worded = (name: Name) =>
    checked.signed ? CHECKS[name] : { ...CHECKS[name], unavailable: "Could not be checked" };
  return (
    <>
      <ul class="checks">
        {(Object.keys(CHECKS) as Name[]).map((name) => (
          <CheckRow
            key={name}
            name={name}
            wording={worded(name)}
            verdict={checked[name]}
            reason={checked.reasons[name]}
          />
        ))}
      </ul>
      <div class="field">
        <label for="checkpoint">
          The log’s checkpoint now.{" "}
          {hasFailed(checked)
            ? "Keep it with your earlier one, as evidence."
            : "Keep it, to compare next time."}
        </label>
        <textarea id="checkpoint" class="code" rows={6} readOnly value={checked.checkpoint} />
      </div>
    </>
  );
}

function hasFailed({ inclusion, consistency }: LogReport) {
  return inclusion === "failed" || consistency === "failed";
}
