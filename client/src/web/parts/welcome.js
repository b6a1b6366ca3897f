// How to begin, shown while the replica is empty.

import { edit } from "../actions.js";
import { box, button, copyable, h } from "../dom.js";
import { addressOf } from "../navigation.js";

export function welcome() {
  /** @type {(title: string, text: string, action: HTMLElement) => HTMLElement} */
  const way = (title, text, action) => h("section", { className: "card" }, h("h2", {}, title), h("p", {}, text), action);
  return box(
    "welcome",
    h("h1", {}, "Nothing is remembered yet"),
    h("p", { className: "muted" }, "What your agents store shows up here as they store it, for you to check and correct."),
    way(
      "Connect your agents",
      "This adds Waybook to the MCP clients on this machine. Then tell one to remember something.",
      copyable("waybook setup"),
    ),
    way(
      "Start it yourself",
      "Write down a fact, or hand it some documents.",
      box(
        "buttons",
        button("Write the first memory", () => edit()),
        h("a", { className: "button", href: addressOf("ingest") }, "Choose some files"),
      ),
    ),
    way("Search your past chats", "This reads the histories that your clients keep here:", copyable("waybook chats import")),
    way("Bring what you have", "From another memory server's export or database:", copyable("waybook import FILE")),
    way("Join your other devices", "With the invite from one that syncs already:", copyable("waybook sync join -")),
  );
}
