// The verifier's page.

import { linkIn } from "../../wasm-pkg/src/link.js";
import { ask, ready } from "./checker/client.js";
import { drawChecks, drawTrust, mark, overall } from "./result/checks.js";
import { minutesButton, recordButton } from "./result/download.js";
import { drawLogCheck } from "./result/log.js";
import { receiptList } from "./result/receipts.js";
import { accessFields, needsAccess } from "./ui/access.js";
import { byId, el, fill, messageOf } from "./ui/dom.js";
import { counted, inline, sentence } from "./ui/text.js";

/** @import { Report } from "./checker/thread.js" */

// Laying out more than this in a text box would freeze the page.
const LONGEST_PASTE_SHOWN = 20_000;

const source = /** @type {HTMLTextAreaElement} */ (byId("source"));
const PROMPT = source.placeholder;
const keys = /** @type {HTMLTextAreaElement} */ (byId("keys"));
const chooser = /** @type {HTMLInputElement} */ (byId("file"));
const [report, problem, progress] = ["report", "problem", "progress"].map(byId);
const access = accessFields(byId("access"));

/** A file or a long paste, which stands in for the text box's content. @type {Blob | undefined} */
let held;
/** Checks run one at a time, so that the checker holds the record that the page shows. */
let queue = Promise.resolve();
/** Counts changes to the form, so that a check of what it held earlier is not shown. */
let edits = 0;

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  verify();
});
source.addEventListener("input", () => hold(undefined));
keys.addEventListener("input", clearReport);
source.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text") ?? "";
  if (text.length <= LONGEST_PASTE_SHOWN) return;
  event.preventDefault();
  take(new File([text], `Pasted text, ${counted(text.length, "character")}`));
});
chooser.addEventListener("change", () => {
  if (chooser.files?.length) take(chooser.files[0]);
  chooser.value = "";
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  take(event.dataTransfer.files[0]);
});

ready
  .then(() => byId("verify").removeAttribute("disabled"), showProblem)
  .finally(() => fill(progress));

/** @param {File} file */
function take(file) {
  source.value = "";
  hold(file);
  verify();
}

/** @param {File | undefined} file */
function hold(file) {
  held = file;
  clearReport();
  source.placeholder = file ? `${file.name}\nType here to check something else.` : PROMPT;
  // A credential that was entered for one room must not be sent to the next.
  access.secret.value = "";
  byId("access").hidden = true;
}

function clearReport() {
  edits++;
  fill(report).hidden = true;
  fill(problem);
}

function verify() {
  queue = queue.then(async () => {
    clearReport();
    fill(progress, "Verifying…");
    const editsBefore = edits;
    await check()
      .then((checked) => edits === editsBefore && showReport(checked))
      .catch((error) => edits === editsBefore && showProblem(error));
    fill(progress);
  });
}

async function check() {
  const [text, suppliedKeys] = [source.value.trim(), keys.value.trim()];
  if (!held && !text) throw new Error("paste a room’s URL or a receipt, or choose a file");
  return linkIn(text)
    ? ask("checkRoom", text, access.read(), suppliedKeys)
    : ask("checkSaved", held ?? text, suppliedKeys);
}

/** @param {Report} checked */
function showReport(checked) {
  const room = checked.receipts.find((it) => it.content)?.content?.room;
  const list = receiptList();
  list.update(checked.receipts);
  const headline = el("div", { class: "verdict" });
  const drawHeadline = (logHasFailed = false) => {
    const { verdict, words } = overall(checked, logHasFailed);
    const hint = room && el("p", { class: "hint" }, inline(room, 200));
    const files = [recordButton(), checked.ok && checked.isWholeRecord && minutesButton()];
    fill(headline, mark(verdict), el("div", {}, el("h2", {}, words), hint), files);
  };
  drawHeadline();
  const summary = el(
    "div",
    { class: "card stack" },
    headline,
    drawChecks(checked),
    drawTrust(checked),
    drawLogCheck(checked, drawHeadline),
  );
  fill(report, summary, list.element).hidden = false;
  report.focus({ preventScroll: true });
  report.scrollIntoView();
}

/** @param {unknown} error */
function showProblem(error) {
  fill(problem, sentence(messageOf(error)));
  if (!needsAccess(error)) return;
  if (!access.secret.value) fill(problem, "This room needs a member’s token or its password.");
  byId("access").hidden = false;
  access.secret.focus();
}
