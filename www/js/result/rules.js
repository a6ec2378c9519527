// What a group's own rules add to an explanation: a motion against its line, and STV stage by stage.

import { el } from "../ui/dom.js";
import { counted, inline, number } from "../ui/text.js";
import { optionRow, table } from "./tables.js";
import { optionAt } from "./wording.js";

/** @import { ReceiptContent } from "quorate" */

const OPTIONS_SHOWN = 40;
const STAGES_SHOWN = 40;

/** @param {ReceiptContent} content */
export function motionSentence(content) {
  const needed = content.trace?.needed;
  if (needed === undefined || content.status === "no_quorum") return null;
  const option = optionAt(content, 0);
  const votes = new Map(Object.entries(content.tallies)).get(option) ?? 0;
  return [
    "To carry, ",
    inline(option, 60),
    ` needed ${counted(needed, "vote")}, and got ${number(votes)}. `,
  ];
}

/** @param {ReceiptContent} content */
export function drawStages(content) {
  const { stages: all, quota } = content.trace ?? {};
  if (!all?.length) return null;
  const stages = all.slice(-STAGES_SHOWN);
  const skipped = all.length - stages.length;
  const standing = stages[0].votes.flatMap((held, option) => (held === null ? [] : [option]));
  const lasted = (/** @type {number} */ option) =>
    stages.filter(({ votes }) => votes[option] !== null).length;
  const options = standing.sort((a, b) => lasted(b) - lasted(a)).slice(0, OPTIONS_SHOWN);
  const rows = options.map((option) => {
    const cells = stages.map(({ votes, elected, excluded }) => {
      const [isIn, isOut] = [elected.includes(option), excluded === option];
      const note = (isIn || isOut) && el("small", {}, isIn ? "elected " : "excluded");
      return el("td", { class: isIn ? "beat" : isOut && "lost" }, note, votes[option]);
    });
    return optionRow(content, option, "", cells);
  });
  const lost = stages.map((stage) => el("td", {}, stage.non_transferable));
  const columns = stages.map(({ surplus_of, excluded }, place) => {
    const moved = surplus_of ?? excluded;
    const cause = surplus_of === null ? "Votes of " : "Surplus of ";
    const detail = moved === null ? "First choices" : [cause, inline(optionAt(content, moved), 30)];
    return [`Stage ${skipped + place + 1}`, el("br"), el("small", {}, detail)];
  });
  const isCut = skipped > 0 || standing.length > options.length;
  return table({
    title: "Stages of the count",
    columns,
    rows: [
      ...rows,
      el("tr", { class: "hint" }, el("th", { scope: "row" }, "Not transferable"), lost),
    ],
    note: `An option is elected on reaching the quota of ${quota}, or when no rival is left.${isCut ? " The receipt holds the other stages and options." : ""}`,
  });
}
