// Renaming a tag or a project, and merging two.

import { useDraft } from "../core/drafts.js";
import { button, field } from "../parts/controls.js";
import { closeDialog, dialog, shownDialog } from "../parts/dialog.js";
import { notice } from "../parts/elements.js";
import { useProgress } from "../parts/progress.js";
import { toast } from "../parts/toast.js";
import { h } from "../vendor/preact.js";
import { apply } from "./filing.js";

/** @typedef {{ book: Book, kind: "tag" | "project", from: string, others: () => string[] }} Renaming */

/** @param {Renaming} renaming */
export function renameButton(renaming) {
  const { book, from } = renaming;
  const attributes = { class: "small", "aria-label": `Rename ${from}` };
  return book.mayWrite && button("Rename…", () => shownDialog.set(h(Rename, { ...renaming })), attributes);
}

/** @type {(book: Book, tag: string) => Promise<string[] | undefined>} None, if they are too many to undo. */
function keysWith(book, tag) {
  /** @type {Promise<{ content_hashes: string[] }>} */
  const reply = book.read("GET", "/api/selection", { tags: [tag], store: "all", include_superseded: false });
  return reply.then(
    (it) => it.content_hashes,
    () => undefined,
  );
}

/** @param {Renaming} props */
function Rename({ book, kind, from, others }) {
  const [typed, setTyped] = useDraft(`${kind}/${book.name}/${from}`, from);
  const [bar, watch] = useProgress();
  const [to, path] = [typed.trim(), `/api/${kind}s/rename`];
  const merge = others().some((name) => name.toLowerCase() === to.toLowerCase());

  async function submit() {
    if ((kind === "tag" ? to.toLowerCase() : to) === from) return closeDialog();
    const tagged = kind === "tag" && !merge ? await keysWith(book, from) : undefined;
    /** @type {{ name: string }} */
    const { name } = await watch((sending) => book.change("POST", path, { from, to, merge }, sending));
    setTyped();
    closeDialog();
    toast(`It is now ${name}`, tagged && (() => apply(book, tagged, { add_tags: [from], remove_tags: [name] })));
  }
  return dialog(
    {
      title: `Rename the ${kind} ${from}${book.mention}`,
      verb: merge ? "Merge" : "Rename",
      submit,
      isDestructive: merge,
    },
    field("New name", typed, setTyped, { required: true }),
    merge && notice(`Another ${kind} has that name. The two would become one, which cannot be undone.`),
    bar,
  );
}
