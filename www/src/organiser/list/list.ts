import type { Layout } from "./layout.ts";
import { type Member, rowsOf } from "./members.ts";
import type { Table } from "./table.ts";

/** A member list as the organiser has given it and corrected it. */
export interface List {
  /** What was pasted, unless it came as a file. */
  text: string;
  fileName?: string;
  table: Table;
  layout: Layout;
  /** The numbers of the rows to invite although they have a problem. */
  admitted: number[];
}

/** The form around a list is drawn at each keystroke. */
const known = new WeakMap<List, Member[]>();

export function membersOf(list: List | undefined): Member[] {
  if (!list) return [];
  const members =
    known.get(list) ??
    rowsOf(list.table, list.layout).flatMap(({ number, member, problem }) =>
      member && (!problem || list.admitted.includes(number)) ? [member] : [],
    );
  known.set(list, members);
  return members;
}
