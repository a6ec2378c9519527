// Numbers, times and members' text, as people read them.

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const shares = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const lists = new Intl.ListFormat("en-GB");
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const number = numbers.format;
export const percent = shares.format;
export const listed = (items: string[]) => lists.format(items);

export function counted(count: number, noun: string, plural = `${noun}s`) {
  return `${number(count)} ${Math.abs(count) === 1 ? noun : plural}`;
}

/** A time in the reader's zone, with its date unless that is today. */
export function moment(date: Date) {
  return (date.toDateString() === new Date().toDateString() ? clocks : moments).format(date);
}

/** Makes a sentence of a reason given by the package or the host. */
export function sentence(reason: string) {
  const capitalised = reason.replace(/^[a-z](?=[a-z']* )/, (it) => it.toUpperCase());
  return /[.!?]$/.test(reason) ? capitalised : `${capitalised}.`;
}

export function clip(text: string, limit: number) {
  // The cut must not leave half of a surrogate pair.
  return text.length > limit ? `${text.slice(0, limit).replace(/\p{Cs}$/u, "")}…` : text;
}

/** Members' text within a string of ours, whose direction it must not change. */
export function quoted(text: string) {
  return `“\u2068${text}\u2069”`;
}

/** The form in which a search compares text: without case, accents or invisible characters. */
export function searchable(text: string) {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}\p{Default_Ignorable_Code_Point}]/gu, "")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Each option, cut to about `limit` characters. Where the cut would make several look the same, each
 * also shows the place at which it parts from the others.
 */
export function labelsOf(options: string[], limit = 80) {
  if (options.every((option) => option.length <= limit)) return options;
  const alike = Map.groupBy(options, (option) => clip(option, limit));
  return options.map((option, index) => {
    const others = alike.get(clip(option, limit))?.filter((other) => other !== option) ?? [];
    if (others.length === 0) return clip(option, limit);
    const parting = Math.max(...others.map((other) => sharedLength(option, other)));
    const rest = option.slice(Math.max(0, parting - limit / 8)).replace(/^\p{Cs}/u, "");
    return `${clip(option, limit / 2)}${clip(rest, limit / 2)} (option ${index + 1})`;
  });
}

function sharedLength(a: string, b: string) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
