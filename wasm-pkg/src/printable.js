// Controls, line separators, and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/**
 * One line that cannot move the cursor, change colours or pose as another line.
 * @param {unknown} text
 */
export function printable(text) {
  const spell = (/** @type {string} */ it) =>
    `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replace(UNPRINTABLE, spell);
}
