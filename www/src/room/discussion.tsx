import type { ComponentChildren } from "preact";
import type { Post } from "quorate/operations";
import { ActionButton, Pending } from "../ui/controls.tsx";
import { Expandable, Inline, Time } from "../ui/text.tsx";
import { usePart, useRoom } from "./live-room.ts";

/** `children` stand above the messages, which are newest first. */
export function Discussion({ children }: { children?: ComponentChildren }) {
  const { room } = useRoom();
  const { value: posts, ...loading } = usePart(room.posts);
  async function readEarlier() {
    const { messages, next_before } = await room.client.listMessages({
      before: posts?.next_before,
    });
    room.posts.update((known) => {
      const earlier = messages.filter((it) => it.seq < (known.messages.at(-1)?.seq ?? Infinity));
      return { messages: [...known.messages, ...earlier], next_before };
    });
  }
  return (
    <section id="discussion" class="card stack" aria-labelledby="discussion-title">
      <h2 id="discussion-title">Discussion</h2>
      {children}
      {!posts && <Pending {...loading} />}
      {posts?.messages.length === 0 && <p class="hint">Nobody has said anything yet.</p>}
      {posts && (
        <div role="log" aria-label="Messages, newest first">
          <ol class="entries">
            {posts.messages.map((post) => (
              <Message key={post.seq} post={post} />
            ))}
          </ol>
        </div>
      )}
      {!!posts?.next_before && (
        <ActionButton kind="small" act={readEarlier}>
          Show earlier messages
        </ActionButton>
      )}
    </section>
  );
}

function Message({ post: { who, said, stance, at, decision } }: { post: Post }) {
  return (
    <li>
      <p class="byline">
        <b>
          <Inline text={who} />
        </b>
        {stance && <span class="badge">{stance}</span>}
        {decision !== null && <span class="hint">on decision {decision}</span>}
        <Time at={at} />
      </p>
      <p>
        <Expandable text={said} limit={1000} />
      </p>
    </li>
  );
}
