import { useState } from "preact/hooks";
import { useWindowEvent } from "./hooks.ts";

/** Takes a file that is dropped anywhere on the page. Returns whether one is hovering. */
export function useDrop(take: (file: File) => void) {
  const [isHovering, setHovering] = useState(false);
  useWindowEvent("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setHovering(true);
  });
  useWindowEvent("dragleave", () => setHovering(false));
  useWindowEvent("drop", (event) => {
    setHovering(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  });
  return isHovering;
}
