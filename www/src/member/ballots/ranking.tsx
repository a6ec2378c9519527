import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { BallotProps } from "./ballot.ts";

/**
 * Options are ranked in the order in which they are tapped, and stay where they are, so that nothing
 * moves under a finger. The ranking below them can then be reordered, with no dragging.
 */
export function Ranking({ labels, marks: { options }, set }: BallotProps) {
  const [news, setNews] = useState("");
  const list = useRef<HTMLOListElement>(null);
  const moved = useRef("");
  // Moving a row in the document takes the focus from its button.
  useLayoutEffect(() => {
    list.current?.querySelector<HTMLElement>(`[data-move="${moved.current}"]`)?.focus();
    moved.current = "";
  });

  function place(option: number, rank: number | undefined) {
    const others = options.filter((it) => it !== option);
    set({ options: rank === undefined ? others : others.toSpliced(rank, 0, option) });
    setNews(
      `${labels[option - 1]} is ${rank === undefined ? "not ranked" : `number ${rank + 1}`}.`,
    );
  }

  const mover = (option: number, to: number, direction: "up" | "down") => {
    const isPossible = to >= 0 && to < options.length;
    const move = () => {
      moved.current = `${option} ${direction}`;
      if (isPossible) place(option, to);
    };
    return (
      <button
        type="button"
        class={`button step ${direction}`}
        data-move={`${option} ${direction}`}
        aria-label={`Move ${labels[option - 1]} ${direction}`}
        aria-disabled={!isPossible}
        onClick={move}
      />
    );
  };

  return (
    <>
      <fieldset class="picks">
        <legend>Tap the options in your order of preference</legend>
        <p class="hint">Rank as many as you like. Tap one again to take it off.</p>
        {labels.map((label, index) => {
          const rank = options.indexOf(index + 1);
          return (
            <button
              key={index}
              type="button"
              class="pick"
              aria-pressed={rank >= 0}
              onClick={() => place(index + 1, rank >= 0 ? undefined : options.length)}
            >
              <span class="rank" aria-hidden="true">
                {rank >= 0 && rank + 1}
              </span>
              <bdi>{label}</bdi>
            </button>
          );
        })}
      </fieldset>
      {options.length > 1 && (
        <fieldset class="part">
          <legend>Your ranking</legend>
          <ol class="ranking" ref={list}>
            {options.map((option, rank) => (
              <li key={option}>
                <span class="rank">{rank + 1}</span>
                <bdi>{labels[option - 1]}</bdi>
                {mover(option, rank - 1, "up")}
                {mover(option, rank + 1, "down")}
              </li>
            ))}
          </ol>
        </fieldset>
      )}
      <p class="unseen" role="status">
        {news}
      </p>
    </>
  );
}
