// Changes to where memories stand, for one or many, each with its undo.

import { failure } from "../core/failure.js";
import { count, memories } from "../core/format.js";
import { toast } from "../parts/toast.js";

/** A change goes in requests of so many memories, between which it can be stopped. */
const AT_ONCE = 200;

/**
 * A memory that was rewritten, deleted or erased since it was shown is left alone.
 * @param {Book} book
 * @param {string[]} keys
 * @param {Updates} updates
 * @param {string} done What to say of it.
 * @param {Sending} [sending]
 */
export async function refile(book, keys, updates, done, { signal, onStep } = {}) {
  /** @type {Filing[]} */
  const before = [];
  let remark = "";
  try {
    for (let at = 0; at < keys.length; at += AT_ONCE) {
      signal?.throwIfAborted();
      onStep?.({ task: "Changing", done: at, total: keys.length });
      before.push(
        ...(await apply(book, keys.slice(at, at + AT_ONCE), {
          only_if_current: updates.deleted !== false,
          ...updates,
        })),
      );
    }
  } catch (error) {
    if (before.length === 0) throw error;
    remark = `. ${failure(error)}`;
  }
  const reason = `changed meanwhile${updates.metadata ? ", or been in several projects" : ""}`;
  if (before.length === 0) throw new Error(`that has ${reason}, so nothing was done; look at it again`);
  const passed = keys.length - before.length;
  if (passed > 0) remark ||= `. ${count(passed, "other had", "others had")} ${reason}`;
  const changed = before.filter((filing) => Object.keys(inverse(filing, updates)).length > 0);
  toast(`${done}${book.mention}${keys.length > 1 ? `: ${memories(changed.length)}` : ""}${remark}`, () =>
    putBack(book, changed, updates),
  );
}

/** @type {(book: Book, keys: string[], sending?: Sending) => Promise<void>} */
export const restore = (book, keys, sending) => refile(book, keys, { deleted: false }, "Restored", sending);

/** @type {(book: Book, keys: string[], sending?: Sending, isCurrent?: boolean) => Promise<void>} */
export const trash = (book, keys, sending, isCurrent = true) =>
  refile(book, keys, { deleted: true, only_if_current: isCurrent }, "Moved to the trash", sending);

/** @type {(book: Book, keys: string[], archived: boolean, sending?: Sending) => Promise<void>} */
export const archive = (book, keys, archived, sending) =>
  refile(book, keys, { archived }, archived ? "Archived" : "Back in search", sending);

/** @param {Record<string, string | null>} values Metadata to set. A blank one is removed. */
export function settingMetadata(values) {
  const entries = Object.entries(values);
  return {
    metadata: Object.fromEntries(entries.filter(([, value]) => value)),
    remove_metadata: entries.filter(([, value]) => !value).map(([name]) => name),
  };
}

/** @param {string} text Tags as they are typed, and stored. */
export function tagsIn(text) {
  return text
    .split(",")
    .map((tag) => tag.trim().toLowerCase())
    .filter(Boolean);
}

/** @type {(book: Book, keys: string[], updates: Updates) => Promise<Filing[]>} */
export async function apply(book, content_hashes, updates) {
  /** @type {{ before: Filing[] }} */
  const { before } = await book.change("PUT", "/api/selection", { content_hashes, ...updates });
  return before;
}

/** @type {(book: Book, before: Filing[], updates: Updates) => Promise<void>} */
async function putBack(book, before, updates) {
  const groups = Object.groupBy(before, (filing) => JSON.stringify(inverse(filing, updates)));
  for (const [json, group = []] of Object.entries(groups)) {
    await apply(
      book,
      group.map((it) => it.content_hash),
      JSON.parse(json),
    );
  }
}

/** @type {(before: Filing, updates: Updates) => Updates} */
function inverse({ tags, memory_type, project, archived_at }, updates) {
  const had = (/** @type {string} */ tag) => tags.some((own) => own.toLowerCase() === tag.toLowerCase());
  const [added = [], removed = []] = [updates.add_tags?.filter((tag) => !had(tag)), updates.remove_tags?.filter(had)];
  return {
    ...(added.length > 0 && { remove_tags: added }),
    ...(removed.length > 0 && { add_tags: removed }),
    ...(updates.memory_type && { memory_type: memory_type ?? "note" }),
    ...(updates.metadata && settingMetadata({ project })),
    ...(updates.archived === true && !archived_at && { archived: false }),
    ...(updates.archived === false && archived_at && { archived_at }),
    ...(updates.deleted !== undefined && { deleted: !updates.deleted }),
  };
}
