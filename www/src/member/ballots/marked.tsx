import type { Shape } from "../../result/mechanisms.ts";
import type { Marks } from "../../room/responses.tsx";
import { counted } from "../../ui/format.ts";
import { amountOf } from "./ballot.ts";

/** A ballot, to be read and not changed. */
export function Marked({ marks, shape, labels }: { marks: Marks; shape: Shape; labels: string[] }) {
  const byAmount = (a: number, b: number) => amountOf(marks, b) - amountOf(marks, a);
  const rest = labels.length - marks.options.length;
  const unmarked = { ranking: "not ranked", scores: "scored 0", credits: "given no credits" };
  return (
    <div class="part">
      <ol class="marked">
        {marks.options.toSorted(byAmount).map((option, place) => (
          <li key={option}>
            {shape === "ranking" && <span class="rank">{place + 1}</span>}
            <bdi>{labels[option - 1]}</bdi>
            {shape === "scores" && <span>{amountOf(marks, option)} of 5</span>}
            {shape === "credits" && <span>{counted(amountOf(marks, option), "credit")}</span>}
          </li>
        ))}
      </ol>
      {rest > 0 && shape !== "one" && shape !== "set" && (
        <p class="hint">
          {counted(rest, "other option")} {unmarked[shape]}.
        </p>
      )}
    </div>
  );
}
