import { useRef } from "preact/hooks";
import type { RoomConfig } from "quorate/operations";
import { useKept } from "../member/kept.ts";
import { useSeat } from "../member/seat.ts";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { questionOf } from "./drafts.ts";
import { forecast } from "./forecast.ts";
import { blankQuestion, type Kind, type QuestionDraft, startedAs } from "./question.ts";
import { QuestionFields, StartingPoints } from "./question-form.tsx";
import { requestOf, settingsOf } from "./request.ts";

const KINDS: [Kind, string, string][] = [
  ["motion", "A motion", "For or against"],
  ["election", "An election", "A secret ballot"],
  ["poll", "A poll", "Any options"],
];

export function Asking() {
  const { room, overview, seat, kept } = useSeat();
  const { config } = overview;
  const scope = { hasRules: !!config.rules, isOrganiser: !!seat.is_organiser };
  const [draft, setDraft] = useKept(questionOf(kept), () => blankQuestion(config));
  const { submit, error, isBusy } = useAction();
  /** Trying the same draft again sends the same request, which then cannot be asked twice. */
  const last = useRef<{ draft: QuestionDraft; at: number }>(undefined);
  const send = submit(async () => {
    if (last.current?.draft !== draft) last.current = { draft, at: room.now() };
    const request = requestOf(draft, scope, last.current.at);
    // A question takes the settings as they are when it is asked.
    const settings = Object.entries(scope.isOrganiser ? settingsOf(draft, scope) : {});
    const changed = settings.filter(([key, it]) => config[key as keyof RoomConfig] !== it);
    // Without rules, an open question that nobody has answered would take them too.
    const unanswered = overview.counts.turnout.find((it) => it.responded === 0);
    if (changed.length > 0 && !scope.hasRules && unanswered) {
      const why = `these rules would also apply to decision ${unanswered.decision}, which has no response yet`;
      throw new Error(`${why}. Wait for one, cancel it, or ask under the same rules`);
    }
    if (changed.length > 0) await room.client.updateRoomSettings(Object.fromEntries(changed));
    await room.client.call("ask", request);
    setDraft({ ...draft, question: "", context: "", options: "", eligible: "" });
    await room.refresh();
    location.hash = "vote";
  });
  return (
    <form class="card stack" aria-labelledby="asking-title" onSubmit={send}>
      <h2 id="asking-title">Ask a question</h2>
      {scope.hasRules && scope.isOrganiser && (
        <StartingPoints
          legend="Start from"
          points={KINDS}
          value={draft.kind}
          set={(kind) => setDraft(startedAs(kind, draft))}
        />
      )}
      <QuestionFields draft={draft} set={setDraft} scope={scope} />
      <p class="notice forecast">{forecast(draft, scope)}</p>
      <Problem error={error} />
      <button type="submit" class="button primary" aria-busy={isBusy}>
        Ask
      </button>
    </form>
  );
}
