import { type ComponentChild, render } from "preact";

/** Draws a page inside its HTML file's `#app`. */
export function mount(page: ComponentChild) {
  const root = document.getElementById("app") as HTMLElement;
  root.replaceChildren();
  render(page, root);
}
