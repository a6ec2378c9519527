import { button, el } from "./dom.js";

const CONFIRMATION_MS = 2000;

/**
 * Text to paste elsewhere, with a button that copies it.
 * @param {string} label
 * @param {string} text
 */
export function snippet(label, text) {
  const code = el("code", {}, text);
  const status = el("span", { role: "status" });
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = "Copied";
      setTimeout(() => status.replaceChildren(), CONFIRMATION_MS);
    } catch {
      status.textContent = "The browser refused; select the text to copy it";
    }
  });
  copy.ariaLabel = `Copy: ${label}`;
  const caption = el("figcaption", {}, el("span", {}, label), status, copy);
  return el("figure", { class: "snippet" }, caption, el("pre", {}, code));
}
