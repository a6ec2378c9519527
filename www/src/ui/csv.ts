// Writing CSV that a spreadsheet opens as it was meant.

// Spreadsheets that split on semicolons or tabs start a cell wherever these stand.
const FORMULA_START = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

type Cell = string | number | undefined;

export function csvOf(rows: Cell[][]) {
  // Excel needs the byte-order mark to read UTF-8.
  return `\ufeff${rows.map((row) => `${row.map(cellOf).join(",")}\r\n`).join("")}`;
}

function cellOf(value: Cell) {
  if (typeof value === "number") return String(value);
  return value ? `"${value.replace(FORMULA_START, "$1'").replaceAll('"', '""')}"` : "";
}
