import { button, el } from "./dom.js";
import { number } from "./text.js";

/**
 * A list that draws a page at a time. An update keeps the rows whose key it has seen, and with
 * them the reader's focus, selection and open disclosures.
 * @template Item
 * @param {object} options
 * @param {string} options.kind The list's class.
 * @param {(item: Item) => HTMLElement} options.draw
 * @param {(item: Item) => string} [options.key]
 * @param {number} [options.page]
 * @param {Item[]} [initial]
 */
export function pagedList({ kind, draw, key = JSON.stringify, page = 20 }, initial = []) {
  let [items, limit] = [initial, page];
  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();
  const list = el("ol", { class: kind });
  const more = button("", () => {
    const firstNew = limit;
    limit += page;
    update(items);
    const row = /** @type {HTMLElement} */ (list.children[firstNew]);
    row.tabIndex = -1;
    row.focus();
  });

  /** @param {Item[]} latest */
  function update(latest) {
    items = latest;
    const earlier = rows;
    rows = new Map();
    for (const item of items.slice(0, limit)) {
      let name = key(item);
      // A forged record can repeat an item, and the reader should see that.
      while (rows.has(name)) name += "+";
      rows.set(name, earlier.get(name) ?? draw(item));
    }
    for (const [name, row] of earlier) if (!rows.has(name)) row.remove();
    [...rows.values()].forEach((row, place) => {
      if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
    });
    more.hidden = items.length <= limit;
    more.textContent = `Show more (${number(items.length - limit)} left)`;
  }

  update(initial);
  return { element: el("div", { class: "paged" }, list, more), update };
}
