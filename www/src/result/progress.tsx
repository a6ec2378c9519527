import type { Progress } from "quorate";

/** How far the recount of a large decision has come. */
export function Recounting({ done, total }: Pick<Progress, "done" | "total">) {
  return (
    <label class="hint">
      <progress value={done} max={total} /> Recounting: page {done} of {total}
    </label>
  );
}
