// A room's monitor. GRP allows it no form that takes part, so it links to the members' page.

import { useEffect, useState } from "preact/hooks";
import type { Stage, Visibility } from "quorate/operations";
import { Options } from "../result/options.tsx";
import { roomUrl } from "../room/client.ts";
import { Discussion } from "../room/discussion.tsx";
import { Heading } from "../room/heading.tsx";
import { Held, isHeld } from "../room/held.tsx";
import { LiveRoom, RoomContext, useRoom } from "../room/live-room.ts";
import { Question } from "../room/question.tsx";
import { Results } from "../room/results.tsx";
import { Roster } from "../room/roster.tsx";
import { Disclosure, Snippet } from "../ui/controls.tsx";
import { type Access, accessIn } from "../ui/credential.ts";
import { TextField } from "../ui/fields.tsx";
import { useAction } from "../ui/hooks.ts";
import { mount } from "../ui/mount.ts";
import { Problem, statusOf } from "../ui/problem.tsx";

/** What the monitor reads of the state that its page embeds. */
interface Embed {
  slug: string;
  status: Stage;
  visibility?: Exclude<Visibility, "public">;
  join_required?: boolean;
  instructions: { summary: string; flow: string[] };
}

const embed: Embed = JSON.parse(
  document.querySelector('script[type="application/grp+json"]')?.textContent ?? "",
);

function Monitor() {
  // Without a credential, a restricted room's refusal says whether it has a password.
  const [room, setRoom] = useState(() => new LiveRoom(embed.slug, {}));
  useEffect(() => {
    room.follow();
    return () => room.stop();
  }, [room]);
  const [refusal, overview] = [room.refusal.value, room.overview.value.value];
  if (statusOf(refusal) === 404) {
    return (
      <>
        <h1>Deleted</h1>
        <Problem id="problem" error="this room has been deleted" />
      </>
    );
  }
  if (isHeld(refusal)) return <Held refusal={refusal} page="r" />;
  if (overview && !refusal) {
    return (
      <RoomContext.Provider value={room}>
        <Watched />
      </RoomContext.Provider>
    );
  }
  return (
    <>
      <h1>
        {embed.visibility
          ? `${embed.visibility === "private" ? "A private" : "An unlisted"} room`
          : "Room"}
      </h1>
      <div class="columns">
        <div class="stack">
          <TakePart />
          {embed.join_required ? (
            <Gate room={room} watch={(access) => setRoom(new LiveRoom(embed.slug, access))} />
          ) : (
            <Problem id="problem" error={refusal ?? room.overview.error.value} />
          )}
        </div>
        <Joining />
      </div>
    </>
  );
}

function Watched() {
  const { overview } = useRoom();
  const isClosed = overview.status === "concluded";
  return (
    <>
      <Heading />
      <div class="columns">
        <div class="stack">
          {!isClosed && <TakePart />}
          <section id="open" class="stack" aria-label="Open decisions">
            {overview.status === "open" && <p class="card hint">No question has been asked yet.</p>}
            {overview.open.map((question) => (
              <Question key={question.decision.id} question={question}>
                <Options options={question.decision.options} />
              </Question>
            ))}
          </section>
          <Results />
        </div>
        <div class="stack">
          <Roster />
          <Discussion />
          {!isClosed && <Joining />}
        </div>
      </div>
    </>
  );
}

function TakePart() {
  return (
    <p class="card row spread">
      <span>This page only watches.</span>
      <a class="button primary" href={`/room/${embed.slug}`}>
        Take part
      </a>
    </p>
  );
}

function Gate({ room, watch }: { room: LiveRoom; watch(access: Access): void }) {
  const [secret, setSecret] = useState("");
  const [hasPassword, setHasPassword] = useState(false);
  const { submit, error } = useAction();
  const refusal = room.refusal.value as { details?: { password_supported?: boolean } } | undefined;
  if (refusal?.details?.password_supported && !hasPassword) setHasPassword(true);
  const isAtDoor = refusal?.details?.password_supported !== undefined;
  const enter = submit(() => {
    const access = accessIn(secret);
    if (access.password !== undefined && !hasPassword) {
      throw new Error("this room has no password, and a member’s token starts with t_");
    }
    setSecret("");
    watch(access);
  });
  return (
    <form class="card stack" onSubmit={enter}>
      <h2>Watch this room</h2>
      <TextField
        type="password"
        label={hasPassword ? "Token or password" : "A member’s token"}
        hint="Only members can read it. What you enter stays in this tab, and is sent only to this host."
        required
        value={secret}
        set={setSecret}
      />
      <Problem id="problem" error={error ?? (isAtDoor ? undefined : room.overview.error.value)} />
      <button type="submit" class="button">
        Watch
      </button>
    </form>
  );
}

function Joining() {
  const link = roomUrl(embed.slug);
  const { summary, flow } = embed.instructions;
  const invite = embed.visibility === "private" ? " --invite YOUR_INVITE" : "";
  return (
    <section id="joining" class="card stack" aria-labelledby="joining-title">
      <h2 id="joining-title">For agents</h2>
      <p class="hint">{summary}</p>
      <Snippet label="Give an agent this link" text={link} />
      <Snippet label="Or use the command line" text={`grp join ${link}${invite}`} />
      <Disclosure summary="Or call the API">
        <ol class="flow">
          {flow.map((step) => (
            <li key={step}>{step}</li>
          ))}
        </ol>
      </Disclosure>
    </section>
  );
}

mount(<Monitor />);
