// Memories as rows.

import { addressOpening, place } from "../core/address.js";
import { clock, date, day, lastPart } from "../core/format.js";
import { Fragment, h } from "../vendor/preact.js";
import { box, paragraph, span } from "./elements.js";

/** A row shows a few lines, so a page of long texts stays light. */
export const PAGE = { page_size: 50, max_chars: 320 };
const MOST_TAGS = 6;

/** @type {(memory: Memory, name: string) => string} */
export function metadataText({ metadata }, name) {
  const value = metadata[name];
  return typeof value === "string" ? value : "";
}

/**
 * One item of a list, which opens something beside it.
 * @param {Partial<Place>} opens
 * @param {Children} tick Its checkbox.
 * @param {Children[]} children
 */
export function row(opens, tick, ...children) {
  const href = addressOpening(opens);
  const isOpen = Object.entries(opens).every(
    ([name, value]) => place.value[/** @type {keyof Place} */ (name)] === value,
  );
  const onClick = () => isOpen && document.getElementById("detail")?.focus();
  const link = h("a", { class: "row", href, "aria-current": isOpen || undefined, onClick }, ...children);
  return h("li", { key: Object.values(opens).join() }, tick, link);
}

/**
 * @param {Memory} memory
 * @param {{ when?: string, pattern?: string, remarks?: Children, tick?: Children }} [options] What fits the pattern is marked.
 */
export function memoryRow(memory, { when = date(memory.created_at_iso), pattern = "", remarks, tick } = {}) {
  const [{ content_hash: key, memory_type: type, tags, book = "" }, title] = [memory, metadataText(memory, "title")];
  const file = metadataText(memory, "file_name");
  return row(
    { key, in: book === place.value.book ? "" : book },
    tick,
    title && h("strong", { class: "title", dir: "auto" }, marked(title.slice(0, PAGE.max_chars), pattern)),
    paragraph("text", marked(memory.content, pattern)),
    box(
      "meta",
      span("", when),
      (file || (type !== "note" && type)) && span("", file || type),
      projectName(metadataText(memory, "project")),
      tags.slice(0, MOST_TAGS).map((tag) => span("tag", tag)),
      tags.length > MOST_TAGS && span("", `+${tags.length - MOST_TAGS}`),
      badges(memory),
      remarks,
    ),
  );
}

/** @param {string | null} name */
export function projectName(name) {
  return name && h("span", { class: "project", title: name }, lastPart(name));
}

/** @param {Memory} memory */
export function badges({ state, superseded_by, book, author }) {
  const source = [book !== place.value.book && book, author && `by ${author}`].filter(Boolean).join(", ");
  const all = [source, state === "archived" && "Archived", superseded_by.length > 0 && "Replaced"];
  return all.map((text) => text && span("badge", text));
}

/** @type {(...rows: Children[]) => Children} */
export const rows = (...rows) => h("ul", { class: "rows" }, ...rows);

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} titleOf Neighbours with one title stand under it.
 * @param {(item: Item) => Children} show
 */
export function grouped(items, titleOf, show) {
  return Object.entries(Object.groupBy(items, titleOf)).map(([title, group = []]) =>
    h(Fragment, { key: title }, h("h2", { class: "day" }, title), rows(group.map(show))),
  );
}

/**
 * @param {Memory[]} memories
 * @param {(memory: Memory) => Children} tick
 */
export function byDay(memories, tick) {
  return grouped(
    memories,
    (it) => day(it.created_at_iso),
    (it) => memoryRow(it, { when: clock(it.created_at_iso), tick: tick(it) }),
  );
}

/** @param {string} text A pattern that finds just this. */
export function literal(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** @type {(text: string, pattern: string) => Children} */
function marked(text, pattern) {
  if (!pattern) return text;
  // Splitting by a group puts the matches at the odd places.
  return text
    .split(new RegExp(`(${pattern})`, "i"))
    .map((piece, index) => (index % 2 === 1 ? h("mark", null, piece) : piece));
}
