// Shows the place that the address names.

import { Book, InBook, ownBook, shelf, useGet, useLoaded } from "../core/book.js";
import { place } from "../core/address.js";
import { TROUBLE } from "../core/failure.js";
import { connection } from "../core/live.js";
import { useScrollMemory } from "../core/scroll.js";
import { Editor } from "../pane/editor.js";
import { Pane } from "../pane/pane.js";
import { shownDialog } from "../parts/dialog.js";
import { box, notice, withCode } from "../parts/elements.js";
import { Toast } from "../parts/toast.js";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { Sidebar } from "./sidebar.js";
import { Unlock } from "./unlock.js";
import { viewOf } from "./views.js";

export function App() {
  const here = place.use();
  const state = connection.use();
  useLoaded(() => ownBook.read("GET", "/api/books").then((reply) => shelf.set(/** @type {Shelf} */ (reply))));
  return [
    h("div", { class: "trouble", role: "alert" }, (state === "lost" || state === "stuck") && withCode(TROUBLE[state])),
    h(Within, { key: here.book, name: here.book }, h(Frame, { here })),
    here.edit && h(Within, { key: `edit ${here.edit}`, name: here.in || here.book }, h(Editor, { hash: here.edit })),
    shownDialog.use(),
    state === "locked" && h(Unlock, null),
    h(Toast, null),
  ];
}

/** @param {{ name: string, children?: Children }} props */
function Within({ name, children }) {
  const book = useMemo(() => new Book(name), [name]);
  // What cannot be shown must not take the menu with it.
  const [error, reset] = useErrorBoundary();
  useLayoutEffect(reset, [place.use()]);
  return error
    ? notice("This cannot be shown. Choose another view, or reload the page.", "urgent")
    : h(InBook.Provider, { value: book }, children);
}

/** @param {{ here: Place }} props */
function Frame({ here }) {
  const view = viewOf(here);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  /** @type {Answer<Overview>} */
  const { data: overview } = useGet("/api/overview");
  useScrollMemory(main);
  const isGraph = view.name === "graph";
  const open = !isGraph && (here.key || here.chat || here.document);
  return box(
    "frame",
    h(Sidebar, { here, overview }),
    h(
      "main",
      { ref: main, tabIndex: -1 },
      h(
        Within,
        { key: view.name, name: (isGraph && here.in) || here.book },
        box("view", h(view.show, { here, overview })),
      ),
    ),
    open && h(Within, { key: `${here.in} ${open}`, name: here.in || here.book }, h(Pane, { here })),
  );
}
