import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview, Stage } from "quorate/operations";
import { clip } from "../ui/format.ts";
import { Expandable } from "../ui/text.tsx";
import { useRoom } from "./live-room.ts";

const STAGES: Record<Stage, string> = {
  open: "No question yet",
  proposing: "Collecting options",
  voting: "Voting",
  resolved: "Decided",
  concluded: "Closed",
};
const CONNECTION = {
  connecting: "Connecting…",
  live: "Live",
  reconnecting: "Reconnecting…",
  ended: "",
};
/** A longer description of the room goes below the title instead. */
const LONGEST_TITLE = 100;

export function titleOf({ about }: Pick<Overview, "about">) {
  return about && about.length <= LONGEST_TITLE && !about.includes("\n") ? about : "Decision room";
}

/** `needsReader` marks the browser's tab, which may be in the background. */
export function Heading({
  needsReader,
  children,
}: {
  needsReader?: boolean;
  children?: ComponentChildren;
}) {
  const { room, overview } = useRoom();
  const [title, connection] = [titleOf(overview), room.connection.value];
  useEffect(() => {
    document.title = `${needsReader ? "● " : ""}${clip(title, 80)} · Quorate`;
  }, [title, needsReader]);
  return (
    <div class="intro">
      <h1>
        <bdi>{title}</bdi>
      </h1>
      {overview.about && overview.about !== title && (
        <p class="lead">
          <Expandable text={overview.about} />
        </p>
      )}
      <p class="row">
        <span id="stage" class="badge" role="status">
          {STAGES[overview.status]}
        </span>
        <span id="connection" class={`connection ${connection}`} role="status">
          {CONNECTION[connection]}
        </span>
        {children}
      </p>
    </div>
  );
}
