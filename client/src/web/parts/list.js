// Memories as rows.

import { box, button, h, span } from "../dom.js";
import { clock, date, day } from "../format.js";
import { addressOf, place } from "../navigation.js";

export const PAGE_SIZE = 50;
/** A row shows a few lines, so a page of long texts stays light. */
export const ROW_CHARS = 320;
const MOST_TAGS = 6;

/**
 * @param {Memory} memory
 * @param {object} [options]
 * @param {string} [options.when]
 * @param {string} [options.pattern] A regular expression for what to mark in the text.
 * @param {import("../dom.js").Child[]} [options.remarks]
 */
export function row(memory, { when = date(memory.created_at_iso), pattern = "", remarks = [] } = {}) {
  const { content_hash: key, tags, metadata } = memory;
  const { view, key: open } = place();
  const [title, project] = [metadata.title, metadata.project].map((value) => typeof value === "string" && value);
  return h(
    "a",
    { className: "row", id: `row-${key}`, href: addressOf(view, key), ariaCurrent: key === open ? "true" : null },
    title && h("strong", { className: "title", dir: "auto" }, title.slice(0, ROW_CHARS)),
    h("p", { className: "text", dir: "auto" }, marked(memory.content, pattern)),
    box(
      "meta",
      h("time", { dateTime: memory.created_at_iso }, when),
      memory.memory_type !== "note" && memory.memory_type && span("", memory.memory_type),
      project && span("", project),
      tags.slice(0, MOST_TAGS).map((tag) => span("tag", tag)),
      tags.length > MOST_TAGS && span("", `+${tags.length - MOST_TAGS}`),
      badges(memory),
      remarks,
    ),
  );
}

/** @param {Memory} memory */
export function badges({ state, superseded_by, book, author }) {
  const shared = book !== undefined && span("badge", author ? `${book}, by ${author}` : book);
  return [shared, state === "archived" && span("badge", "Archived"), superseded_by.length > 0 && span("badge", "Replaced")];
}

/** Moves the highlight at once, and without building the list again. */
export function markOpenRow() {
  const id = `row-${place().key}`;
  for (const element of document.querySelectorAll("main .row")) element.ariaCurrent = element.id === id ? "true" : null;
}

/**
 * A page of a list under the headings of its days, with the way to the next.
 * @param {MemoryPage} list
 * @param {(page: number) => Promise<void>} turnTo
 */
export function pageByDay({ memories, total, page, page_size, has_more }, turnTo) {
  const days = memories.map((memory) => day(memory.created_at_iso));
  const rows = memories.flatMap((memory, index) => [
    days[index] !== days[index - 1] && h("h2", { className: "day" }, days[index]),
    row(memory, { when: clock(memory.created_at_iso) }),
  ]);
  const turn = (/** @type {number} */ to) => async () => {
    await turnTo(to);
    document.querySelector("main")?.scrollTo(0, 0);
  };
  const first = (page - 1) * page_size;
  const [from, to, all] = [first + 1, first + memories.length, total].map((number) => number.toLocaleString());
  const pager = box(
    "pager",
    button("Newer", turn(page - 1), { disabled: page === 1 }),
    span("muted", `${from}–${to} of ${all}`),
    button("Older", turn(page + 1), { disabled: !has_more }),
  );
  return [rows, total > page_size && pager];
}

/**
 * @param {string} text
 * @param {string} pattern
 */
function marked(text, pattern) {
  if (!pattern) return [text];
  // Splitting by a group puts the matches at the odd places.
  const pieces = text.split(new RegExp(`(${pattern})`, "i"));
  return pieces.map((piece, index) => (index % 2 === 1 ? h("mark", {}, piece) : piece));
}
