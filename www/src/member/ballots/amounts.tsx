// Ballots that give each option an amount: a score, or credits.

import { useId } from "preact/hooks";
import { Bar } from "../../ui/controls.tsx";
import { counted } from "../../ui/format.ts";
import { amountOf, type BallotProps, withAmount } from "./ballot.ts";

const SCORES = [0, 1, 2, 3, 4, 5];
const CREDITS = 9;

export function Scores({ labels, marks, set }: BallotProps) {
  const name = useId();
  return (
    <fieldset class="stack">
      <legend>Score each option from 0 (worst) to 5 (best)</legend>
      {labels.map((label, index) => (
        <fieldset key={index} class="scores">
          <legend>
            <bdi>{label}</bdi>
          </legend>
          {SCORES.map((score) => (
            <label key={score}>
              <input
                type="radio"
                name={`${name}-${index}`}
                checked={amountOf(marks, index + 1) === score}
                onChange={() => set(withAmount(marks, index + 1, score))}
              />
              <span>{score}</span>
            </label>
          ))}
        </fieldset>
      ))}
    </fieldset>
  );
}

export function Credits({ labels, marks, set }: BallotProps) {
  const left = CREDITS - (marks.amounts ?? []).reduce((sum, it) => sum + it, 0);
  const stepper = (option: number, step: 1 | -1) => {
    const credits = amountOf(marks, option) + step;
    const isPossible = credits >= 0 && step <= left;
    return (
      <button
        type="button"
        class={`button step ${step > 0 ? "more" : "less"}`}
        aria-label={`${step > 0 ? "Add a credit to" : "Take a credit from"} ${labels[option - 1]}`}
        aria-disabled={!isPossible}
        onClick={() => isPossible && set(withAmount(marks, option, credits))}
      />
    );
  };
  return (
    <fieldset class="part">
      <legend>Spread {CREDITS} credits over the options</legend>
      <p class="hint">
        Credits count as their square root: 1 is one vote, 4 are two, and 9 are three.
      </p>
      <p class="budget" role="status">
        <b>{counted(left, "credit")} left</b>
        <Bar to={left / CREDITS} />
      </p>
      <ul class="credits">
        {labels.map((label, index) => {
          const credits = amountOf(marks, index + 1);
          return (
            <li key={index}>
              <span>
                <bdi>{label}</bdi>
                <span class="hint line">{counted(Math.sqrt(credits), "vote")}</span>
              </span>
              {stepper(index + 1, -1)}
              <b>{credits}</b>
              {stepper(index + 1, 1)}
            </li>
          );
        })}
      </ul>
    </fieldset>
  );
}
