// What a page shows in place of a room that is suspended, or has moved.

import type { ComponentChildren } from "preact";
import { ActionButton, Button } from "../ui/controls.tsx";
import { Inline } from "../ui/text.tsx";

export interface Holding {
  code: string;
  details?: { reason?: string | null; url?: string };
}

export function isHeld(error: unknown): error is Holding {
  return /^vendor:quorate:(suspended|moved)$/.test((error as Holding | undefined)?.code ?? "");
}

/** `page` and `fragment` say where on a room's new host the reader should go. */
export function Held(props: {
  refusal: Holding;
  page: "r" | "room";
  fragment?(roomUrl: string): Promise<string>;
  children?: ComponentChildren;
}) {
  const { reason, url } = props.refusal.details ?? {};
  if (!url) {
    return (
      <div class="card stack">
        <h1>This room is suspended</h1>
        <p role="alert">
          The host’s administrator has suspended it. Its clocks have stopped, so no vote can close
          until it is resumed.
        </p>
        {reason && (
          <p class="notice">
            Their reason: <Inline text={reason} limit={500} />
          </p>
        )}
        <p class="row">
          <Button onClick={() => location.reload()}>Look again</Button>
          <a href="/">About this host</a>
        </p>
      </div>
    );
  }
  const { host, origin, pathname } = new URL(url);
  const there = `${origin}/${props.page}/${pathname.split("/")[2]}`;
  const go = async () => location.replace(there + ((await props.fragment?.(url)) ?? ""));
  return (
    <div class="card stack">
      <h1>This room has moved</h1>
      <p role="alert">
        It is now at <b>{host}</b>, with its members and all its decisions.
      </p>
      <ActionButton kind="primary" act={go}>
        Go there
      </ActionButton>
      {props.children}
    </div>
  );
}
