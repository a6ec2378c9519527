// The members that a list names, and what is wrong with its other rows.

import { EMAIL, type Holds } from "./headings.ts";
import type { Layout } from "./layout.ts";
import type { Table } from "./table.ts";
import { weightIn } from "./weights.ts";

export interface Member {
  name: string;
  email?: string;
  weight?: number;
  role?: "observer";
}

export interface Row {
  /** As a spreadsheet numbers it. */
  number: number;
  /** What is in it, to recognise it by. */
  text: string;
  /** Whom it invites. With a `problem`, that is only if the organiser says so. */
  member?: Member;
  /** Each follows "Row 7". A problem leaves the row out, and a remark does not. */
  problem?: string;
  remark?: string;
}

const LONGEST_NAME = 100;
const TOTAL = /^((grand|sub) ?)?totals?\b|^(sum|summe|gesamt|totaal|totale)\W*$/i;
const IS_TOTAL = "looks like a total, and not a member";
const EMAIL_IN_NAME = new RegExp(`[,;]? ?[<(]?${EMAIL.source}[>)]?`);

/** Names that the host takes to be the same have one key. */
export function keyOf(name: string) {
  const seen = name.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFKC");
  return seen.toUpperCase().toLowerCase().replace(/\s+/g, " ").trim();
}

export function rowsOf(table: Table, layout: Layout): Row[] {
  const headings = table[layout.headings]?.join("\n");
  const rows = table.flatMap((cells, index) => {
    // Lists that were joined repeat their headings.
    if (!cells.some(Boolean) || cells.join("\n") === headings) return [];
    return {
      number: index + 1,
      text: cells.filter(Boolean).join(" · "),
      ...read(cells, table, layout),
      ...(index < layout.headings && { problem: "stands above the headings" }),
    };
  });
  return withRepeatsNamed(withSumNamed(rows));
}

/** A last row that has as many votes as all the others is their total, whatever it is called. */
function withSumNamed(rows: Row[]) {
  const [last, others] = [rows.at(-1), rows.slice(0, -1).filter((it) => !it.problem)];
  const sum = others.reduce((total, it) => total + (it.member?.weight ?? 0), 0);
  const isSum = others.length > 1 && last?.member?.weight === sum && !last.member.email;
  return isSum ? rows.with(-1, { ...last, problem: IS_TOTAL }) : rows;
}

function read(cells: string[], table: Table, layout: Layout): Omit<Row, "number" | "text"> {
  const { columns, headings, hasThousands } = layout;
  const held = (holds: Holds) =>
    cells.filter((cell, column) => cell && columns[column] === holds).join(" ");
  const unit =
    /^\d/.test(held("unit")) && table[headings]?.[columns.indexOf("unit")]?.match(/\p{L}+/u)?.[0];
  // Some lists give the whole name beside one of its parts.
  const first = held("name").startsWith(`${held("first")} `) ? "" : held("first");
  const last = held("name").endsWith(` ${held("last")}`) ? "" : held("last");
  const named = [first, held("name"), last, unit, held("unit")].filter(Boolean).join(" ");
  const email = held("email").match(EMAIL)?.[0] ?? named.match(EMAIL)?.[0];
  // Everyone sees a name, so none holds a whole address.
  const bare = named
    .replace(EMAIL_IN_NAME, "")
    .trim()
    .replace(/^"([^"]*)"$/, "$1");
  const name = bare || (email?.split("@")[0] ?? "");

  if (!keyOf(name)) return { problem: "has no name" };
  if (/^#(N\/A|[A-Z/0]+[!?])$/.test(name))
    return { problem: "has a spreadsheet’s error for a name" };
  if ([...name].length > LONGEST_NAME)
    return { problem: `has a name of more than ${LONGEST_NAME} characters` };
  const isObserver = /observ|non.?voting/i.test(held("role"));
  const weight =
    columns.includes("weight") && !isObserver ? weightIn(held("weight"), hasThousands) : undefined;
  if (typeof weight === "string") return { problem: weight };

  const member: Member = { name, email, weight, role: isObserver ? "observer" : undefined };
  if (TOTAL.test(name) && !email) return { member, problem: IS_TOTAL };
  if (/\ufffd|\p{L}\?\p{L}/u.test(name))
    return { member, remark: "has a damaged letter in its name" };
  if (/\S \S+, \S+ \S/.test(name)) return { member, remark: "is read as one member" };
  if (held("email") && !email) return { member, remark: "has an email address that is not one" };
  return bare
    ? { member }
    : { member, remark: "has no name, so it gets the first part of its address" };
}

/** The same name twice may be one member or two, which only the organiser can tell. */
function withRepeatsNamed(rows: Row[]) {
  const taken = new Set(rows.flatMap(({ member }) => (member ? keyOf(member.name) : [])));
  const firsts = new Map<string, { row: Row; suffix: number }>();
  return rows.map((row) => {
    if (!row.member) return row;
    const { name } = row.member;
    const first = firsts.get(keyOf(name));
    if (!first) {
      firsts.set(keyOf(name), { row, suffix: 1 });
      return row;
    }
    do first.suffix++;
    while (taken.has(keyOf(`${name} ${first.suffix}`)));
    const how = keyOf(row.text) === keyOf(first.row.text) ? "repeats" : "has the same name as";
    return {
      ...row,
      member: { ...row.member, name: `${name} ${first.suffix}` },
      problem: row.problem ?? `${how} row ${first.row.number}`,
    };
  });
}
