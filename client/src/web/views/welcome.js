// How to begin, shown while a book is empty.

import { writeNew } from "../actions/writing.js";
import { addressOf } from "../core/address.js";
import { button, copyable } from "../parts/controls.js";
import { box, card, emptyState, paragraph } from "../parts/elements.js";
import { h } from "../vendor/preact.js";

/** @param {Book} book */
export function welcome(book) {
  if (book.facts?.shared)
    return emptyState("Nothing is shared yet", "Open a memory of your own book, and choose Share.");
  /** @type {(title: string, text: string, action: Children) => Children} */
  const way = (title, text, action) => card(title, paragraph("", text), action);
  const byHand = box(
    "buttons",
    button("Write the first memory", writeNew),
    h("a", { class: "button", href: addressOf("ingest") }, "Choose some files"),
  );
  return box(
    "welcome",
    h("h2", { class: "large" }, "Nothing is remembered yet"),
    paragraph("muted", "What your agents store shows up here as they store it, for you to check and correct."),
    way(
      "Connect your agents",
      "This adds Waybook to the MCP clients on this machine. Then tell one to remember something.",
      copyable("waybook setup"),
    ),
    way("Start it yourself", "Write down a fact, or hand it some documents.", byHand),
    way(
      "Search your past chats",
      "This reads the histories that your clients keep here:",
      copyable("waybook chats import"),
    ),
    way("Bring what you have", "From another memory server’s export or database:", copyable("waybook import FILE")),
    way("Join your other devices", "With the invite from one that syncs already:", copyable("waybook sync join -")),
  );
}
