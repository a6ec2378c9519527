// A record's receipts, newest first, each opening on its explanation.

import { disclosure, el, facts } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { counted, expandable, inline, sentence, time } from "../ui/text.js";
import { drawBallots } from "./ballots.js";
import { receiptBadge } from "./checks.js";
import { explain } from "./explanation.js";
import { describeMechanism } from "./mechanisms.js";
import { changesToSeats, resultInBrief } from "./wording.js";

/** @import { ReceiptContent, ReceiptReport } from "quorate" */

export function receiptList() {
  /** The receipt that starts open. @type {ReceiptReport | undefined} */
  let featured;
  const list = pagedList({
    kind: "receipts",
    key: (/** @type {ReceiptReport} */ it) => it.receipt_hash + it.signature,
    draw: (receipt) => drawReceipt(receipt, receipt === featured),
  });
  return {
    element: list.element,
    /** @param {ReceiptReport[]} receipts */
    update(receipts) {
      const newestFirst = receipts.toReversed();
      featured =
        newestFirst.find((it) => !it.ok) ??
        newestFirst.find((it) => it.content?.decision_kind !== "conclusion");
      list.update(newestFirst);
    },
  };
}

/**
 * @param {ReceiptReport} receipt
 * @param {boolean} isOpen
 */
function drawReceipt(receipt, isOpen) {
  const { content, reasons, signature } = receipt;
  const heading = el("span", { class: "heading" }, headingOf(receipt));
  const [verdict, reason] =
    signature === "verified" ? ["unavailable", reasons.replay] : ["failed", reasons.signature];
  const details = disclosure([heading, receiptBadge(receipt)], () =>
    content
      ? drawContent(receipt, content)
      : el("p", { class: `notice ${verdict}` }, sentence(reason), " Nothing in it is shown."),
  );
  details.open = isOpen;
  return el("li", { class: "card" }, details);
}

/** @param {ReceiptReport} receipt */
function headingOf({ content, signature }) {
  const title = (/** @type {Node | string} */ text) => el("h3", {}, text);
  if (signature !== "verified") return [title("A receipt that cannot be trusted")];
  if (!content) return [title("A receipt in a newer form")];
  const { sequence, mechanism, parameters } = content;
  const sealed = time(content.issued_at * 1000);
  if (content.decision_kind === "conclusion") {
    return [el("span", { class: "hint" }, "Conclusion · ", sealed), title("The room was closed")];
  }
  const { name } = describeMechanism(mechanism, parameters.agreement);
  const changes = changesToSeats(content);
  return [
    el("span", { class: "hint" }, `Decision ${sequence} · `, inline(name), " · ", sealed),
    title(parameters.question ? inline(parameters.question, 500) : "The question is not signed"),
    el("span", { class: "brief" }, resultInBrief(content), changes && ` · ${changes}`),
  ];
}

/**
 * @param {ReceiptReport} receipt
 * @param {ReceiptContent} content
 */
function drawContent(receipt, content) {
  const { replay, reasons, receipt_hash } = receipt;
  const particulars = disclosure("Receipt details", () => drawParticulars(receipt, content));
  if (content.decision_kind === "conclusion" && replay !== "failed") {
    const statement = content.closing_statement || "No closing statement was given.";
    return [el("p", {}, expandable(statement, 1000)), particulars];
  }
  const doubt =
    replay === "failed"
      ? `${sentence(reasons.replay)} What follows is what the host signed; do not rely on it.`
      : replay === "unavailable" && content.status !== "canceled" && sentence(reasons.replay);
  return [
    doubt && el("p", { class: `notice ${replay}` }, doubt),
    ...explain(content, replay !== "failed"),
    drawBallots(receipt_hash, content),
    particulars,
  ];
}

/**
 * @param {ReceiptReport} receipt
 * @param {ReceiptContent} content
 */
function drawParticulars({ receipt_hash, key }, content) {
  const code = (/** @type {string | null | undefined} */ text) => text && el("code", {}, text);
  return facts([
    ["Room", code(content.room)],
    ["Receipt hash", code(receipt_hash)],
    ["Previous receipt", code(content.prev_hash) || "None: this is the room’s first"],
    ["Signing key", code(key?.kid)],
    ["Public key", code(key?.x)],
    ["Decision id", code(content.decision_id)],
    ["Discussion", counted(content.deliberation_message_count, "message")],
    ["Canceled by", code(content.canceled_by)],
    ["Closed by", code(content.concluded_by)],
  ]);
}
