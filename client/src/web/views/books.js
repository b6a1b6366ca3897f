// The books that agents search together, and joining a team's.

import { addressOf } from "../core/address.js";
import { ownBook, shelf } from "../core/book.js";
import { sentence } from "../core/failure.js";
import { listed, memories } from "../core/format.js";
import { button, copyable, field } from "../parts/controls.js";
import { box, card, heading, link, notice, paragraph, span } from "../parts/elements.js";
import { useProgress } from "../parts/progress.js";
import { toast } from "../parts/toast.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { SYNC_STATES } from "./sync.js";

export function Books() {
  const { books, scope } = shelf.use();
  return box(
    "stack",
    heading("Books", "Agents search yours and your teams’ as one. Nothing is shared unless you share it."),
    h("ul", { class: "table" }, books.map(entry)),
    scope === "admin" && h(Join, null),
    card(
      "Start one for your team",
      paragraph("", "Then set up its sync, and invite each member from there."),
      copyable("waybook books create team --shared"),
    ),
  );
}

/** @param {BookFacts} facts */
function entry({ name, shared, current, read_only, memories: held, sync, error }) {
  const book = current ? "" : name;
  const about = error
    ? notice(`${sentence(error)} Run \`waybook doctor\`.`, "urgent")
    : paragraph("muted small", listed([shared ? "Shared" : "Private", read_only && "read only", memories(held)]));
  const state = h("a", { class: "state", href: addressOf("sync", { book }) }, span(`dot ${sync}`), SYNC_STATES[sync]);
  return h(
    "li",
    { key: name, class: "line" },
    box("", link(addressOf("memories", { book }), shared ? name : "Your book"), about),
    state,
  );
}

/** An invite is a secret, so it is not kept as a draft. */
function Join() {
  const [invite, setInvite] = useState("");
  const [bar, watch] = useProgress();
  async function join() {
    /** @type {{ book: string }} */
    const { book } = await watch((sending) => ownBook.change("POST", "/api/books/join", { invite }, sending));
    setInvite("");
    toast(`You have joined ${book}. Searches now cover it too`);
  }
  return card(
    "Join a team",
    paragraph("", "Its memories will reach your agents, so join only one that you trust."),
    field("Its invite", invite, setInvite, { type: "password" }),
    bar ?? button("Join", join, { disabled: !invite.trim() }),
  );
}
