// The links that a memory has now. A summary's lead to its sources.

import { askForLink, endLink } from "../actions/linking.js";
import { addressOf, addressWith, place } from "../core/address.js";
import { memoryPath, useBook, useGet } from "../core/book.js";
import { abridged, button } from "../parts/controls.js";
import { box, notice, paragraph, span } from "../parts/elements.js";
import { h } from "../vendor/preact.js";

/** @param {{ hash: string }} props */
export function Links({ hash }) {
  const book = useBook();
  /** @type {Answer<Graph>} */
  const { data: graph } = useGet(`${memoryPath(hash)}/graph`, { radius: 1, max_chars: 200 });
  if (!graph) return null;
  const own = graph.nodes[0]?.memory.content_hash ?? hash;
  const memories = new Map(graph.nodes.map(({ memory }) => [memory.content_hash, memory]));

  /** @param {Link} link */
  function entry(link) {
    const [key, relation] = link.from === own ? [link.to, `${link.type} →`] : [link.from, `← ${link.type}`];
    const text = memories.get(key)?.content;
    const other = h(
      "a",
      { class: "related", href: addressWith({ key }) },
      span("muted small", relation),
      paragraph("text", text),
    );
    const end = button("End", () => endLink(book, link), {
      class: "small quiet",
      "aria-label": `End the link to ${text?.slice(0, 60)}`,
    });
    return h("div", { key: link.id, class: "line" }, other, book.mayWrite && end);
  }
  const links = graph.links.filter(({ from, to }) => [from, to].includes(own));
  const toGraph = h(
    "a",
    { id: "graph", class: "button small", href: addressOf("graph", { key: hash, in: place.value.in }) },
    "Show the graph",
  );
  const controls = [
    graph.moments.length > 0 && toGraph,
    book.mayWrite && button("Link to…", () => askForLink(book, hash, links), { name: "link", class: "small" }),
  ];
  return h(
    "section",
    null,
    box("line", h("h2", null, "Links"), box("buttons", controls)),
    abridged(links, 8, entry),
    graph.truncated && notice(`Only the first ${links.length} are listed.`),
  );
}
