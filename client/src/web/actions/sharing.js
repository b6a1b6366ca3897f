// Copying memories to a shared book.

import { shelf } from "../core/book.js";
import { memories, shortKey } from "../core/format.js";
import { button, menu } from "../parts/controls.js";
import { closeDialog, dialog, shownDialog } from "../parts/dialog.js";
import { notice, paragraph } from "../parts/elements.js";
import { toast } from "../parts/toast.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

/** @typedef {{ content_hash: string, kind: string }} Credential */

/** @type {(book: Book, keys: string[]) => Children} It is there only if there is a book to share with. */
export function shareButton(book, keys) {
  const targets = shelf.value.books
    .filter((it) => it.shared && !it.read_only && it !== book.facts)
    .map((it) => it.name);
  return targets.length > 0 && button("Share…", () => shownDialog.set(h(Share, { book, keys, targets })));
}

/** @param {{ book: Book, keys: string[], targets: string[] }} props */
function Share({ book, keys, targets }) {
  const [to, setTarget] = useState(targets[0] ?? "");
  const [warned, setWarned] = useState(/** @type {Credential[]} */ ([]));
  const isWarned = warned.length > 0;
  async function submit() {
    /** @type {{ credentials: Credential[] }} */
    const { credentials } = await book.change("POST", "/api/share", {
      content_hashes: keys,
      to,
      unless_credential: !isWarned,
    });
    if (credentials.length > 0) return setWarned(credentials);
    closeDialog();
    toast(`Shared ${memories(keys.length)} with ${to}`);
  }
  const found = warned.map(
    ({ content_hash, kind }) => `${keys.length > 1 ? shortKey(content_hash) : "it"} seems to hold ${kind}`,
  );
  return dialog(
    {
      title: `Share ${memories(keys.length)}`,
      verb: isWarned ? "Share anyway" : "Share",
      submit,
      isDestructive: isWarned,
    },
    h(
      "label",
      { class: "field" },
      "With",
      menu(
        "With",
        to,
        targets.map((name) => [name, name]),
        setTarget,
        { disabled: isWarned },
      ),
    ),
    paragraph(
      "muted",
      "Every member gets a copy of the text, title, tags, type and project, under your name. Links and versions stay here.",
    ),
    isWarned && notice(`Nothing was shared yet: ${found.join("; ")}.`, "urgent"),
  );
}
