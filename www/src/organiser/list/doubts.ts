// What a list's unused columns may have been meant to say.

import { clip, quoted } from "../../ui/format.ts";
import { roleOf, speaksOfVotes } from "./headings.ts";
import { isWords, type Layout } from "./layout.ts";
import type { Table } from "./table.ts";

/** A sentence for each column that is left out, although it may hold members or their votes. */
export function doubtsOf(table: Table, { headings, columns }: Layout) {
  const body = table.slice(headings + 1);
  return columns.flatMap((holds, column) => {
    const [heading, sample] = [
      table[headings]?.[column],
      body.find((row) => row[column])?.[column],
    ];
    if (holds !== "ignored" || !sample) return [];
    const named = `The column ${heading ? "" : "that starts with "}${quoted(clip(heading || sample, 40))}`;
    if (heading && speaksOfVotes(heading) && !isWords(sample) && !columns.includes("weight")) {
      return [`${named} is not read as votes.`];
    }
    const mayName = heading ? roleOf(heading) === "name" : isWords(sample);
    return mayName ? [`${named} is not read, so nobody in it is invited.`] : [];
  });
}
