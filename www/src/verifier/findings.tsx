// What the verifier found in a record: its verdicts, then its receipts.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ReceiptReport } from "quorate";
import type { Report } from "../checker/report.ts";
import type { Thread } from "../checker/thread.ts";
import type { VerifierTasks } from "../checker/verifier-tasks.ts";
import { Checks, Mark, overall } from "../result/checks.tsx";
import { LogCheck } from "../result/log.tsx";
import { Receipt } from "../result/receipt.tsx";
import { DownloadButton, PagedList } from "../ui/controls.tsx";
import { Inline } from "../ui/text.tsx";

interface Props {
  report: Report;
  /** The one that holds what the report is of. */
  thread: Thread<VerifierTasks>;
}

/** Its two parts and their layout each have a task, so that a large table never stalls the page. */
export function Findings({ report, thread }: Props) {
  const [isWhole, setWhole] = useState(false);
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // Taking the focus forces a layout, which a frame has to do anyway.
    if (isWhole) requestAnimationFrame(() => section.current?.focus());
    else setTimeout(() => setWhole(true));
  }, [isWhole]);
  return (
    <section id="report" class="stack" tabIndex={-1} aria-label="Report" ref={section}>
      <Verdicts report={report} thread={thread} />
      {isWhole && <Receipts report={report} />}
    </section>
  );
}

export function Verdicts({ report, thread }: Props) {
  const [logHasFailed, setLogFailed] = useState(false);
  const { verdict, words } = overall(report, logHasFailed);
  const room = report.receipts.find((it) => it.content)?.content?.room;
  return (
    <div class="card stack">
      <div class="verdict">
        <Mark verdict={verdict} />
        <div>
          <h2>{words}</h2>
          <p class="hint">{room && <Inline text={room} limit={200} />}</p>
        </div>
        <DownloadButton
          label="Record as JSON"
          name="record.json"
          make={() => thread.ask("recordFile")}
        />
        {report.ok && report.isWholeRecord && (
          <DownloadButton
            label="Minutes as HTML"
            name="minutes.html"
            make={() => thread.ask("minutesFile")}
          />
        )}
      </div>
      <Checks report={report} />
      <LogCheck report={report} onChecked={setLogFailed} />
    </div>
  );
}

export function Receipts({ report }: Pick<Props, "report">) {
  const newestFirst = report.receipts.toReversed();
  const featured =
    newestFirst.find((it) => !it.ok) ??
    newestFirst.find((it) => it.content?.decision_kind !== "conclusion");
  // A forged record can repeat a receipt, so its place is its key.
  const draw = (receipt: ReceiptReport, place: number) => (
    <li key={place} class="card">
      <Receipt receipt={receipt} startsOpen={receipt === featured} />
    </li>
  );
  return <PagedList kind="receipts" items={newestFirst} draw={draw} />;
}
