// A room's monitor. It only reads: members act through the API.

import { accessFields, statusOf } from "../ui/access.js";
import { byId, disclosure, el, fill, messageOf, setText } from "../ui/dom.js";
import { snippet } from "../ui/snippet.js";
import { clip, expandable, sentence } from "../ui/text.js";
import { decidedPanel } from "./decided.js";
import { follow } from "./feed.js";
import { openPanel } from "./open.js";
import { discussionPanel, rosterPanel } from "./people.js";

/** @import { Stage, Visibility } from "quorate/operations" */
/** @import { Access } from "../ui/access.js" */
/** @import { Snapshot } from "./feed.js" */

/**
 * What the monitor reads of the state that its page embeds.
 * @typedef {object} Embed
 * @property {string} slug
 * @property {Stage} status
 * @property {Exclude<Visibility, "public">} [visibility]
 * @property {boolean} [join_required]
 * @property {{summary: string, flow: string[]}} instructions
 */

/** @type {Record<Stage, string>} */
const STAGES = {
  open: "Waiting for a question",
  proposing: "Collecting options",
  voting: "Choosing",
  resolved: "Decided",
  concluded: "Closed",
};
const PANELS = ["open", "decided", "discussion", "roster"].map(byId);
// A longer description of the room goes below the title instead.
const LONGEST_TITLE = 100;

/** @type {Embed} */
const embed = JSON.parse(
  document.querySelector('script[type="application/grp+json"]')?.textContent ?? "",
);
const [gate, problem, connection] = ["gate", "problem", "connection"].map(byId);
const access = accessFields(byId("access"));

showStage(embed.status);
showJoining();
gate.addEventListener("submit", (event) => {
  event.preventDefault();
  watch(access.read());
});
if (embed.join_required) showGate();
else watch({});

/** @param {Access} credential */
async function watch(credential) {
  const [open, decided, discussion, roster] = PANELS;
  const panels = [openPanel(open), discussionPanel(discussion), rosterPanel(roster)];
  const showDecided = decidedPanel(decided, credential);
  gate.hidden = true;
  access.secret.value = "";
  fill(problem);
  showConnection("Connecting…");
  try {
    await follow(embed.slug, credential, {
      async show(room) {
        showHeading(room);
        for (const show of panels) show(room);
        await showDecided(room);
      },
      connected: (isLive) => showConnection(isLive ? "Live" : "Reconnecting…"),
    });
  } catch (error) {
    for (const panel of [...PANELS, byId("about")]) fill(panel).hidden = true;
    if (statusOf(error) !== 404) {
      fill(problem, sentence(messageOf(error)));
      showGate();
      access.secret.focus();
    } else {
      fill(problem, "This room has been deleted.");
      setText(byId("stage"), "Deleted");
      byId("joining").hidden = true;
    }
  }
  showConnection("");
}

/** @param {Snapshot} room */
function showHeading({ full: { about, question, status } }) {
  const isTitle = about && about.length <= LONGEST_TITLE;
  showTitle(isTitle ? about : "Decision room", question);
  if (about && !isTitle && !byId("about").hasChildNodes()) fill(byId("about"), expandable(about));
  byId("about").hidden = false;
  showStage(status);
}

/**
 * @param {string} title
 * @param {string} [question]
 */
function showTitle(title, question) {
  setText(byId("title"), title);
  document.title = `${clip(question || title, 80)} · Quorate`;
}

/** @param {Stage} stage */
function showStage(stage) {
  setText(byId("stage"), STAGES[stage]);
  byId("joining").hidden = stage === "concluded";
}

/** @param {string} words */
function showConnection(words) {
  setText(connection, words);
  connection.classList.toggle("live", words === "Live");
}

function showGate() {
  showTitle(embed.visibility === "private" ? "A private room" : "An unlisted room");
  gate.hidden = false;
}

function showJoining() {
  const link = `${location.origin}/r/${embed.slug}`;
  const { summary, flow } = embed.instructions;
  const invite = embed.visibility === "private" ? " --invite YOUR_INVITE" : "";
  const steps = flow.map((step) => el("li", {}, step));
  fill(
    byId("joining"),
    el("h2", {}, "How to join"),
    el("p", { class: "hint" }, summary),
    snippet("Give an agent this link", link),
    snippet("Or use the command line", `grp join ${link}${invite}`),
    disclosure("Or call the API", () => el("ol", { class: "flow" }, steps)),
  );
}
