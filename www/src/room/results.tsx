// The decisions that have sealed, each verified in this browser.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Progress, ReceiptReport } from "quorate";
import type { OnProgress } from "../checker/report.ts";
import { roomThread } from "../checker/threads.ts";
import { Checks, Mark, overall } from "../result/checks.tsx";
import { Recounting } from "../result/progress.tsx";
import { Receipt } from "../result/receipt.tsx";
import { Button, Disclosure, DownloadButton, Pending } from "../ui/controls.tsx";
import { number } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Expandable } from "../ui/text.tsx";
import type { Roster } from "./changes.ts";
import { type LiveRoom, useRoom } from "./live-room.ts";
import { Responses } from "./responses.tsx";

const PAGE = 5;

interface Props {
  /** What the reader's own ballot adds to a result whose receipt holds. */
  own?: (receipt: ReceiptReport) => ComponentChildren;
  /** Decisions to show however old they are. */
  pinned?: number[];
  isOrganiser?: boolean;
}

export function Results({ own, pinned = [], isOrganiser = false }: Props) {
  const { room, overview } = useRoom();
  const isOpen = (seq: number) => overview.open.some((it) => it.decision.seq === seq);
  const sealed = Array.from({ length: overview.asked }, (_, n) => overview.asked - n).filter(
    (seq) => !isOpen(seq),
  );
  // What seals while the reader watches starts open, and pushes nothing off the page.
  const [folded] = useState(() => new Set(sealed.slice(1).filter((it) => !pinned.includes(it))));
  const [hidden, setHidden] = useState(() => sealed.slice(PAGE).filter((it) => folded.has(it)));
  const isClosed = overview.status === "concluded";
  if (sealed.length === 0 && !isClosed) return null;
  const unseen = new Set(hidden);
  return (
    <section id="decided" class="stack" aria-labelledby="decided-title">
      <h2 id="decided-title">Results</h2>
      {isClosed && (
        <p class="notice">
          <b>This room has closed. </b>
          {overview.closing_statement && <Expandable text={overview.closing_statement} />}
        </p>
      )}
      <ol class="receipts">
        {sealed
          .filter((seq) => !unseen.has(seq))
          .map((seq) => (
            <li key={seq} class="card">
              <Result seq={seq} startsOpen={!folded.has(seq)} own={own} />
            </li>
          ))}
      </ol>
      {hidden.length > 0 && (
        <Button kind="small" onClick={() => setHidden(hidden.slice(PAGE))}>
          Show earlier results ({number(hidden.length)} left)
        </Button>
      )}
      <div class="card stack record">
        <WholeRecord key={`${sealed.length} ${isClosed}`} startsChecked={isClosed} />
        <div class="row">
          <DownloadButton
            label="Minutes as HTML"
            name="minutes.html"
            make={() => roomThread.ask("minutesFile", room.place, isOrganiser)}
          />
          <DownloadButton
            label="Record as JSON"
            name="record.json"
            make={() => roomThread.ask("recordFile", room.place)}
          />
        </div>
      </div>
    </section>
  );
}

/** The roster whose names the thread holds. */
let named: Roster | undefined;

async function checkDecision(room: LiveRoom, seq: number, onProgress?: OnProgress) {
  const checked = await roomThread.ask("checkDecision", room.place, seq, onProgress);
  // Without its pages a large receipt names nobody, and its room's roster is long.
  if (!onProgress && checked.report.receipts[0].content?.pages) return checked;
  const people = await room.roster.want();
  if (people !== named) {
    named = people;
    await roomThread.ask(
      "setNames",
      new Map([...people.values()].map((it) => [it.agent_id, it.name])),
    );
  }
  return checked;
}

function Result({
  seq,
  startsOpen,
  own,
}: Pick<Props, "own"> & { seq: number; startsOpen: boolean }) {
  const { room } = useRoom();
  const [progress, setProgress] = useState<Progress>();
  const wantsPages = progress !== undefined;
  const { value, error, retry } = useLoaded(
    async () => ({ ...(await checkDecision(room, seq, progress && setProgress)), wantsPages }),
    [seq, wantsPages],
  );
  const isLive = room.connection.value === "live";
  useEffect(() => void (isLive && error && retry()), [isLive]);
  if (!value) {
    return (
      <div class="part">
        <h3>Decision {seq}</h3>
        <Pending error={error} retry={retry} />
      </div>
    );
  }
  const { report, context } = value;
  const [receipt] = report.receipts;
  const { parameters, mechanism, turnout } = receipt.content ?? {};
  const contradiction = report.checks.chain.verdict === "failed" && report.checks.chain.reason;
  // A large receipt costs each reader many megabytes, so it is recounted on request.
  const unread = !value.wantsPages && receipt.content?.pages;
  const recount = () => unread && setProgress({ done: 0, total: unread.count, decision: seq });
  const above = (
    <>
      {unread && (
        <div class="notice unavailable stack">
          <p>
            The signature holds. This browser has not recounted the result, which takes a download
            of about {Math.ceil(unread.count / 3)} MB.
          </p>
          {progress ? (
            <Recounting {...progress} />
          ) : (
            <Button kind="small" onClick={recount}>
              Recount it here
            </Button>
          )}
        </div>
      )}
      {contradiction && (
        <p class="notice failed">The host contradicts its receipt: {contradiction}.</p>
      )}
      {(report.ok || (unread && !contradiction)) && own?.(receipt)}
      {context && !contradiction && (
        <p>
          <Expandable text={context} limit={600} />
        </p>
      )}
    </>
  );
  const below = !!turnout?.participating_voters && (
    <Disclosure summary="Responses and their reasons">
      <p class="hint">As the host lists them. Reasons given with a ballot are not signed.</p>
      <Responses seq={seq} options={parameters?.options ?? []} mechanism={mechanism ?? ""} />
    </Disclosure>
  );
  return (
    <Receipt
      receipt={receipt}
      startsOpen={startsOpen || !!contradiction || !(report.ok || unread)}
      badge={contradiction ? ["failed", "Does not verify"] : undefined}
      awaitsPages={!!unread}
      above={above}
      below={below}
    />
  );
}

/** Its cost grows with the room, so it is checked on request unless that is closed and small. */
function WholeRecord({ startsChecked }: { startsChecked: boolean }) {
  const { room } = useRoom();
  const [isWanted, setWanted] = useState(false);
  const [progress, setProgress] = useState<Progress>();
  const { value: report, ...loading } = useLoaded(async () => {
    if (isWanted) return roomThread.ask("checkRoom", room.place, setProgress);
    return (startsChecked && (await roomThread.ask("checkRoom", room.place))) || false;
  }, [isWanted]);
  if (!isWanted && (report === false || !startsChecked)) {
    return (
      <>
        <p class="hint">
          Each result above was checked in your browser. The whole record also shows that none is
          missing.
        </p>
        <Button kind="small" onClick={() => setWanted(true)}>
          Check the whole record
        </Button>
      </>
    );
  }
  if (!report && progress && !loading.error) return <Recounting {...progress} />;
  if (!report) return <Pending {...loading} />;
  const { verdict, words } = overall(report);
  const summary = (
    <>
      <Mark verdict={verdict} />
      <b role="status">{words}</b>
    </>
  );
  return (
    <Disclosure kind="record-verdict" summary={summary} startsOpen={verdict === "failed"}>
      <Checks report={report} />
    </Disclosure>
  );
}
