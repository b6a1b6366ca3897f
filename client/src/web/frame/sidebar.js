// The choice of book and view, and the way back to unsaved drafts.

import { addressOfDraft, writeNew } from "../actions/writing.js";
import { addressOf, go } from "../core/address.js";
import { shelf, useBook } from "../core/book.js";
import { drafts } from "../core/drafts.js";
import { button, menu } from "../parts/controls.js";
import { box, span } from "../parts/elements.js";
import { useLayoutEffect } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { SYNC_STATES } from "../views/sync.js";
import { showShortcuts } from "./keyboard.js";
import { MENU, viewOf } from "./views.js";

/** @param {ViewProps} props */
export function Sidebar({ here, overview }) {
  const book = useBook();
  const current = viewOf(here).label;
  const marks = overview ? marksOf(overview) : {};
  // On a phone, the menu is one row that scrolls.
  useLayoutEffect(
    () => document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" }),
    [current],
  );
  const entry = (/** @type {import("./views.js").View} */ { name, label }) =>
    h(
      "a",
      { key: name, href: addressOf(name), "aria-current": label === current ? "page" : undefined },
      label,
      marks[name],
    );
  /** @type {[string, string][]} */
  const books = shelf.value.books.map((it) => [it.current ? "" : it.name, it.shared ? it.name : "Your book"]);
  const switchTo = (/** @type {string} */ book) =>
    go(addressOf(here.view === "graph" ? "memories" : here.view, { book }));
  return h(
    "header",
    { class: "sidebar" },
    h("button", { class: "skip", onClick: () => document.querySelector("main")?.focus() }, "Skip the menu"),
    h(
      "a",
      { class: "brand", href: addressOf("memories") },
      h("img", { src: "/web/icon.svg", alt: "" }),
      span("", "Waybook"),
    ),
    (books.length > 1 || here.book) && menu("Book", here.book, books, switchTo, { class: here.book && "set" }),
    book.mayWrite ? button("New memory", writeNew, { name: "new", class: "primary" }) : span("badge", "Read only"),
    h(
      "nav",
      { "aria-label": "Views" },
      MENU.map((group) => box("group", group.map(entry))),
    ),
    !here.edit && h(Drafts, null),
    button("Keyboard shortcuts", showShortcuts, { class: "quiet help" }),
  );
}

/** @type {(overview: Overview) => Record<string, Children>} */
function marksOf({ counts, chats, conflicts, sync }) {
  /** @type {(number: number, className?: string) => Children} */
  const tally = (number, className = "") => number > 0 && span(`tally ${className}`, number.toLocaleString());
  const state = SYNC_STATES[sync.state];
  return {
    memories: tally(counts.memories - counts.superseded),
    review: [tally(conflicts, "urgent"), span("unseen", conflicts > 0 ? " conflicts" : ", no conflicts")],
    chats: tally(chats),
    trash: tally(counts.trashed),
    sync: h("span", { class: `dot ${sync.state}`, role: "img", "aria-label": state, title: state }),
  };
}

function Drafts() {
  const links = Object.entries(drafts.use()).map(([name, value]) => {
    const [href, draft] = [
      addressOfDraft(name),
      /** @type {import("../actions/writing.js").Draft | undefined} */ (value),
    ];
    return href && draft && h("a", { key: name, class: "draft", href }, `Draft: ${draft.typed.content.slice(0, 80)}`);
  });
  return links.some(Boolean) && box("drafts", links);
}
