// One conflict or doubt, with the ways to settle it.

import { restore, trash } from "../actions/filing.js";
import { addressOpening } from "../core/address.js";
import { useBook } from "../core/book.js";
import { moment, origin } from "../core/format.js";
import { button } from "../parts/controls.js";
import { areAlike, Difference } from "../parts/difference.js";
import { box, link, paragraph, span } from "../parts/elements.js";
import { badges, metadataText, projectName } from "../parts/rows.js";
import { toast } from "../parts/toast.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const TITLES = {
  conflict: "Rewritten in different ways",
  outdated: "A later memory may have replaced this",
  duplicate: "These say nearly the same",
  credential: "This looks like a credential",
};

/** @typedef {{ words: string, undo: () => Promise<unknown> }} Outcome */

/** @param {{ doubt: Doubt, isOpen: boolean }} props */
export function Question({ doubt, isOpen }) {
  const { kind, memories, original, credential } = doubt;
  const book = useBook();
  const [outcome, setOutcome] = useState(/** @type {Outcome | "undone" | undefined} */ (undefined));
  const keys = memories.map((it) => it.content_hash);
  const settled = typeof outcome === "object" ? outcome : undefined;
  const isAsked = book.mayWrite && !settled && (isOpen || outcome === "undone");

  /** @type {(words: string, act: () => Promise<unknown>, takeBack: () => Promise<unknown>) => () => Promise<void>} */
  const settling = (words, act, takeBack) => async () => {
    await act();
    const undo = () => takeBack().then(() => setOutcome("undone"));
    setOutcome({ words, undo });
    toast(words, undo);
  };
  /** @type {(label: string, words: string, keep?: string) => Children} */
  function ruling(label, words, keep) {
    const send = (/** @type {boolean} */ undo) => () =>
      book.change("POST", "/api/review", { content_hashes: keys, keep, undo });
    return button(label, settling(words, send(false), send(true)));
  }
  const kept =
    kind === "conflict"
      ? "Kept one, and moved the rest to the trash"
      : "Kept one. The other is now its earlier version";
  const remove = settling(
    "Moved to the trash, where it can be erased",
    () => trash(book, keys, undefined, false),
    () => restore(book, keys),
  );
  const choices = {
    conflict: span("muted small", "The others go to the trash."),
    outdated: ruling("Both still hold", "Both stay"),
    duplicate: ruling("Keep both", "Both stay"),
    credential: [button("Delete it", remove), ruling("It is harmless", "It stays")],
  };
  const status = settled
    ? [span("done", settled.words), button("Undo", () => settled.undo().then(() => toast("Undone")))]
    : !isOpen && span("muted", "This is no longer open.");
  return h(
    "article",
    { class: "card", tabIndex: -1, "aria-label": TITLES[kind] },
    h("h2", null, kind === "credential" ? `This seems to hold ${credential}` : TITLES[kind]),
    original && box("", span("muted small", "It used to say"), paragraph("text", original.content)),
    box(
      "rivals",
      memories.map((memory) =>
        h(
          Side,
          { doubt, memory },
          isAsked && memories.length > 1 && ruling("Keep this one", kept, memory.content_hash),
        ),
      ),
    ),
    box("verdict", isAsked ? choices[kind] : status),
  );
}

/** @param {{ doubt: Doubt, memory: Memory, children?: Children }} props */
function Side({ doubt: { original, memories }, memory, children }) {
  const [to, other] = [memory.content, memories.find((it) => it !== memory) ?? memory];
  const grewFrom = useMemo(() => (original && areAlike(original.content, to) ? original : undefined), [to]);
  const isComparable = useMemo(() => original !== undefined || areAlike(other.content, to), [to]);
  return box(
    "rival",
    box(
      "meta",
      link(addressOpening({ key: memory.content_hash }), moment(memory.created_at_iso)),
      span("", origin(memory.origin)),
    ),
    h(
      Difference,
      grewFrom ? { from: grewFrom.content, to } : { from: isComparable ? other.content : to, to, hides: "del" },
    ),
    box(
      "meta",
      projectName(metadataText(memory, "project")),
      memory.tags.map((tag) => span("tag", tag)),
      badges(memory),
    ),
    memories.length > 1 && box("verdict", children),
  );
}
