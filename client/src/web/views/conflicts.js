// Texts that were rewritten in several ways, side by side.

import { remove } from "../actions.js";
import { call, oneAtATime, withQuery } from "../api.js";
import { box, button, emptyState, h, heading, render, span } from "../dom.js";
import { count, moment } from "../format.js";
import { addressOf } from "../navigation.js";

const MOST_SHOWN = 50;
const results = box("stack");

/** @type {View} */
export const conflictsView = {
  element: h(
    "section",
    {},
    heading("Conflicts", "When one memory is rewritten in two ways, both are kept until you choose."),
    results,
  ),
  refresh: oneAtATime(async () => {
    /** @type {{ conflicts: Conflict[] }} */
    const { conflicts } = await call("GET", withQuery("/api/conflicts", { max_chars: 2000 }));
    const more = conflicts.length - MOST_SHOWN;
    render(results, conflicts, () => [
      conflicts.length === 0 && emptyState("No conflicts", "Every memory has one current version."),
      conflicts.slice(0, MOST_SHOWN).map(card),
      more > 0 && h("p", { className: "muted" }, `${count(more, "more follows", "more follow")} these.`),
    ]);
  }),
};

/** @param {Conflict} conflict */
function card({ original, rivals }) {
  const originalWords = new Set(original.content.split(/\s+/));
  const choice = (/** @type {Memory} */ rival) => {
    const others = rivals.filter((other) => other !== rival).map((other) => other.content_hash);
    const pieces = rival.content.split(/(\s+)/);
    const isNew = (/** @type {string} */ piece) => piece.trim() !== "" && !originalWords.has(piece);
    return box(
      "rival",
      h("a", { className: "small", href: addressOf("conflicts", rival.content_hash) }, moment(rival.created_at_iso)),
      h("p", { className: "content", dir: "auto" }, pieces.map((piece) => (isNew(piece) ? h("mark", {}, piece) : piece))),
      button("Keep this one", () => remove(...others)),
    );
  };
  return h(
    "article",
    { className: "card" },
    span("muted small", "It used to say"),
    h("p", { className: "text", dir: "auto" }, original.content),
    box("rivals", rivals.map(choice)),
  );
}
