// Writing a memory. Whatever closes the dialog, what was typed is there when it opens again.

import { changedIn, draftName, draftOf, movedOnto, NEW, outcome, save } from "../actions/writing.js";
import { addressOf, addressWith, place, replace } from "../core/address.js";
import { memoryPath, useBook, useLoaded } from "../core/book.js";
import { drafts, useDraft } from "../core/drafts.js";
import { Refusal } from "../core/server.js";
import { button, field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { Difference } from "../parts/difference.js";
import { box, paragraph, whenLoaded } from "../parts/elements.js";
import { toast } from "../parts/toast.js";
import { h } from "../vendor/preact.js";
import { lastOf } from "./versions.js";

/** @typedef {import("../actions/writing.js").Draft} Draft */
/** @typedef {import("../actions/writing.js").Texts} Texts */
/** @typedef {{ memory?: Memory, current?: Memory }} Found The version that is edited, and what is current now. */

const close = () => replace(addressWith({ edit: "" }));

/** @param {{ hash: string }} props */
export function Editor({ hash }) {
  const name = draftName(useBook(), hash);
  const kept = /** @type {Draft | undefined} */ (drafts.use()[name]);
  const key = kept?.key ?? (hash.split(".")[0] === NEW ? NEW : hash);
  const answer = useLoaded((book) => look(book, key), key);
  if (kept || key === NEW || answer.data?.memory)
    return h(Form, { name, found: key === NEW || !answer.isCurrent ? undefined : answer.data });
  return dialog(
    { title: "Edit", close },
    whenLoaded(answer, () => paragraph("", "It is not here. It may have been erased.")),
  );
}

/** @type {(book: Book, key: string) => Promise<Found>} */
async function look(book, key) {
  if (key === NEW) return {};
  try {
    /** @type {[Memory, Versions]} */
    const [memory, { later }] = await Promise.all([
      book.read("GET", memoryPath(key), { include_trashed: true }),
      book.read("GET", `${memoryPath(key)}/versions`),
    ]);
    return { memory, current: lastOf([memory, ...later]).find((it) => it.state !== "trashed") };
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return {};
    throw error;
  }
}

/** @param {{ name: string, found?: Found }} props */
function Form({ name, found }) {
  const book = useBook();
  const [draft, setDraft] = useDraft(name, draftOf(found?.memory));
  const [isNew, hasChanges] = [draft.key === NEW, Object.keys(changedIn(draft)).length > 0];
  /** @type {(label: string, name: keyof Texts, attributes?: Parameters<typeof field>[3]) => Children} */
  const input = (label, name, attributes) =>
    field(
      label,
      draft.typed[name],
      (text) => setDraft({ ...draft, typed: { ...draft.typed, [name]: text } }),
      attributes,
    );

  async function submit() {
    const written = hasChanges ? await save(book, draft) : undefined;
    const key = written?.content_hash ?? draft.key;
    // The outdated version leaves the history of the tab, so Back does not return to it.
    replace(isNew && place.value.view !== "memories" ? addressOf("memories", { key }) : addressWith({ edit: "", key }));
    if (written?.success !== false) setDraft();
    if (written) toast(outcome(written));
  }
  function discard() {
    close();
    setDraft();
    toast("The draft is discarded", async () => setDraft(draft));
  }
  const hint = isNew
    ? "One fact, in words that make sense on their own."
    : "A new text becomes a new version. The old one stays as history.";
  const aside = hasChanges && button("Discard", discard, { class: "quiet aside" });
  return dialog(
    { title: isNew ? "New memory" : "Edit memory", verb: "Save", submit, close, aside },
    input("Text", "content", { rows: 6, required: true, autofocus: true }),
    paragraph("muted small", hint, book.facts?.shared && ` All members of ${book.facts.name} will see it.`),
    found && found.current?.content_hash !== draft.key && meanwhile(draft, found, setDraft),
    box("fields", input("Title", "title"), input("Tags", "tags", { placeholder: "pets, travel" })),
    box(
      "fields",
      input("Type", "memory_type", { placeholder: "note" }),
      input("Project", "project", found?.memory?.places && { readOnly: true, title: "Several projects hold it" }),
    ),
  );
}

/** @type {(draft: Draft, found: Found, setDraft: (draft: Draft) => void) => Children} */
function meanwhile(draft, { current }, setDraft) {
  const goOn = () => setDraft(current ? movedOnto(draft, current) : { ...draftOf(), typed: draft.typed });
  return h(
    "div",
    { class: "notice stack", role: "alert" },
    current ? "It has been rewritten meanwhile:" : "It has been deleted meanwhile.",
    current && h(Difference, { from: draft.before.content, to: current.content }),
    current &&
      changedIn(draft).content !== undefined &&
      "Your text would take the place of all of that, so first add what you want to keep.",
    button(current ? "Apply my changes to that version" : "Keep mine as a new memory", goOn),
  );
}
