// From text, as people save or paste a list, to rows of cells.

import Papa from "papaparse";
import { EMAIL, roleOf } from "./headings.ts";

/** A row's index is its number in a spreadsheet, less one, so empty rows stay. */
export type Table = string[][];

/** In the order in which a tie between them is settled: a name or a number may hold a comma. */
const DELIMITERS = [";", ",", "|"];
const BULLET = /^(?:[-*•◦▪–]|\d{1,4}[.)])\s+/;

export function tableOf(saved: string): Table {
  const text = saved.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const [directive, declared] = text.match(/^"?sep=(.)"?\n/i) ?? [];
  if (directive) return tidy(split(text.slice(directive.length), declared));
  const lines = text.split("\n").filter((line) => line.trim());
  const isTabbed = 2 * lines.filter((line) => line.includes("\t")).length > lines.length;
  if (isTabbed) return tidy(split(text, "\t"));
  if (isRecipientList(lines)) return tidy(recipients(text));
  const table = tidy(columnsOf(text, lines) ?? split(text, "\0"));
  const filled = table.filter((row) => row.some(Boolean));
  const isOneLineOfNames = filled.length === 1 && filled[0].length > 2 && !EMAIL.test(text);
  return isOneLineOfNames ? filled[0].map((it) => [it]) : table;
}

/** One space between words, and without what spreadsheets and editors put around a value. */
export function tidy(table: Table): Table {
  const cleaned = table.map((row) =>
    row.map((cell) =>
      cell
        .replace(/[\u200b\ufeff\u00ad]/g, "")
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim()
        .replace(/^="(.*)"$/, "$1")
        .normalize("NFC"),
    ),
  );
  const filled = cleaned.filter((row) => row.some(Boolean));
  const isBulleted = 2 * filled.filter((row) => BULLET.test(row[0])).length > filled.length;
  return isBulleted
    ? cleaned.map(([first = "", ...rest]) => [first.replace(BULLET, ""), ...rest])
    : cleaned;
}

function split(text: string, delimiter: string) {
  const parse = (quoteChar: string) =>
    Papa.parse<string[]>(text, { delimiter, newline: "\n", quoteChar });
  const { data, errors } = parse('"');
  // A list that was typed can have a nickname in quotation marks, which then quote nothing.
  return errors.some((it) => it.type === "Quotes") ? parse("\x01").data : data;
}

/** Undefined for a list of one column, whose commas belong to its names. */
function columnsOf(text: string, lines: string[]) {
  const isHeaded = lines.slice(0, 5).some(hasHeadings);
  const isHeadedByName = roleOf(lines[0] ?? "") === "name";
  const isSurnameFirst = lines.every((line) => /^[^,;|@\d]+(?:, [^,;|@\d]+)?$/.test(line));
  if (!isHeaded && (isHeadedByName || isSurnameFirst)) return undefined;
  const fit = (table: Table) => table.filter((row) => row.length > 1).length;
  const tables = DELIMITERS.map((delimiter) => split(text, delimiter));
  const best = tables.reduce((first, other) => (fit(other) > fit(first) ? other : first));
  const rows = best.filter((row) => row.some((cell) => cell.trim())).length;
  return isHeaded || 2 * fit(best) >= rows ? best : undefined;
}

function hasHeadings(line: string) {
  const cells = line.split(/[;,|]/);
  return cells.length > 1 && cells.some((cell) => roleOf(cell) !== "ignored");
}

/** Addresses as a mail program lists them, several to a line. */
function isRecipientList(lines: string[]) {
  const isBracketed = lines.some((line) => (line.match(/<[^<>\s]+@[^<>\s]+>/g)?.length ?? 0) > 1);
  const isBare = lines.every((line) => /^[\s,;]*$/.test(line.replace(new RegExp(EMAIL, "g"), "")));
  return lines.length > 0 && (isBracketed || isBare);
}

function recipients(text: string): Table {
  const pieces = text.split(new RegExp(`<?(${EMAIL.source})>?`));
  const rows = pieces.flatMap((piece, place) =>
    place % 2 === 0 ? [[piece.replace(/^[\s,;"]+|[\s,;"]+$/g, ""), pieces[place + 1] ?? ""]] : [],
  );
  return rows.filter((row) => row.some(Boolean));
}
