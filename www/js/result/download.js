import { ask } from "../checker/client.js";
import { button, el } from "../ui/dom.js";

// Long enough for the browser to have started saving.
const KEEP_MS = 60_000;

/**
 * @param {string} label
 * @param {string} fileName
 * @param {() => Promise<Blob>} make
 */
export function downloadButton(label, fileName, make) {
  return button(label, async () => {
    const href = URL.createObjectURL(await make());
    el("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
  });
}

export function recordButton() {
  return downloadButton("Record as JSON", "record.json", () => ask("recordFile"));
}

export function minutesButton() {
  return downloadButton("Minutes as HTML", "minutes.html", () => ask("minutesFile"));
}
