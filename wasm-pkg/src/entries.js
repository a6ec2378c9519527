// The entries of a large receipt's pages, as the lists that a small receipt holds itself.
// An option's text is shared by every ballot that names it, so a long one costs nothing more.

/** @import { FullReceipt, ReceiptContent } from "../dist/quorate.js" */

/** @typedef {Omit<FullReceipt, keyof ReceiptContent>} Lists */

/**
 * It checks nothing.
 * @param {string[]} pages In base64url. One entry is a page too.
 * @param {ReceiptContent} content
 * @returns {Lists}
 */
export function listsIn(pages, { parameters: { options = [] }, pages: signed, rules }) {
  const option = (/** @type {number} */ index) => options[index];
  /** @param {number | number[] | [number, number][]} marks */
  const spelled = (marks) => {
    if (!Array.isArray(marks)) return option(marks);
    if (!Array.isArray(marks[0])) return /** @type {number[]} */ (marks).map(option);
    const amounts = /** @type {[number, number][]} */ (marks);
    return Object.fromEntries(amounts.map(([index, amount]) => [option(index), amount]));
  };
  /** @type {Lists} */
  const lists = {
    votes: [],
    abstentions: [],
    electorate: [],
    roll: rules === null ? null : [],
    ballots: typeof signed?.ballots === "number" ? [] : null,
    signatures: [],
  };
  for (const page of pages) {
    for (const line of decode(page).split("\n")) {
      const entry = JSON.parse(line);
      const { agent_id, at, cast_by, responded, weight = 1, reason, counter, key, voucher } = entry;
      const { mandate_ref = null, principal = null, tag = null, signature } = entry;
      const choice = entry.choice == null ? undefined : spelled(entry.choice);
      if (agent_id == null) {
        lists.ballots?.push({ choice: choice ?? "", tag });
        continue;
      }
      lists.electorate?.push(agent_id);
      lists.roll?.push({ agent_id, ...(cast_by && { cast_by }), responded, weight });
      if (choice !== undefined) {
        lists.votes.push({ agent_id, choice, weight, cast_at: at, mandate_ref, principal });
      }
      if (reason != null) lists.abstentions.push({ agent_id, declared_at: at, reason });
      if (signature) {
        lists.signatures.push({ agent_id, counter, key, signature, ...(voucher && { voucher }) });
      }
    }
  }
  return lists;
}

/** @param {string} base64url */
function decode(base64url) {
  const binary = atob(base64url.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new TextDecoder().decode(bytes);
}
