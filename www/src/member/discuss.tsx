import { Discussion } from "../room/discussion.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { clip } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { ofSeat, useKept } from "./kept.ts";
import { useSeat } from "./seat.ts";

export function Discuss() {
  const { overview, seat } = useSeat();
  const isAllowed =
    overview.config.deliberation_mode !== "disabled" && overview.status !== "concluded";
  return <Discussion>{isAllowed && seat.role === "participant" && <Composer />}</Discussion>;
}

function Composer() {
  const { room, overview, kept } = useSeat();
  const [draft, setDraft] = useKept<{ body: string; about?: number }>(
    ofSeat(kept, "message"),
    () => ({ body: "" }),
  );
  const { submit, error, isBusy } = useAction();
  const open = overview.open.map((it) => it.decision);
  const about = open.find((it) => it.seq === draft.about) ?? open.at(0);
  const hasEnded = draft.body && draft.about !== undefined && draft.about !== about?.seq;
  const post = submit(async () => {
    await room.client.discuss(draft.body.trim(), { decision: about?.seq });
    setDraft(undefined);
    if (room.connection.peek() !== "live") await room.refresh();
  });
  return (
    <form class="stack" onSubmit={post}>
      <TextField
        label="Your message"
        hint={open.length === 1 && `About decision ${about?.seq}`}
        rows={3}
        required
        readOnly={isBusy}
        value={draft.body}
        set={(body) => setDraft({ body, about: draft.body ? draft.about : about?.seq })}
      />
      {open.length > 1 && (
        <SelectField
          label="About"
          value={String(about?.seq)}
          set={(seq) => setDraft({ ...draft, about: Number(seq) })}
          choices={open.map((it) => [String(it.seq), `${it.seq}. ${clip(it.question, 60)}`])}
        />
      )}
      {hasEnded && (
        <p class="notice unavailable">
          Decision {draft.about} ended while you were writing, so this will be posted{" "}
          {about ? `about decision ${about.seq}` : "to the room"}.
        </p>
      )}
      <Problem error={error} />
      <button type="submit" class="button primary" aria-busy={isBusy}>
        Post
      </button>
    </form>
  );
}
