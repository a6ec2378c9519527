// Members' text and times on a page. Strings always become text nodes, so none is ever markup.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clip, moment } from "./format.ts";

const LINES_SHOWN = 8;

export function Time({ at }: { at: string | number }) {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return <span>an unreadable time</span>;
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {moment(date)}
    </time>
  );
}

/** Members' text within a line of ours, whose direction it must not change. */
export function Inline({ text, limit = 120 }: { text: string; limit?: number }) {
  return <bdi>{clip(text, limit)}</bdi>;
}

/** Text that may be very long, or very tall. An option can be a whole document. */
export function Expandable(props: { text: string; limit?: number; brief?: string }) {
  const [isOpen, setOpen] = useState(false);
  const shown = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (isOpen && shown.current?.focus()), [isOpen]);
  const whole = props.text.replace(/(?:[^\S\n]*\n){3,}/g, "\n\n");
  const top = whole.split("\n", LINES_SHOWN).join("\n");
  const brief = props.brief ?? clip(whole, Math.min(props.limit ?? 300, top.length));
  return (
    <span>
      <bdi class="prose" tabIndex={-1} ref={shown}>
        {isOpen ? whole : brief}
      </bdi>
      {!isOpen && brief !== whole && brief !== props.text && (
        <>
          {" "}
          <button type="button" class="link" onClick={() => setOpen(true)}>
            Show all
          </button>
        </>
      )}
    </span>
  );
}

/** A definition list, without the terms that have no value. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows.flatMap(([term, value]) =>
        value ? [<dt key={term}>{term}</dt>, <dd key={`${term}:`}>{value}</dd>] : [],
      )}
    </dl>
  );
}
