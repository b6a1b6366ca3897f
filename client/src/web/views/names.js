// Projects and tags: what each holds, and renaming them.

import { renameButton } from "../actions/renaming.js";
import { addressOf } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { listed, memories } from "../core/format.js";
import { filtered, searchBox } from "../parts/controls.js";
import { box, heading, link, paragraph, whenLoaded } from "../parts/elements.js";
import { h } from "../vendor/preact.js";

/** @typedef {{ name: string, aliases: string[], memories: number }} Named */

/** Memories without tags are filed under this. */
const UNTAGGED = "untagged";

export function Projects() {
  /** @type {Answer<{ projects: Named[] }>} */
  const answer = useGet("/api/projects");
  return [
    heading("Projects", "A project keeps its old names, so any of them finds it."),
    searchBox("Find a project"),
    whenLoaded(answer, ({ projects }) => h(Names, { kind: "project", all: projects })),
  ];
}

export function Tags() {
  /** @type {Answer<{ tags: { tag: string, count: number }[] }>} */
  const answer = useGet("/api/tags");
  return [
    heading("Tags", "Give two the same name to merge them."),
    searchBox("Find a tag"),
    whenLoaded(answer, ({ tags }) =>
      h(Names, { kind: "tag", all: tags.map((it) => ({ name: it.tag, aliases: [], memories: it.count })) }),
    ),
  ];
}

/** @param {{ kind: "tag" | "project", all: Named[] }} props */
function Names({ kind, all }) {
  const book = useBook();
  const namesOf = (/** @type {Named} */ it) => [it.name, ...it.aliases];
  /** @param {Named} named */
  function entry(named) {
    const { name, aliases } = named;
    const also = aliases.length > 0 && `also known as ${aliases.join(", ")}`;
    const others = () => all.filter((other) => other !== named).flatMap(namesOf);
    return h(
      "li",
      { key: name, class: "line" },
      box(
        "",
        link(addressOf("memories", { [kind]: name }), name),
        paragraph("muted small", listed([memories(named.memories), also])),
      ),
      !(kind === "tag" && name === UNTAGGED) && renameButton({ book, kind, from: name, others }),
    );
  }
  return filtered(
    all,
    (it) => namesOf(it).join(" "),
    (shown) => h("ul", { class: "table" }, shown.map(entry)),
  );
}
