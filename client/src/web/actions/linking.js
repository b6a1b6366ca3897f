// Making and ending links.

import { InBook, useLoaded } from "../core/book.js";
import { useDraft } from "../core/drafts.js";
import { field } from "../parts/controls.js";
import { closeDialog, dialog, shownDialog } from "../parts/dialog.js";
import { paragraph, span, whenLoaded } from "../parts/elements.js";
import { toast } from "../parts/toast.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const CHOICES = 5;

/** @type {(book: Book, link: Link) => Promise<unknown>} */
const end = (book, link) => book.change("DELETE", `/api/links/${encodeURIComponent(link.id)}`);

/** @type {(book: Book, link: Link) => Promise<void>} */
export async function endLink(book, link) {
  const { from, to, type, strength, context } = link;
  await end(book, link);
  toast("The link has ended, and stays in the graph’s past", () =>
    book.change("POST", "/api/links", { from, to, type, strength, context }),
  );
}

/** @type {(book: Book, from: string, known: Link[]) => void} */
export function askForLink(book, from, known) {
  shownDialog.set(h(InBook.Provider, { value: book }, h(NewLink, { book, from, known })));
}

/** @param {{ book: Book, from: string, known: Link[] }} props */
function NewLink({ book, from, known }) {
  const [typed, setTyped] = useDraft(`link/${from}`, { query: "", type: "" });
  const [chosen, choose] = useState("");
  const search = {
    query: typed.query.trim(),
    n_results: 2 * CHOICES,
    max_chars: 160,
    counts_as_use: false,
    store: "all",
  };
  /** @type {Answer<{ results: Hit[] }>} */
  const found = useLoaded(
    async () =>
      search.query ? book.read("POST", "/api/search", { ...search, book: book.facts?.name }) : { results: [] },
    search,
  );
  const others = (found.data?.results ?? [])
    .filter((hit) => !hit.chat && hit.memory.content_hash !== from)
    .slice(0, CHOICES);

  async function submit() {
    if (!others.some((hit) => hit.memory.content_hash === chosen))
      throw new Error("find the other memory, and choose it");
    /** @type {Link} */
    const link = await book.change("POST", "/api/links", { from, to: chosen, type: typed.type.trim() });
    setTyped();
    closeDialog();
    if (known.some(({ id }) => id === link.id)) toast("They were linked already");
    else toast(`Linked${book.mention}`, () => end(book, link));
  }
  const choice = (/** @type {Hit} */ { memory: { content_hash: key, content } }) =>
    h(
      "label",
      { key, class: "choice" },
      h("input", { type: "radio", name: "to", checked: key === chosen, onChange: () => choose(key) }),
      span("text", content),
    );
  return dialog(
    { title: "Link to another memory", verb: "Link", submit },
    field("Find it", typed.query, (query) => setTyped({ ...typed, query })),
    search.query &&
      whenLoaded(found, () => (others.length > 0 ? others.map(choice) : paragraph("muted", "No other memory fits."))),
    field("How they are related", typed.type, (type) => setTyped({ ...typed, type }), {
      placeholder: "related, fixes, causes, supports…",
    }),
  );
}
