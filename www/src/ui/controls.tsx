// Small parts that every page uses.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { number } from "./format.ts";
import { useAction, useArmed, useFocus } from "./hooks.ts";
import { Problem } from "./problem.tsx";

const CONFIRMATION_MS = 2000;
/** Long enough for the browser to have started saving. */
const DOWNLOAD_MS = 60_000;

export function Button(props: {
  children: ComponentChildren;
  onClick(): unknown;
  kind?: "primary" | "small" | "danger";
  disabled?: boolean;
  /** Its whole name, where several buttons have the same words. */
  label?: string;
}) {
  return (
    <button
      type="button"
      class={`button ${props.kind ?? ""}`}
      disabled={props.disabled}
      aria-label={props.label}
      onClick={props.onClick}
    >
      {props.children}
    </button>
  );
}

/** A button whose work can fail. */
export function ActionButton(props: {
  children: ComponentChildren;
  act(): unknown;
  kind?: "primary" | "small";
}) {
  const { run, error } = useAction();
  return (
    <>
      <Button kind={props.kind} onClick={() => run(props.act)}>
        {props.children}
      </Button>
      <Problem error={error} />
    </>
  );
}

export function DownloadButton(props: { label: string; name: string; make(): Promise<Blob> }) {
  const save = async () => {
    const href = URL.createObjectURL(await props.make());
    Object.assign(document.createElement("a"), { href, download: props.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  };
  return (
    <ActionButton kind="small" act={save}>
      {props.label}
    </ActionButton>
  );
}

interface Confirming {
  label: string;
  /** The words on the button that does it. */
  confirm: string;
  /** What will happen, and any fields that it needs. */
  children: ComponentChildren;
  act(): unknown;
}

/** A button for what cannot be undone, which first says what will happen. */
export function Confirm(props: Confirming) {
  const [state, setState] = useState<"idle" | "asking" | "answered">("idle");
  const opener = useFocus<HTMLButtonElement>(state === "answered");
  if (state === "asking") return <Confirmation {...props} close={() => setState("answered")} />;
  return (
    <button type="button" class="button small" ref={opener} onClick={() => setState("asking")}>
      {props.label}
    </button>
  );
}

function Confirmation({ label, confirm, children, act, close }: Confirming & { close(): void }) {
  const { submit, isBusy, error } = useAction();
  const [isArmed, form] = [useArmed(), useFocus<HTMLFormElement>()];
  const onSubmit = submit(async () => {
    await act();
    close();
  });
  return (
    <form class="confirm stack" ref={form} tabIndex={-1} aria-label={label} onSubmit={onSubmit}>
      {children}
      <Problem error={error} />
      <p class="row">
        <button type="submit" class="button danger" disabled={!isArmed} aria-busy={isBusy}>
          {confirm}
        </button>
        <Button onClick={close}>Go back</Button>
      </p>
    </form>
  );
}

/** Its content is drawn when it is first opened. */
export function Disclosure(props: {
  summary: ComponentChildren;
  children: ComponentChildren;
  startsOpen?: boolean;
  kind?: string;
}) {
  const [startsOpen] = useState(props.startsOpen);
  const [wasOpened, setOpened] = useState(startsOpen);
  return (
    <details class={props.kind} open={startsOpen} onToggle={() => setOpened(true)}>
      <summary>{props.summary}</summary>
      {wasOpened && <div class="stack">{props.children}</div>}
    </details>
  );
}

/** A list that is drawn a page at a time. `draw` gives each row its key. */
export function PagedList<Item>(props: {
  kind: string;
  items: readonly Item[];
  draw(item: Item, index: number): ComponentChildren;
  page?: number;
}) {
  const { kind, items, draw, page = 20 } = props;
  const [limit, setLimit] = useState(page);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const firstNew = list.current?.children[limit - page];
    if (limit === page || !(firstNew instanceof HTMLElement)) return;
    firstNew.tabIndex = -1;
    firstNew.focus();
  }, [limit, page]);
  if (items.length === 0) return null;
  return (
    <div class="paged">
      <ol class={kind} ref={list}>
        {items.slice(0, limit).map(draw)}
      </ol>
      {items.length > limit && (
        <Button kind="small" onClick={() => setLimit(limit + page)}>
          Show more ({number(items.length - limit)} left)
        </Button>
      )}
    </div>
  );
}

/** A bar between two shares of its track, which only repeats what the text beside it says. */
export function Bar({ from = 0, to, marker }: { from?: number; to: number; marker?: number }) {
  const place = (share: number) => `${100 * Math.min(1, share)}%`;
  const style = {
    "--start": place(Math.min(from, to)),
    "--end": place(Math.max(from, to)),
    "--marker": place(marker ?? 0),
  };
  return <span class={marker === undefined ? "bar" : "bar marked"} style={style} />;
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [status, setStatus] = useState("");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setStatus("Copied");
      setTimeout(() => setStatus(""), CONFIRMATION_MS);
    } catch {
      setStatus("The browser refused; select the text to copy it");
    }
  }
  return (
    <span class="copy">
      <span role="status">{status}</span>
      <Button kind="small" label={`Copy: ${what}`} onClick={copy}>
        Copy
      </Button>
    </span>
  );
}

/** Text to paste elsewhere, with a button that copies it. */
export function Snippet({ label, text }: { label: string; text: string }) {
  return (
    <figure class="snippet">
      <figcaption>
        <span>{label}</span>
        <CopyButton text={text} what={label} />
      </figcaption>
      <pre>
        <code>{text}</code>
      </pre>
    </figure>
  );
}

/** Stands in for what has not loaded. */
export function Pending({ error, retry }: { error?: unknown; retry(): void }) {
  if (!error) return <p class="hint">Loading…</p>;
  return (
    <div class="part">
      <Problem error={error} />
      <Button kind="small" onClick={retry}>
        Try again
      </Button>
    </div>
  );
}
