// Deleted memories, to restore or to erase.

import { erase } from "../actions/erasing.js";
import { selectButton, useSelection } from "../actions/selection.js";
import { counted } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { date, day, moment } from "../core/format.js";
import { button, menu, narrow, pager, searchBox } from "../parts/controls.js";
import { box, emptyState, heading, whenLoaded } from "../parts/elements.js";
import { grouped, literal, memoryRow, PAGE } from "../parts/rows.js";

/** @type {[string, string][]} */
const ORDERS = [
  ["", "Last deleted first"],
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
];

/** @param {ViewProps} props */
export function Trash({ here, overview }) {
  const book = useBook();
  const containing = here.q.trim();
  const filter = { trash: true, store: "all", containing, order: here.order || "last_deleted" };
  /** @type {Answer<MemoryPage>} */
  const answer = useGet("/api/memories", { ...filter, ...PAGE, page: counted(here.page) });
  /** @type {() => Promise<{ content_hashes: string[] }>} */
  const listed = () => book.read("GET", "/api/selection", filter);
  const { tick, bar } = useSelection(async () => (await listed()).content_hashes);

  const title = (/** @type {Memory} */ it) =>
    here.order ? `Written ${date(it.created_at_iso)}` : day(it.trashed_at ?? "");
  const entry = (/** @type {Memory} */ it) =>
    memoryRow(it, { when: `Deleted ${moment(it.trashed_at ?? "")}`, pattern: literal(containing), tick: tick(it) });
  const nothing = containing
    ? emptyState("No match", "Nothing in the trash has this text.")
    : emptyState("The trash is empty", "What you or an agent deletes waits here.");
  const eraseAll =
    book.mayErase &&
    Boolean(overview?.counts.trashed) &&
    button("Empty the trash…", () => erase(book), { class: "danger" });
  return [
    heading("Trash", "Out of every search, and kept until you erase it.", eraseAll),
    box(
      "search",
      searchBox("Find a text in the trash"),
      box(
        "filters",
        menu("Order", here.order, ORDERS, (order) => narrow({ order })),
        selectButton(book),
      ),
      bar,
    ),
    whenLoaded(answer, (list) => [list.total === 0 && nothing, grouped(list.memories, title, entry), pager(list)]),
  ];
}
