// The links around a memory, at any moment of their history.

import { addressOf, addressWith, replace } from "../core/address.js";
import { memoryPath, useGet } from "../core/book.js";
import { count, moment } from "../core/format.js";
import { box, heading, whenLoaded } from "../parts/elements.js";
import { h } from "../vendor/preact.js";
import { Tree } from "./tree.js";

/** @param {string} stop */
const instant = (stop) => (stop ? Date.parse(stop) : Date.now());

/** @param {ViewProps} props */
export function Graph({ here: { key, at, in: book } }) {
  /** @type {Answer<globalThis.Graph>} */
  const answer = useGet(`${memoryPath(key)}/graph`, { as_of: at, max_chars: 160 });
  const back = h("a", { class: "button", href: addressOf("memories", { key, in: book }) }, "Back to the memory");
  return box(
    "wide",
    heading("Graph", "Slide back to see which links held then. Choose a memory to move to it.", back),
    whenLoaded(answer, (graph) => [slider(graph, at), h(Tree, { graph })]),
  );
}

/** @type {(graph: globalThis.Graph, at: string) => Children} It stops before the first link, at each change, and now. */
function slider({ moments, links }, at) {
  const before = moments.slice(0, 1).map((first) => new Date(Date.parse(first) - 1000).toISOString());
  const stops = [...new Set([...before, ...moments, at, ""])].sort((a, b) => instant(a) - instant(b));
  const caption = `${at ? moment(at) : "Now"} · ${count(links.length, "link")}`;
  const onInput = (/** @type {Typed} */ event) =>
    replace(addressWith({ at: stops[Number(event.currentTarget.value)] ?? "" }));
  const range = { min: 0, max: stops.length - 1, value: stops.indexOf(at) };
  return box(
    "slider",
    h("input", { type: "range", "aria-label": "Time", "aria-valuetext": caption, ...range, onInput }),
    h("output", null, caption),
  );
}
