// The page that policies and packages share: search, a table in pages, and an editor.

import { api } from "./api.js";
import { badge, button, card, empty, fill, h, heading, input, notice, results, row, stack, table } from "./dom.js";
import { openEditor } from "./editor.js";

export const statusBadge = (item) => (item.active ? badge("Active", "good") : badge("Paused"));

/** kind describes policies or packages; editor.js says what else it holds. */
export function listPage(signal, title, kind) {
  const list = results(signal);
  const said = stack();
  const search = input("q", "", { type: "search", placeholder: kind.searchHint, "aria-label": kind.searchHint, oninput: () => turnTo([]) });
  // The cursors of the pages up to this one.
  let trail = [];

  const edit = (item) => openEditor(signal, kind, item, async (message) => {
    fill(said, notice("good", message, " ", h("a", { href: "#/overview" }, "Watch its sweep")));
    await turnTo(trail);
    search.focus();
  });
  const editButton = (item) => h("button", { class: "quiet", "aria-label": `Edit ${kind.name(item)}`, onclick: () => edit(item) }, "Edit");
  const pageButton = (text, cursors) => button(text, () => turnTo(cursors).then(() => search.focus()));

  function turnTo(cursors) {
    trail = cursors;
    return list.show(async (signal) => {
      const page = await api("GET", kind.plural, { query: { q: search.value, after: trail.at(-1), limit: 50 }, signal });
      const items = page[kind.plural];
      const none = search.value || trail.length ? empty("Nothing matches", "Search finds any part of a name.") : empty(`No ${kind.plural} yet`, kind.advice);
      const columns = kind.columns.map(([name, cell]) => [name, (item) => cell(item, page)]);
      return [
        items.length ? table([...columns, ["", editButton, "end"]], items) : none,
        (trail.length > 0 || page.next) && row(trail.length > 0 && pageButton("Previous", trail.slice(0, -1)), page.next && pageButton("Next", [...trail, page.next])),
      ];
    });
  }

  turnTo([]);
  return [heading(title, button(`New ${kind.noun}`, () => edit(), "primary")), said, card(null, null, search, list)];
}
