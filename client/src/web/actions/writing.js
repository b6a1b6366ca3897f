// Turns what was typed of a memory into a request, and keeps it until then.

import { addressOpening, go } from "../core/address.js";
import { memoryPath } from "../core/book.js";
import { drafts, setDraft } from "../core/drafts.js";
import { count } from "../core/format.js";
import { metadataText } from "../parts/rows.js";
import { settingMetadata, tagsIn } from "./filing.js";

/** What stands in place of a key, for a memory that is yet to be written. */
export const NEW = "new";
const TAB_ITEM = "waybook-tab";

/** @typedef {Record<"content" | "title" | "tags" | "memory_type" | "project", string>} Texts */
/** @typedef {{ key: string, before: Texts, typed: Texts }} Draft */

/** Each tab has a draft of its own, and comes back to that. */
export function writeNew() {
  const tab = sessionStorage.getItem(TAB_ITEM) ?? Math.random().toString(36).slice(2, 8);
  sessionStorage.setItem(TAB_ITEM, tab);
  go(addressOpening({ edit: `${NEW}.${tab}` }));
}

/** @type {(book: Book, key: string) => string} */
export const draftName = (book, key) => `memory/${book.name}/${key}`;

/** @param {string} name Of any draft. Returns the address that goes on with it, if it is of a memory. */
export function addressOfDraft(name) {
  const [, book, edit] = /^memory\/([^/]*)\/([^]+)$/.exec(name) ?? [];
  return edit && addressOpening({ edit, book });
}

/** @param {Book} book A draft holds the text that it began with. */
export async function dropDraftsOfErased(book) {
  for (const [name, value] of Object.entries(drafts.value)) {
    const { key = NEW } = /** @type {Partial<Draft>} */ (value ?? {});
    if (!name.startsWith(draftName(book, "")) || key === NEW) continue;
    await book
      .read("GET", memoryPath(key), { include_trashed: true })
      .catch((error) => error.status === 404 && setDraft(name, undefined));
  }
}

/** @type {(memory?: Memory) => Draft} */
export function draftOf(memory) {
  const [title = "", project = ""] = memory ? ["title", "project"].map((name) => metadataText(memory, name)) : [];
  const { content = "", content_hash: key = NEW, tags = [], memory_type } = memory ?? {};
  // A text area shows every line ending as this one.
  const before = {
    content: content.replace(/\r\n?/g, "\n"),
    title,
    tags: tags.join(", "),
    memory_type: memory_type ?? "",
    project,
  };
  return { key, before, typed: before };
}

/** @param {Draft} draft Only the fields that the user has changed, so that what others changed meanwhile holds. */
export function changedIn({ before, typed }) {
  /** @type {(name: string, text: string) => string} */
  const meaning = (name, text) => (name === "tags" ? `${[...new Set(tagsIn(text))].sort()}` : text);
  const isChanged = (/** @type {[string, string]} */ [name, text]) =>
    meaning(name, text) !== meaning(name, before[/** @type {keyof Texts} */ (name)]);
  return /** @type {Partial<Texts>} */ (Object.fromEntries(Object.entries(typed).filter(isChanged)));
}

/** @type {(draft: Draft, current: Memory) => Draft} The same changes, to another version. */
export function movedOnto(draft, current) {
  const [onto, had, has] = [draftOf(current), tagsIn(draft.before.tags), tagsIn(draft.typed.tags)];
  const kept = tagsIn(onto.before.tags).filter((tag) => has.includes(tag) || !had.includes(tag));
  const tags = [...new Set([...kept, ...has.filter((tag) => !had.includes(tag))])].join(", ");
  return { ...onto, typed: { ...onto.typed, ...changedIn(draft), tags } };
}

/** @type {(book: Book, draft: Draft) => Promise<Written>} */
export function save(book, draft) {
  if (draft.key === NEW) {
    const { title, ...rest } = draft.typed;
    return book.change("POST", "/api/memories", {
      ...rest,
      metadata: settingMetadata({ title: title.trim() }).metadata,
    });
  }
  const { content, tags, memory_type, ...metadata } = changedIn(draft);
  const [had, has] = [tagsIn(draft.before.tags), tagsIn(tags ?? draft.before.tags)];
  return book.change("PUT", memoryPath(draft.key), {
    content,
    memory_type: memory_type === undefined ? undefined : memory_type.trim() || "note",
    add_tags: has.filter((tag) => !had.includes(tag)),
    remove_tags: had.filter((tag) => !has.includes(tag)),
    ...settingMetadata(Object.fromEntries(Object.entries(metadata).map(([name, text]) => [name, text.trim()]))),
    only_if_current: true,
  });
}

/** @param {Written} written */
export function outcome({ success, credential, near_duplicates }) {
  if (!success) return "That text is stored already. Your draft is kept";
  if (credential) return `Saved. It seems to hold ${credential}: if so, delete and erase it`;
  if (near_duplicates.length > 0) return `Saved. It is very like ${count(near_duplicates.length, "other")}`;
  return "Saved";
}
