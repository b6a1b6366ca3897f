// The main view: search as you type, or browse by time.

import { selectButton, useSelection } from "../actions/selection.js";
import { addressOf, counted, go } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { monthName, nextMonth, startOf } from "../core/format.js";
import { button, menu, narrow, pager, searchBox, toggle } from "../parts/controls.js";
import { box, emptyState, whenLoaded } from "../parts/elements.js";
import { byDay, PAGE } from "../parts/rows.js";
import { useMemo, useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { Hits } from "./hits.js";
import { Timeline } from "./timeline.js";
import { welcome } from "./welcome.js";

/** The server lists no more names of a kind. */
const MOST_NAMES = 2000;
/** No name can be this. */
const ANOTHER = ",";

/** @param {ViewProps} props */
export function Memories({ here, overview }) {
  const { tag, type, project, archived } = here;
  const month = /^[0-8]\d{3}-(0[1-9]|1[0-2])$/.test(here.month) ? here.month : "";
  const filter = {
    tags: tag ? [tag] : [],
    memory_type: type,
    project,
    store: "all",
    include_archived: archived !== "",
    include_superseded: false,
  };
  const inMonth = { ...filter, ...(month && { after: startOf(month), before: startOf(nextMonth(month)) }) };
  const book = useBook();
  const query = here.q.trim();
  const hits = useRef(/** @type {string[]} */ ([]));
  /** @type {() => Promise<{ content_hashes: string[] }>} */
  const listed = () => book.read("GET", "/api/selection", inMonth);
  const { tick, bar } = useSelection(async () => (query ? hits.current : (await listed()).content_hashes));
  const isEmpty = overview?.counts.memories === 0 && !query;

  const filters = box(
    "filters",
    overview &&
      /** @type {const} */ (["tag", "type", "project"]).map((kind) =>
        h(NameMenu, { kind, chosen: here[kind], names: overview[`${kind}s`] }),
      ),
    toggle("With archived", "archived"),
    toggle("Exact text", "exact"),
    month && button(`${monthName(month)} ×`, () => narrow({ month: "" }), { class: "set" }),
    selectButton(book),
  );
  return [
    h("h1", { class: "unseen" }, "Memories"),
    h("div", { class: "search", role: "search" }, searchBox("Search by meaning or by words"), !isEmpty && filters, bar),
    isEmpty && welcome(book),
    query && h(Hits, { query, here, filter: inMonth, tick, keys: hits }),
    !query &&
      !isEmpty && [
        h(Timeline, { filter, chosen: month }),
        h(Days, { filter: inMonth, page: counted(here.page), tick }),
      ],
  ];
}

/** @param {{ filter: object, page: number, tick: (memory: Memory) => Children }} props */
function Days({ filter, page, tick }) {
  /** @type {Answer<MemoryPage>} */
  const answer = useGet("/api/memories", { ...filter, ...PAGE, page });
  const nothing = emptyState(
    "Nothing here",
    "No memory passes these filters. Archived ones are left out unless you ask.",
  );
  return whenLoaded(answer, (list) => [
    list.total === 0 && nothing,
    byDay(list.memories, tick),
    pager(list, ["Newer", "Older"]),
  ]);
}

/** @param {{ kind: "tag" | "type" | "project", chosen: string, names: Names }} props */
function NameMenu({ kind, chosen, names }) {
  // Typing a query must not build thousands of options again.
  return useMemo(() => {
    /** @type {[string, string][]} */
    const options = names.map(({ name, count }) => [name, `${name} (${count.toLocaleString()})`]);
    if (chosen && !names.some(({ name }) => name === chosen)) options.unshift([chosen, chosen]);
    if (names.length >= MOST_NAMES && kind !== "type") options.push([ANOTHER, "Another…"]);
    const choose = (/** @type {string} */ name) =>
      name === ANOTHER ? go(addressOf(`${kind}s`)) : narrow({ [kind]: name });
    return (
      options.length > 0 &&
      menu(`Filter by ${kind}`, chosen, [["", `Any ${kind}`], ...options], choose, { class: chosen && "set" })
    );
  }, [chosen, names]);
}
