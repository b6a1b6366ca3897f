// What cannot be undone. Each first shows all that would go.

import { addressOpening, replace } from "../core/address.js";
import { Cell } from "../core/cell.js";
import { count, listed, memories } from "../core/format.js";
import { closeDialog, showDialog } from "../parts/dialog.js";
import { notice, paragraph } from "../parts/elements.js";
import { toast } from "../parts/toast.js";
import { dropDraftsOfErased } from "./writing.js";

/** Counts them, so that a view which holds on to texts can let go. */
export const erasures = new Cell(0);

/**
 * @param {Book} book
 * @param {string[]} [keys] Without any, all that is in the trash.
 * @param {() => void} [then]
 */
export async function erase(book, keys, then) {
  const which = keys ? { content_hashes: keys } : { trash: true };
  /** @type {Erased} */
  const reach = await book.read("POST", "/api/erase", { ...which, dry_run: true });
  const along = listed([
    reach.related > 0 && count(reach.related, "earlier version or summary", "earlier versions and summaries"),
    reach.links > 0 && count(reach.links, "link"),
  ]);
  const remarks = [
    book.mention !== "" && "All members of the book lose it.",
    along && `It also erases ${along}.`,
    ...Object.keys(reach.shared_copies).map(
      (name) => `The shared book ${name} keeps its copy, until you erase it there.`,
    ),
  ];
  confirm(`Erase ${memories(reach.memories)}${book.mention} for good?`, "Erase", remarks, reach.backups, async () => {
    await book.change("POST", "/api/erase", { ...which, if_digest: reach.digest });
    then?.();
    erasures.set(erasures.value + 1);
    await dropDraftsOfErased(book);
  });
}

/** @type {(book: Book, chat: Chat) => Promise<void>} */
export async function forget(book, chat) {
  const path = `/api/chats/${encodeURIComponent(chat.id)}`;
  /** @type {Forgotten} */
  const reach = await book.read("DELETE", path, { dry_run: true });
  const remarks = [
    `It takes ${count(reach.exchanges, "exchange")}, and the chat is never imported again.`,
    reach.chats > 1 && `That includes ${count(reach.chats - 1, "sub-agent’s chat", "chats of sub-agents")}.`,
    ...reach.also_in.map((other) => `“${other.title}” shares some of them, and loses those too.`),
  ];
  confirm("Forget this chat for good?", "Forget", remarks, reach.backups, () => book.change("DELETE", path));
}

/** @type {(title: string, verb: string, remarks: (string | false)[], backups: string[], act: () => Promise<unknown>) => void} */
function confirm(title, verb, remarks, backups, act) {
  async function submit() {
    await act();
    closeDialog();
    replace(addressOpening({}));
    toast("Erased");
  }
  showDialog(
    { title, verb, submit, isDestructive: true },
    ["This reaches every device, and cannot be undone.", ...remarks].map((text) => text && paragraph("", text)),
    backups.length > 0 && notice(`These backups are yours to remove: ${backups.join(", ")}`),
  );
}
