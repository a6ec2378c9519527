// The decisions that have sealed, each verified here.

import { ask } from "../checker/client.js";
import { drawChecks, drawTrust, mark, overall } from "../result/checks.js";
import { recordButton } from "../result/download.js";
import { receiptList } from "../result/receipts.js";
import { el, fill, messageOf } from "../ui/dom.js";
import { sentence } from "../ui/text.js";

/** @import { Report } from "../checker/thread.js" */
/** @import { Access } from "../ui/access.js" */
/** @import { Snapshot } from "./feed.js" */

/**
 * @param {HTMLElement} section
 * @param {Access} access
 */
export function decidedPanel(section, access) {
  const [verdict, list] = [el("div"), receiptList()];
  const heading = el(
    "div",
    { class: "row spread" },
    el("h2", {}, "Past decisions"),
    recordButton(),
  );
  fill(section, heading, verdict, list.element);
  let verified = "";

  /** @param {Snapshot} room */
  return async ({ view: { decided, status }, full: { slug, participants } }) => {
    const sealed = decided.map((it) => it.receipt).join() + (status === "concluded" ? status : "");
    if (sealed === verified) return;
    // Where two seats share a subject, receipts give it to the one that joined first.
    const names = participants
      .toReversed()
      .flatMap(({ id, agent_did, display_name }) =>
        [`participant:${id}`, ...(agent_did ? [agent_did] : [])].map(
          (agent) => /** @type {const} */ ([agent, display_name]),
        ),
      );
    try {
      await ask("setNames", new Map(names));
      const report = await ask("checkOwnRoom", slug, access);
      fill(verdict, drawVerdict(report));
      list.update(report.receipts);
      verified = sealed;
    } catch (error) {
      const words = `The record could not be checked. ${sentence(messageOf(error))}`;
      fill(verdict, el("p", { class: "notice failed" }, words));
      // The feed then tries again.
      throw error;
    } finally {
      section.hidden = false;
    }
  };
}

/** @param {Report} report */
function drawVerdict(report) {
  const { verdict, words } = overall(report);
  const where = el("span", { class: "hint" }, "Checked in your browser");
  return el(
    "details",
    { class: "card record-verdict", open: verdict === "failed" },
    el("summary", {}, mark(verdict), el("b", {}, words), where),
    el("div", { class: "stack" }, drawChecks(report), drawTrust(report)),
  );
}
