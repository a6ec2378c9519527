// The verdicts, in plain words.

import { el } from "../ui/dom.js";
import { sentence } from "../ui/text.js";

/** @import { ReceiptReport, Verdict } from "quorate" */
/** @import { Report } from "../checker/thread.js" */

/** @type {Record<keyof Report["checks"], {title: string} & Record<Verdict, string>>} */
const CHECKS = {
  signature: {
    title: "Signature",
    verified: "Nothing has changed since signing",
    unavailable: "Nothing is signed",
    failed: "Altered, or signed with another key",
  },
  chain: {
    title: "Chain",
    verified: "One room’s decisions, with no gap",
    unavailable: "Could not be checked",
    failed: "The record does not hold together",
  },
  replay: {
    title: "Recount",
    verified: "The ballots give the signed result",
    unavailable: "Could not be fully recounted",
    failed: "The ballots do not give the signed result",
  },
  voters: {
    title: "Voters",
    verified: "Each response is signed by its voter’s key",
    unavailable: "Who responded rests on the host’s word",
    failed: "A response is not what its voter signed",
  },
};

/**
 * The verdict on a whole record.
 * @param {Report} report
 * @param {boolean} [logHasFailed]
 * @returns {{verdict: Verdict, words: string}}
 */
export function overall({ ok, checks, reach }, logHasFailed = false) {
  if (logHasFailed || Object.values(checks).some(({ verdict }) => verdict === "failed")) {
    return { verdict: "failed", words: "Does not verify" };
  }
  if (!ok) return { verdict: "unavailable", words: "Not verified" };
  const howFar = reach ? ` ${reach}` : "";
  return checks.replay.verdict === "verified"
    ? { verdict: "verified", words: `Verified${howFar}` }
    : { verdict: "unavailable", words: `Signed${howFar}, but not fully recounted` };
}

/** @param {Report} report */
export function drawChecks({ checks, unchecked }) {
  const rows = Object.entries(CHECKS).map(([name, wording]) =>
    checkRow(name, wording, checks[/** @type {keyof typeof CHECKS} */ (name)]),
  );
  const rest = `Also in the record, and not checked: ${unchecked.join(", ")}.`;
  return el(
    "div",
    { class: "stack" },
    el("ul", { class: "checks" }, rows),
    unchecked.length > 0 && el("p", { class: "hint unchecked" }, rest),
  );
}

/**
 * @param {string} name
 * @param {{title: string} & Record<Verdict, string>} wording
 * @param {{verdict: Verdict, reason: string}} check
 */
export function checkRow(name, wording, { verdict, reason }) {
  return el(
    "li",
    { "data-check": name, "data-verdict": verdict },
    mark(verdict),
    el("b", {}, wording.title),
    el("div", {}, el("p", {}, wording[verdict]), el("p", { class: "hint" }, sentence(reason))),
  );
}

/**
 * Says whose keys were trusted, since a forger's own keys verify a forgery.
 * @param {Report} report
 */
export function drawTrust({ keysFrom, hasKeys, carriesKeys, receipts }) {
  if (receipts.length === 0 || !hasKeys) return null;
  const source = keysFrom
    ? [
        "Checked against the keys published by ",
        el("b", {}, new URL(keysFrom).origin),
        ". Rely on it only if that is the host you expect.",
      ]
    : "Checked against the keys that you supplied.";
  const ignored = carriesKeys && " The keys inside the file were ignored.";
  return el("p", { class: "hint trust" }, source, ignored);
}

/** @param {ReceiptReport} receipt */
export function receiptBadge({ content, signature, replay, voters }) {
  if (signature !== "verified") return el("span", { class: "badge failed" }, "Bad signature");
  if (!content) return el("span", { class: "badge unavailable" }, "Not checked");
  if (voters === "failed") return el("span", { class: "badge failed" }, "Bad ballot");
  const hasNoCount = content.decision_kind === "conclusion" || content.status === "canceled";
  if (hasNoCount && replay !== "failed") return el("span", { class: "badge verified" }, "Signed");
  const words = { verified: "Recounted", unavailable: "Not recounted", failed: "Recount differs" };
  return el("span", { class: `badge ${replay}` }, words[replay]);
}

/** @param {Verdict} verdict */
export function mark(verdict) {
  const label = { verified: "Passed", unavailable: "Not checked", failed: "Failed" }[verdict];
  return el("span", { class: `mark ${verdict}`, role: "img", "aria-label": label });
}
