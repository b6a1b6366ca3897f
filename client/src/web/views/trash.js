// Deleted memories, to restore or to erase.

import { erase } from "../actions.js";
import { call, oneAtATime, withQuery } from "../api.js";
import { box, button, emptyState, h, heading, render } from "../dom.js";
import { markOpenRow, PAGE_SIZE, pageByDay, ROW_CHARS } from "../parts/list.js";

const eraseAll = button("Empty the trash…", () => erase(), { className: "danger" });
const results = box("results");
let page = 1;

/** @type {() => Promise<void>} */
const refresh = oneAtATime(async () => {
  /** @type {() => Promise<MemoryPage>} */
  const read = () =>
    call("GET", withQuery("/api/memories", { trash: true, store: "all", page, page_size: PAGE_SIZE, max_chars: ROW_CHARS }));
  let list = await read();
  if (list.memories.length === 0 && page > 1) {
    page = 1;
    list = await read();
  }
  eraseAll.hidden = list.total === 0;
  const turnTo = (/** @type {number} */ next) => {
    page = next;
    return refresh();
  };
  const nothing = emptyState("The trash is empty", "What you or an agent deletes waits here.");
  render(results, list, () => (list.total === 0 ? [nothing] : pageByDay(list, turnTo)));
  markOpenRow();
});

/** @type {View} */
export const trashView = {
  element: h("section", {}, heading("Trash", "Out of every search, and kept until you erase it.", eraseAll), results),
  refresh,
};
