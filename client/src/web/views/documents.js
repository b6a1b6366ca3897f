// Ingested files, by folder.

import { addressOf } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { count, lastPart } from "../core/format.js";
import { filtered, searchBox } from "../parts/controls.js";
import { box, heading, span, whenLoaded } from "../parts/elements.js";
import { grouped, row } from "../parts/rows.js";
import { h } from "../vendor/preact.js";

/** @typedef {{ name: string, chunks: number }} Named */

export function Documents() {
  /** @type {Answer<{ documents: Named[] }>} */
  const answer = useGet("/api/documents");
  const folder = (/** @type {Named} */ { name }) => name.slice(0, -lastPart(name).length);
  const entry = (/** @type {Named} */ { name, chunks }) =>
    row({ document: name }, null, box("line", span("", lastPart(name)), span("tally", count(chunks, "passage"))));
  const add = useBook().mayWrite && h("a", { class: "button", href: addressOf("ingest") }, "Add some");
  return [
    heading("Documents", "Files that were cut into passages for agents to find.", add),
    searchBox("Find a file by its name"),
    whenLoaded(answer, ({ documents }) =>
      filtered(
        documents,
        (it) => it.name,
        (shown) => grouped(shown, folder, entry),
      ),
    ),
  ];
}
