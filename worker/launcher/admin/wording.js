// Putting a host's figures and members' text on a terminal.

const MOST_LISTED = 20;

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const [unit, amount] = bytes < 1e6 ? ["kB", bytes / 1e3] : ["MB", bytes / 1e6];
  return `${amount.toLocaleString("en", { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {string[]} items */
export function listed(items) {
  const rest = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : [];
  return [...items.slice(0, MOST_LISTED), ...rest].map((item) => `  ${item}`).join("\n");
}

/**
 * Members' text, without whatever could steer the terminal or reorder the line.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ");
}
