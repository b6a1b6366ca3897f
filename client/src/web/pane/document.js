// An ingested file, passage by passage.

import { putDocumentBack } from "../actions/uploading.js";
import { addressOpening, counted, place, replace } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { count, lastPart } from "../core/format.js";
import { button, pager } from "../parts/controls.js";
import { box, emptyState, link, paragraph, prose, whenLoaded } from "../parts/elements.js";
import { badges, metadataText } from "../parts/rows.js";
import { toast } from "../parts/toast.js";
import { useLayoutEffect } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

/** @param {{ name: string }} props */
export function Document({ name }) {
  const book = useBook();
  const page = counted(place.use().part);
  /** @type {Answer<MemoryPage & { digest: string }>} */
  const answer = useGet("/api/document", { name, page });
  useLayoutEffect(() => document.getElementById("detail")?.scrollTo(0, 0), [answer.data?.page]);

  /** @param {string} if_digest */
  async function remove(if_digest) {
    /** @type {Replaced} */
    const replaced = await book.change("PUT", "/api/document", { name, if_digest });
    replace(addressOpening({}));
    toast("Its passages are in the trash, until the file is ingested again", () => putDocumentBack(book, replaced));
  }
  /** @type {(chunk: Memory, number: number) => Children} */
  function passage(chunk, number) {
    const opening = link(
      addressOpening({ key: chunk.content_hash, in: place.value.in }),
      metadataText(chunk, "heading") || `Passage ${number}`,
    );
    return h(
      "article",
      { key: chunk.content_hash, class: "version" },
      box("meta", opening, badges(chunk)),
      prose(chunk.content),
    );
  }
  return whenLoaded(answer, (list) => [
    box("toolbar", book.mayWrite && list.total > 0 && button("Delete", () => remove(list.digest), { name: "delete" })),
    h("h2", { dir: "auto" }, lastPart(name)),
    paragraph("meta", `${name} · ${count(list.total, "passage")}`),
    list.total === 0 && emptyState("It is not here", "It may have been deleted or renamed."),
    list.memories.map((chunk, index) => passage(chunk, (list.page - 1) * list.page_size + index + 1)),
    pager(list, undefined, "part"),
  ]);
}
