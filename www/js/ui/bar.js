import { el } from "./dom.js";

/**
 * A bar between two shares of its track, which only repeats what the text beside it says.
 * @param {{from?: number, to: number, marker?: number}} shares
 */
export function bar({ from = 0, to, marker }) {
  const track = el("span", { class: marker === undefined ? "bar" : "bar marked" });
  const shares = { start: Math.min(from, to), end: Math.max(from, to), marker: marker ?? 0 };
  for (const [name, share] of Object.entries(shares)) {
    track.style.setProperty(`--${name}`, `${100 * Math.min(1, share)}%`);
  }
  return track;
}
