// A memory's other versions: how each differs, where it came from, and the way back to it.

import { addressOf, addressWith, replace } from "../core/address.js";
import { memoryPath } from "../core/book.js";
import { listed, moment, origin } from "../core/format.js";
import { abridged, button } from "../parts/controls.js";
import { Difference } from "../parts/difference.js";
import { box, link, paragraph } from "../parts/elements.js";
import { metadataText } from "../parts/rows.js";
import { toast } from "../parts/toast.js";
import { h } from "../vendor/preact.js";

/** @param {Memory[]} versions Those that nothing has replaced, with any in the trash last. */
export function lastOf(versions) {
  const last = versions.filter((it) => it.superseded_by.length === 0);
  return last.sort((a, b) => Number(a.state === "trashed") - Number(b.state === "trashed"));
}

/** @type {(memory: Memory, versions: Versions) => Children} Says so if it is not the one current version. */
export function standing({ book }, { later, rivals }) {
  const [current] = lastOf(later);
  if (current)
    return paragraph(
      "notice",
      "This version has been replaced. ",
      link(addressWith({ key: current.content_hash }), "Open the latest"),
    );
  const review = link(addressOf("review", { kind: "conflict", ...(book && { book }) }), "Compare them");
  return rivals.length > 0 && paragraph("notice", "Its earlier text was also rewritten in another way. ", review);
}

/** @type {(book: Book, memory: Memory, versions: Versions) => Children} */
export function versionList(book, memory, { later, rivals, earlier }) {
  const last = lastOf([...later, ...rivals, memory]);
  const others = /** @type {const} */ ([
    ["Later", later.toReversed()],
    ["Rival", rivals],
    ["Earlier", earlier],
  ]);
  const all = others.flatMap(([relation, versions]) => versions.map((version) => ({ relation, version })));

  /** @param {(typeof all)[number]} other */
  function entry({ relation, version }) {
    const [from, to] = relation === "Earlier" ? [version, memory] : [memory, version];
    const when = listed([relation, moment(version.created_at_iso), version.state === "trashed" && "deleted"]);
    return h(
      "article",
      { key: version.content_hash, class: "version" },
      box("line", link(addressWith({ key: version.content_hash }), when), revertButton(book, version, last)),
      paragraph("muted small", listed([origin(version.origin), metadataText(version, "evolution_reason")])),
      h(Difference, { from: from.content, to: to.content }),
    );
  }
  const title = box("line", h("h2", null, "Versions"), revertButton(book, memory, last, "Revert to the open one"));
  return all.length > 0 && h("section", null, title, abridged(all, 3, entry));
}

/** @type {(book: Book, version: Memory, last: Memory[], label?: string) => Children} */
function revertButton(book, version, last, label = "Revert to this") {
  /** @type {(to: string, instead_of: string[]) => Promise<void>} */
  async function revert(to, instead_of) {
    await book.change("POST", `${memoryPath(to)}/revert`, { instead_of });
    replace(addressWith({ key: to }));
  }
  async function revertWithUndo() {
    const [key, replaced] = [version.content_hash, last.map((it) => it.content_hash)];
    await revert(key, replaced);
    // Going back joins the tags of both, and no step brings a conflict back.
    const [{ content_hash: was, tags } = version] = last;
    const undo = () => revert(was, [key]).then(() => book.change("PUT", memoryPath(was), { tags }));
    toast(`Reverted${book.mention}. All versions are kept`, last.length === 1 ? undo : undefined);
  }
  return book.mayWrite && version.superseded_by.length > 0 && button(label, revertWithUndo, { class: "small" });
}
