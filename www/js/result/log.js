// Checking the issuer's audit log, on request.

import { ask } from "../checker/client.js";
import { button, disclosure, el, fill, messageOf } from "../ui/dom.js";
import { sentence } from "../ui/text.js";
import { checkRow } from "./checks.js";

/** @import { LogReport, Verdict } from "quorate" */
/** @import { Report } from "../checker/thread.js" */

/** @type {Record<keyof LogReport["reasons"], {title: string} & Record<Verdict, string>>} */
const CHECKS = {
  inclusion: {
    title: "Logged",
    verified: "The host has committed to every receipt",
    unavailable: "Not logged yet",
    failed: "The log’s proof does not hold",
  },
  consistency: {
    title: "History",
    verified: "The log has only grown since your checkpoint",
    unavailable: "Not compared",
    failed: "The log does not match your checkpoint",
  },
};

/**
 * Null when no receipt's signature holds, since only a signed issuer is asked.
 * @param {Report} report
 * @param {(hasFailed: boolean) => void} onChecked
 */
export function drawLogCheck({ receipts }, onChecked) {
  const signed = receipts.filter((receipt) => receipt.content);
  const issuer = signed[0]?.content?.issuer;
  if (!issuer || !URL.canParse(issuer)) return null;
  const hashes = signed.map((receipt) => receipt.receipt_hash);
  return disclosure("Check the host’s audit log", () => drawForm(issuer, hashes, onChecked));
}

/**
 * @param {string} issuer
 * @param {string[]} hashes
 * @param {(hasFailed: boolean) => void} onChecked
 */
function drawForm(issuer, hashes, onChecked) {
  const since = el("textarea", { id: "since", rows: "3", spellcheck: "false" });
  const result = el("div", { id: "log-result", class: "stack", role: "status" });
  const check = async () => {
    fill(result, "Asking the log…");
    const drawn = await ask("checkLog", issuer, hashes, since.value.trim() || undefined).then(
      (report) => {
        onChecked(hasFailed(report));
        return drawResult(report);
      },
      (error) => el("p", { class: "notice failed" }, sentence(messageOf(error))),
    );
    fill(result, drawn);
  };
  return [
    el(
      "p",
      {},
      "This sends each receipt’s hash, and the size in any earlier checkpoint, to ",
      el("b", {}, new URL(issuer).origin),
      ", which can then tell what you are checking. Nothing else of the record is sent.",
    ),
    el(
      "div",
      { class: "field" },
      el("label", { for: "since" }, "A checkpoint that you saved earlier (optional)"),
      since,
    ),
    el("p", {}, button("Send the hashes and check", check)),
    result,
  ];
}

/** @param {LogReport & {checkpoint: string}} report */
function drawResult(report) {
  const rows = Object.entries(CHECKS).map(([key, wording]) => {
    const name = /** @type {keyof typeof CHECKS} */ (key);
    const unavailable = report.signed ? wording.unavailable : "Could not be checked";
    return checkRow(
      name,
      { ...wording, unavailable },
      { verdict: report[name], reason: report.reasons[name] },
    );
  });
  const advice = hasFailed(report)
    ? "The log’s checkpoint now. Keep it with your earlier one, as evidence."
    : "The log’s checkpoint now. Keep it, to compare next time.";
  return [
    el("ul", { class: "checks" }, rows),
    el(
      "div",
      { class: "field" },
      el("label", { for: "checkpoint" }, advice),
      el("textarea", { id: "checkpoint", rows: "6", readonly: true }, report.checkpoint),
    ),
  ];
}

/** @param {LogReport} report */
function hasFailed({ inclusion, consistency }) {
  return inclusion === "failed" || consistency === "failed";
}
