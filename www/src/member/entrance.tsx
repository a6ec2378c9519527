// The screens before a seat. None uses anything up until its button is pressed.

import { useState } from "preact/hooks";
import { Client } from "../room/client.ts";
import { titleOf } from "../room/heading.tsx";
import { Held, isHeld } from "../room/held.tsx";
import { Disclosure, Pending } from "../ui/controls.tsx";
import { inviteIn, tokenIn } from "../ui/credential.ts";
import { TextField } from "../ui/fields.tsx";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { isRefusal, Problem, statusOf } from "../ui/problem.tsx";
import { Expandable } from "../ui/text.tsx";
import { adopt, join, once, wasAttempted } from "./entering.ts";
import type { KeptSeat } from "./kept.ts";
import { NewLink } from "./new-link.tsx";
import { NamedInvitation, OwnWayIn } from "./signing-in.tsx";
import { asksForSignIn } from "./visitor.ts";

interface Entrance {
  slug: string;
  enter(seat: KeptSeat): void;
}

/** `others` are this browser's seats in the room. */
export function Invitation({
  slug,
  enter,
  code,
  others,
}: Entrance & { code: string; others: KeptSeat[] }) {
  const {
    value: welcome,
    error,
    retry,
  } = useLoaded(() => new Client(slug, { token: code }).readInvitation(), [code]);
  const action = useAction();
  const accept = action.submit(async () => enter(await join(slug, { invite: code })));
  if (asksForSignIn(error)) return <NamedInvitation slug={slug} enter={enter} invite={code} />;
  // If the answer to this browser's own join was lost, repeating it gets the seat.
  const canResume =
    isRefusal(error) && statusOf(error) !== 404 && wasAttempted([slug, { invite: code }]);
  if (isRefusal(error) && !canResume)
    return <Refused error={error} slug={slug} hasSeat={others.length > 0} />;
  if (!welcome && !canResume) return <Pending error={error} retry={retry} />;
  const title = titleOf({ about: welcome?.about ?? null });
  return (
    <form class="card stack welcome" onSubmit={accept}>
      <div class="intro">
        <p class="eyebrow">You are invited</p>
        <h1>
          <bdi>{title}</bdi>
        </h1>
      </div>
      {welcome?.about && welcome.about !== title && <Expandable text={welcome.about} />}
      <p class="lead">
        {welcome ? (
          <>
            This link is for <b>{`\u2068${welcome.name}\u2069`}</b>
            {welcome.role === "observer" && ", as an observer"}.
          </>
        ) : (
          "Your connection was lost while you were joining."
        )}
      </p>
      {welcome?.recovers && (
        <p class="notice unavailable">
          The seat moves to this browser, and stops working wherever it is now. Every member can see
          that.
        </p>
      )}
      {others.length > 0 && (
        <p class="notice unavailable">
          This browser already has the seat of <bdi>{others[0].name}</bdi>. If the link is someone
          else’s, leave it for them: joining uses it up.
        </p>
      )}
      <Problem
        error={welcome?.is_closed ? "this room has closed, so nobody can join it" : action.error}
      />
      {!welcome?.is_closed && (
        <button type="submit" class="button primary wide" aria-busy={action.isBusy}>
          Join
        </button>
      )}
      <p class="hint">
        There is no account, and nothing to install. This browser will keep your seat.
      </p>
    </form>
  );
}

function Refused({ error, slug, hasSeat }: { error: unknown; slug: string; hasSeat: boolean }) {
  if (statusOf(error) === 404) return <Missing />;
  if (isHeld(error))
    return <Held refusal={error} page="room" fragment={async () => location.hash} />;
  return (
    <div class="card stack">
      <h1>This link does not work</h1>
      <Problem error={error} />
      <p>
        If you joined in another browser, go on there: under “My seat” it can add this device.
        Otherwise ask the organiser for a new link, and say so if you never used yours.
      </p>
      <NewLink slug={slug} />
      {hasSeat && (
        <a class="button" href={`/room/${slug}`}>
          Go to the seat that this browser has
        </a>
      )}
    </div>
  );
}

export function Missing() {
  return (
    <div class="card stack">
      <h1>There is no room at this address</h1>
      <p>Check that the whole link was copied. If it was, the room has been deleted.</p>
    </div>
  );
}

