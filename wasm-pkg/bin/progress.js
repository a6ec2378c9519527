// A line that counts pages, on a terminal alone, so that scripts and logs see nothing of it.

import { clearLine, cursorTo } from "node:readline";

/**
 * @param {string} doing
 * @returns {import("../src/recounting.js").OnProgress | undefined}
 */
export function showProgress(doing) {
  const { stderr } = process;
  if (!stderr.isTTY) return undefined;
  return ({ done, total, decision }) => {
    cursorTo(stderr, 0);
    clearLine(stderr, 0);
    // The cursor is left at the start, so that whatever comes after an early end overwrites this.
    if (done < total) stderr.write(`${doing} decision ${decision}: page ${done} of ${total}\r`);
  };
}
