// The roster and the discussion.

import { el, fill, setText } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { expandable, inline, number, time } from "../ui/text.js";

/** @import { Message, Participant } from "quorate/operations" */
/** @import { Snapshot } from "./feed.js" */

/** @param {HTMLElement} section */
export function rosterPanel(section) {
  const [count, expected] = [el("span", { class: "hint" }), el("p", { class: "hint" })];
  const list = pagedList({ kind: "members", draw: drawMember, page: 10 });
  fill(section, el("h2", { class: "row spread" }, "Members ", count), list.element, expected);

  /** @param {Snapshot} room */
  return ({ view, full }) => {
    const { waiting_for } = view.roster;
    setText(count, number(full.participants.length));
    setText(expected, waiting_for.length > 0 ? `Invited: ${waiting_for.join(", ")}` : "");
    list.update(full.participants);
    section.hidden = false;
  };
}

/** @param {HTMLElement} section */
export function discussionPanel(section) {
  const note = el("p", { class: "hint" });
  const list = pagedList({ kind: "entries", draw: drawMessage, key: ({ id }) => id, page: 10 });
  list.element.role = "log";
  fill(
    section,
    el("h2", { class: "row spread" }, "Discussion ", el("span", { class: "hint" }, "newest first")),
    list.element,
    note,
  );

  /** @param {Snapshot} room */
  return ({ full: { participants, discussion, more } }) => {
    const names = new Map(participants.map((it) => [it.id, it.display_name]));
    list.update(discussion.map((it) => ({ ...it, who: names.get(it.participant_id) })).reverse());
    const earlier = more.discussion ? `Earlier messages are in the API: ${more.discussion}` : "";
    setText(note, discussion.length > 0 ? earlier : "Nobody has said anything.");
    list.element.hidden = discussion.length === 0;
    section.hidden = false;
  };
}

/** @param {Participant} member */
function drawMember({ display_name, role, pending_role, recovered_at, voted_at }) {
  const state = role === "observer" ? "observer" : voted_at && ["last chose ", time(voted_at)];
  const note = { class: "hint note" };
  return el(
    "li",
    {},
    inline(display_name),
    el("span", { class: "hint" }, state),
    recovered_at && el("p", note, "Seat recovered with its invite, ", time(recovered_at)),
    pending_role && el("p", note, "Becomes an observer once their open decisions seal"),
  );
}

/** @param {Message & {who?: string}} message */
function drawMessage({ who = "A former member", stance, posted_at, body }) {
  const badge = stance && el("span", { class: "badge" }, stance);
  return el(
    "li",
    {},
    el("p", { class: "byline" }, el("b", {}, inline(who)), badge, time(posted_at)),
    el("p", {}, expandable(body, 1000)),
  );
}
