// Ballots that pick options: one, or several.

import { useId } from "preact/hooks";
import type { BallotProps } from "./ballot.ts";

export function PickOne({ labels, marks, set }: BallotProps) {
  const name = useId();
  return (
    <fieldset class="picks">
      <legend>Choose one</legend>
      {labels.map((label, index) => (
        <label key={index} class="pick">
          <input
            type="radio"
            name={name}
            checked={marks.options[0] === index + 1}
            onChange={() => set({ options: [index + 1] })}
          />
          <bdi>{label}</bdi>
        </label>
      ))}
    </fieldset>
  );
}

export function PickSeveral({ labels, marks, set, most }: BallotProps & { most?: number | null }) {
  const isFull = marks.options.length >= (most ?? Infinity);
  const toggle = (option: number) => {
    const others = marks.options.filter((it) => it !== option);
    const options = marks.options.includes(option) ? others : [...others, option];
    set({ options: options.sort((a, b) => a - b) });
  };
  return (
    <fieldset class="picks">
      <legend>{most ? `Choose up to ${most}` : "Choose all that you approve of"}</legend>
      {labels.map((label, index) => (
        <label key={index} class="pick">
          <input
            type="checkbox"
            checked={marks.options.includes(index + 1)}
            disabled={isFull && !marks.options.includes(index + 1)}
            onChange={() => toggle(index + 1)}
          />
          <bdi>{label}</bdi>
        </label>
      ))}
      <p class="hint" role="status">
        {isFull && "That is as many as you can choose. Clear one to choose another."}
      </p>
    </fieldset>
  );
}
