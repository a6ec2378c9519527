// A guess at what each column of a list holds, which the organiser can correct.

import { EMAIL, type Holds, isKindOfMember, roleOf } from "./headings.ts";
import type { Table } from "./table.ts";
import { groupsThousands } from "./weights.ts";

export interface Layout {
  /** The index of the row of headings, or -1. Any rows above it are a title. */
  headings: number;
  columns: Holds[];
  /** Whether a weight such as 1,200 is twelve hundred. */
  hasThousands: boolean;
}

/** Headings stand within this many rows of the top. */
const TOP = 20;
const STARTS_WITH_EMAIL = new RegExp(`^<?(mailto:)?${EMAIL.source}`);

const isNumber = (cell: string) => /^[\d\s.,'’+()/:-]+$/.test(cell);
const isEmail = (cell: string) => STARTS_WITH_EMAIL.test(cell);
export const isWords = (cell: string) => !isNumber(cell) && !isEmail(cell);
/** A title, or a code such as M001. */
const isNoName = (cell: string) =>
  /^(mrs?|ms|mx|miss|dr|prof|herr|frau|mme)\.?$|^\S*\d\S*$/i.test(cell);

export function guessLayout(table: Table): Layout {
  const headings = findHeadings(table);
  const body = table.slice(headings + 1);
  const width = table.reduce((widest, row) => Math.max(widest, row.length), 0);
  const cells = Array.from({ length: width }, (_, column) =>
    body.map((row) => row[column]).filter(Boolean),
  );
  const isMostly = (column: number, fits: (cell: string) => boolean) =>
    2 * cells[column].filter(fits).length > cells[column].length;
  const isText = (column: number) => isMostly(column, isWords);
  const headed = cells.map((_, column) => roleOf(table[headings]?.[column] ?? ""));
  const columns = cells.map((): Holds => "ignored");
  const assign = (holds: Holds, fits: (column: number) => boolean) => {
    const found = columns.findIndex(
      (it, column) => it === "ignored" && cells[column].length > 0 && fits(column),
    );
    if (found >= 0) columns[found] = holds;
    return found >= 0;
  };
  const headedAs = (holds: Holds) => (column: number) => headed[column] === holds;

  const isHeadedName = (column: number) => headed[column] === "name" && isText(column);
  const holdsNames = (column: number) => isText(column) && !isMostly(column, isNoName);

  if (!assign("email", headedAs("email"))) assign("email", (it) => isMostly(it, isEmail));
  // A column of numbers may be flats or telephones, so only its heading makes it votes.
  assign("weight", headedAs("weight"));
  assign("role", headedAs("role"));
  const parts = [assign("first", headedAs("first")), assign("last", headedAs("last"))];
  const isNamed =
    parts.every(Boolean) ||
    assign("name", (it) => isHeadedName(it) && !isKindOfMember(table[headings][it])) ||
    assign("name", isHeadedName) ||
    parts.some(Boolean) ||
    assign("unit", headedAs("unit")) ||
    assign("name", headedAs("name"));
  if (!isNamed && (assign("name", holdsNames) || assign("name", isText))) {
    // Two columns of single words are the two parts of a name.
    const first = columns.indexOf("name");
    const isWord = (column: number) =>
      isText(column) && isMostly(column, (cell) => !cell.includes(" "));
    const isMoreNames = first + 2 < width && isWord(first + 2);
    if (isWord(first) && !isMoreNames) assign("last", (it) => it === first + 1 && isWord(it));
  }
  const weights = columns.indexOf("weight");
  const hasThousands = weights >= 0 && groupsThousands(cells[weights], table[headings][weights]);
  return { headings, columns, hasThousands };
}

function findHeadings(table: Table) {
  const top = table.slice(0, TOP);
  const known = top.map((row) =>
    row.some(isEmail) ? 0 : row.filter((it) => roleOf(it) !== "ignored").length,
  );
  const most = Math.max(0, ...known);
  const first = known.indexOf(most);
  const widthOf = (row: string[]) => row.filter(Boolean).length;
  // A lone "Member" is someone's role, and no heading, below a row that is as wide or after a name.
  const isBelowAnother = () =>
    top.slice(0, first).some((row) => widthOf(row) >= Math.max(2, widthOf(top[first])));
  const isName = (column: number) => top.slice(first).every((row) => !/[\d@]/.test(row[column]));
  const isAfterName = () =>
    top[first]
      .slice(0, Math.max(0, top[first].findIndex(isKindOfMember)))
      .some((cell, column) => cell && isName(column));
  const isRole = most === 1 && (isBelowAnother() || isAfterName());
  if (most > 0 && !isRole) {
    const next = top.findIndex((row, place) => place > first && row.some(Boolean));
    const isTitle = widthOf(top[first]) === 1 && known[next] > 0;
    return isTitle ? next : first;
  }
  const start = table.findIndex((row) => row.some(Boolean));
  if (start < 0) return -1;
  // Headings in another language still stand as words above addresses or numbers.
  const below = table.slice(start + 1, start + TOP).filter((row) => row.some(Boolean));
  const isAboveValues = (cell: string, column: number) =>
    /^[^\d@]+$/.test(cell) &&
    below.length > 1 &&
    below.every((row) => isEmail(row[column] ?? "") || isNumber(row[column] ?? ""));
  const isHeadings = !table[start].some(isEmail) && table[start].some(isAboveValues);
  return isHeadings || table[start].join("").endsWith(":") ? start : -1;
}
