import type { Marks } from "../../room/responses.tsx";

/** What each kind of ballot is given. */
export interface BallotProps {
  /** The options' names, in the slate's order. */
  labels: string[];
  marks: Marks;
  set(marks: Marks): void;
}

export function amountOf({ options, amounts }: Marks, option: number) {
  return amounts?.[options.indexOf(option)] ?? 0;
}

/** An amount of zero is left off the ballot, where it would mean the same. */
export function withAmount(marks: Marks, option: number, amount: number): Marks {
  const others = marks.options.filter((it) => it !== option);
  const options = [...others, ...(amount > 0 ? [option] : [])].sort((a, b) => a - b);
  return { options, amounts: options.map((it) => (it === option ? amount : amountOf(marks, it))) };
}
