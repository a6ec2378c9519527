import { useMemo } from "preact/hooks";
import { PagedList } from "../ui/controls.tsx";
import { labelsOf } from "../ui/format.ts";
import { Expandable } from "../ui/text.tsx";

/** A decision's options, by number. */
export function Options({ options }: { options: string[] }) {
  const labels = useMemo(() => labelsOf(options, 300), [options]);
  const draw = (option: string, index: number) => (
    <li key={index}>
      <Expandable text={option} brief={labels[index] === option ? undefined : labels[index]} />
    </li>
  );
  return <PagedList kind="options" items={options} draw={draw} />;
}
