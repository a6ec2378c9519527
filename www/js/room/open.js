// The decisions that are open.

import { ballotText } from "../result/ballots.js";
import { describeMechanism } from "../result/mechanisms.js";
import { bar } from "../ui/bar.js";
import { el, fill, setText } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { counted, expandable, inline, number } from "../ui/text.js";

/** @import { CastVote } from "quorate" */
/** @import { DecisionSummary } from "quorate/operations" */
/** @import { Progress, Snapshot } from "./feed.js" */

const SECRECY = {
  live: "",
  after_decided: "Choices stay hidden until the decision seals.",
  never: "Choices on this decision are never shown.",
  anonymous: "Ballots are published without their voters when the decision seals.",
};

/** @param {HTMLElement} section */
export function openPanel(section) {
  /** @type {Map<number, ReturnType<typeof decisionCard>>} */
  const cards = new Map();
  const waiting = el("p", { class: "card hint" }, "No question has been asked yet.");
  fill(section, waiting);

  /** @param {Snapshot} room */
  return (room) => {
    for (const [seq, card] of cards) {
      if (room.open.some(({ agenda }) => agenda.seq === seq)) continue;
      card.element.remove();
      cards.delete(seq);
    }
    for (const { agenda, progress } of room.open) {
      const card = cards.get(agenda.seq) ?? decisionCard(agenda, room.full.config.mechanism);
      if (!cards.has(agenda.seq)) section.append(card.element);
      cards.set(agenda.seq, card);
      card.update(agenda, progress, room);
    }
    waiting.hidden = room.full.status !== "open";
    section.hidden = waiting.hidden && cards.size === 0;
  };
}

/**
 * @param {DecisionSummary} decision
 * @param {string} ofRoom The mechanism of a decision that has no rules.
 */
function decisionCard({ seq, question, context, agreement, rules, mechanism: own }, ofRoom) {
  const mechanism = own ?? ofRoom;
  const { name, rule } = describeMechanism(mechanism, agreement);
  const clock = countdown();
  const [meter, turnout] = [el("div"), el("p", { role: "status" })];
  const note = el("p", { class: "hint" });
  const options = pagedList({
    kind: "options",
    key: (/** @type {string} */ option) => option,
    draw: (option) => el("li", {}, el("span", {}, expandable(option))),
  });
  const responses = pagedList({ kind: "entries", draw: drawResponse, page: 5 });
  const heading = el(
    "div",
    {},
    el("p", { class: "hint" }, `Decision ${seq} · ${name}`),
    el("h2", {}, inline(question, 1000)),
  );
  const element = el(
    "article",
    { class: "card stack" },
    el("div", { class: "question" }, heading, clock.element),
    context && el("p", {}, expandable(context, 600)),
    options.element,
    el("p", { class: "hint" }, rules ?? rule),
    el("div", { class: "part turnout" }, meter, turnout, note, responses.element),
  );

  /**
   * @param {DecisionSummary} agenda
   * @param {Progress} progress
   * @param {Snapshot} room
   */
  function update(agenda, progress, room) {
    const { choices_cast: cast, eligible_voters: eligible, settling } = progress;
    const { quorum, choice_visibility } = agenda;
    const [label, seconds] = nextDeadline(agenda, progress);
    clock.set(label, room.readAt + 1000 * seconds);
    options.update(agenda.options);
    fill(
      meter,
      !!eligible && bar({ to: cast / eligible, marker: quorum ? quorum / eligible : undefined }),
    );
    const responded = eligible
      ? `${number(cast)} of ${counted(eligible, "eligible voter")} responded.`
      : `${counted(cast, "response")} so far.`;
    const words =
      agenda.status === "proposing"
        ? `Members are proposing options: ${number(agenda.options.length)} so far.`
        : responded + (quorum ? ` The quorum is ${number(quorum)}.` : "");
    setText(turnout, words);
    // The host details the responses to the oldest open decision only, and just the first few.
    const shown = progress === room.view.decision ? responsesOf(room, mechanism) : [];
    const isCut = choice_visibility === "live" && shown.length > 0 && shown.length < cast;
    fill(
      note,
      settling && "The outcome is settled unless a choice changes. ",
      settling?.presumptive && ["Leading: ", inline(settling.presumptive), ". "],
      SECRECY[choice_visibility],
      isCut && `These are the first ${shown.length} responses; the receipt will list them all.`,
    );
    responses.update(shown);
  }
  return { element, update };
}

/**
 * @param {DecisionSummary} agenda
 * @param {Progress} progress
 * @returns {[label: string, seconds: number]}
 */
function nextDeadline({ status, voting_opens_at, voting_ends_at }, { seconds_left, settling }) {
  if (settling) return ["Seals in", settling.seals_in_seconds];
  if (status !== "proposing" || !voting_opens_at) return ["Closes in", seconds_left];
  const votingSeconds = (Date.parse(voting_ends_at) - Date.parse(voting_opens_at)) / 1000;
  return ["Choosing starts in", seconds_left - votingSeconds];
}

/**
 * @param {Snapshot} room
 * @param {string} mechanism
 */
function responsesOf({ view, full }, mechanism) {
  /** @param {string} who */
  const rationaleOf = (who) => {
    const member = full.participants.find((it) => it.display_name === who);
    return full.votes?.find((it) => it.participant_id === member?.id)?.rationale;
  };
  const ballots = (view.choices ?? []).map(({ who, choice }) => ({
    who,
    what: ballotText(/** @type {CastVote["choice"]} */ (choice), mechanism),
    why: rationaleOf(who),
  }));
  const abstentions = view.abstentions ?? [];
  return [
    ...ballots,
    ...abstentions.map((it) => ({ who: it.who, what: "Abstained", why: it.reason })),
  ];
}

/** @param {{who: string, what: string, why?: string | null}} response */
function drawResponse({ who, what, why }) {
  return el(
    "li",
    {},
    el("p", { class: "byline" }, el("b", {}, inline(who)), expandable(what)),
    why && el("p", { class: "hint" }, expandable(why)),
  );
}

function countdown() {
  const [caption, digits] = [el("span", { class: "hint" }), el("b")];
  const element = el("p", { class: "countdown", role: "timer" }, caption, digits);
  let deadline = 0;
  const tick = () => setText(digits, duration((deadline - Date.now()) / 1000));
  const ticking = setInterval(() => (element.isConnected ? tick() : clearInterval(ticking)), 250);
  return {
    element,
    /**
     * @param {string} label
     * @param {number} at
     */
    set(label, at) {
      setText(caption, label);
      deadline = at;
      tick();
    },
  };
}

/** @param {number} remaining Seconds. */
function duration(remaining) {
  const seconds = Math.max(0, Math.ceil(remaining));
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(
    Math.floor,
  );
  if (days > 0) return `${days} d ${hours} h`;
  if (hours > 0) return `${hours} h ${minutes} min`;
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
