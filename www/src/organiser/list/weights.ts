// Numbers of votes, as spreadsheets in different countries write them.

const HEAVIEST = 1_000_000_000;
/** Either twelve hundred, or one and a fifth. */
export const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;

const digitsOf = (cell: string) =>
  cell
    .normalize("NFKC")
    .replace(/ ?(shares?|votes?)$/i, "")
    .replace(/(?<=\d)[ '’](?=\d{3})/g, "");

/** Whether a column shows that its commas or points stand between thousands. */
export function groupsThousands(column: string[], heading: string) {
  const cells = column.map(digitsOf);
  const mark = cells.find((it) => AMBIGUOUS.test(it))?.match(/[.,]/)?.[0];
  if (!mark) return false;
  const isFraction = new RegExp(`^0[${mark}]|^\\d+[${mark}](\\d{1,2}|\\d{4,})$`);
  if (cells.some((it) => isFraction.test(it))) return false;
  const isEnglish = mark === "," && /share|vote|weight/i.test(heading);
  return isEnglish || cells.some((it) => /^\d{3}$|^\d+([.,]\d{3}){2}/.test(it));
}

/** The weight, or why the cell has none. */
export function weightIn(cell: string, hasThousands: boolean): number | string {
  const written = digitsOf(cell);
  if (!written) return "has no number of votes";
  if (AMBIGUOUS.test(written) && !hasThousands)
    return `has ${cell} votes, which could be read in two ways`;
  const [, whole, fraction = ""] =
    written.match(/^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/) ??
    written.match(/^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/) ??
    written.match(/^(\d+)(?:[.,](\d+))?$/) ??
    [];
  if (!whole || Number(fraction) > 0) return `has “${cell}” votes, which is not a whole number`;
  const weight = Number(whole.replace(/\D/g, ""));
  return weight >= 1 && weight <= HEAVIEST
    ? weight
    : `has ${cell} votes, and a member needs 1 to 1,000,000,000`;
}