/** `named` is the part of the link that another device made. */
export function Arrival({ slug, enter, named }: Entrance & { named: string }) {
  const { submit, error, isBusy } = useAction();
  const collect = submit(async () => {
    const { collectSeat } = await import("./carrying.ts");
    enter(
      await once(named, async (key) =>
        adopt(slug, await collectSeat(new Client(slug), named, key)),
      ),
    );
  });
  return (
    <form class="card stack welcome" onSubmit={collect}>
      <h1>Add your seat here</h1>
      <p class="lead">This browser will then keep it, as well as any that has it now.</p>
      <Problem error={error} />
      <button type="submit" class="button primary wide" aria-busy={isBusy}>
        Add my seat
      </button>
    </form>
  );
}

/** What a stranger can learn of how to get in. */
async function knock(slug: string) {
  try {
    const { about, status } = await new Client(slug).readOverview();
    return { about, isClosed: status === "concluded", isPrivate: false, hasPassword: false };
  } catch (error) {
    const { details } = error as {
      details?: { visibility?: string; password_supported?: boolean };
    };
    if (!details?.visibility) throw error;
    const [isPrivate, hasPassword] = [
      details.visibility === "private",
      !!details.password_supported,
    ];
    return { about: null, isClosed: false, isPrivate, hasPassword };
  }
}

/** For someone who has only the room's own address. */
export function Door({ slug, enter, invite }: Entrance & { invite(code: string): void }) {
  const { value: door, error, retry } = useLoaded(() => knock(slug), [slug]);
  if (statusOf(error) === 404) return <Missing />;
  if (isHeld(error)) return <Held refusal={error} page="room" />;
  if (!door) return <Pending error={error} retry={retry} />;
  const takesNames = !door.isClosed && (!door.isPrivate || door.hasPassword);
  const pasting = <Pasting slug={slug} enter={enter} invite={invite} />;
  return (
    <div class="card stack welcome">
      <h1>{door.about ? <bdi>{titleOf(door)}</bdi> : "Join this room"}</h1>
      <OwnWayIn slug={slug} enter={enter} />
      {takesNames ? (
        <>
          <Naming slug={slug} enter={enter} hasPassword={door.hasPassword} />
          <Disclosure summary="I have an invitation or a token">{pasting}</Disclosure>
        </>
      ) : (
        <>
          <p class="lead">
            {door.isClosed ? (
              <>
                It has closed. <a href={`/r/${slug}`}>See what it decided.</a>
              </>
            ) : (
              "It is for invited members. Open the personal link that you were sent, or paste it here."
            )}
          </p>
          {pasting}
        </>
      )}
      {!door.isClosed && <NewLink slug={slug} />}
    </div>
  );
}

function Naming({ slug, enter, hasPassword }: Entrance & { hasPassword: boolean }) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const { submit, error, isBusy } = useAction();
  const request = {
    display_name: name.trim(),
    password: hasPassword ? password.trim() : undefined,
  };
  return (
    <form class="stack" onSubmit={submit(async () => enter(await join(slug, request)))}>
      <TextField
        label="Your name"
        hint="Everyone in the room sees it."
        autocomplete="name"
        required
        value={name}
        set={setName}
      />
      {hasPassword && (
        <TextField
          type="password"
          label="The room’s password"
          required
          value={password}
          set={setPassword}
        />
      )}
      <Problem error={error} />
      <button type="submit" class="button primary wide" aria-busy={isBusy}>
        Join
      </button>
    </form>
  );
}

function Pasting({ slug, enter, invite }: Entrance & { invite(code: string): void }) {
  const [text, setText] = useState("");
  const { submit, error } = useAction();
  const proceed = submit(async () => {
    const [code, token] = [inviteIn(text), tokenIn(text)];
    if (code) invite(code);
    else if (token) enter(await adopt(slug, { token, hasAgent: true }));
    else
      throw new Error(
        "there is no personal link, invite or token in that; check that it was copied whole",
      );
  });
  return (
    <form class="stack" onSubmit={proceed}>
      <TextField
        label="Your link, invitation or token"
        rows={2}
        spellcheck={false}
        required
        value={text}
        set={setText}
      />
      <Problem error={error} />
      <button type="submit" class="button">
        Continue
      </button>
    </form>
  );
}
