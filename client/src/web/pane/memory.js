// One memory, whole.

import { erase } from "../actions/erasing.js";
import { archive, refile, restore, tagsIn, trash } from "../actions/filing.js";
import { shareButton } from "../actions/sharing.js";
import { addressOpening, addressWith, go, place, replace } from "../core/address.js";
import { memoryPath, useBook, useGet } from "../core/book.js";
import { useDraft } from "../core/drafts.js";
import { lastPart, listed, moment, origin, shortKey } from "../core/format.js";
import { button, useAction } from "../parts/controls.js";
import { box, facts, link, notice, paragraph, span } from "../parts/elements.js";
import { badges, metadataText } from "../parts/rows.js";
import { h } from "../vendor/preact.js";
import { Links } from "./links.js";
import { standing, versionList } from "./versions.js";

/** Metadata that has a place of its own, or is bookkeeping. */
const SHOWN_ELSEWHERE =
  /^(project|title|user_rating|quality_score|reviewed|chunk_\w+|file_name|document\w*|source_file)$/;

/** @param {{ memory: Memory }} props */
export function WholeMemory({ memory }) {
  const book = useBook();
  const { content_hash: key, state, credential } = memory;
  const title = metadataText(memory, "title");
  /** @type {Answer<Versions>} */
  const { data: versions } = useGet(`${memoryPath(key)}/versions`);
  return [
    box("toolbar", book.mayWrite && (state === "trashed" ? inTrash(book, key) : outsideTrash(book, memory))),
    box("meta", state === "trashed" && span("badge", "In the trash"), badges(memory)),
    versions && standing(memory, versions),
    credential &&
      !memory.metadata.reviewed &&
      notice(`It seems to hold ${credential}. If so, delete it, and erase it from the trash.`),
    title && h("h2", { dir: "auto" }, title),
    paragraph("content", memory.content),
    h(Tags, { memory }),
    about(book, memory),
    versions && versionList(book, memory, versions),
    state !== "trashed" && h(Links, { hash: key }),
  ];
}

/** @type {(book: Book, key: string) => Children} */
function inTrash(book, key) {
  return [
    button("Restore", () => restore(book, [key])),
    book.mayErase && button("Erase…", () => erase(book, [key]), { class: "danger" }),
  ];
}

/** @type {(book: Book, memory: Memory) => Children} */
function outsideTrash(book, { content_hash: key, state, superseded_by }) {
  const [isCurrent, isArchived, opened] = [superseded_by.length === 0, state === "archived", place.value.key];
  async function remove() {
    await trash(book, [key], undefined, isCurrent);
    if (place.value.key === opened) replace(addressOpening({}));
  }
  return [
    isCurrent && button("Edit", () => go(addressWith({ edit: key })), { name: "edit" }),
    isCurrent &&
      button(isArchived ? "Unarchive" : "Archive", () => archive(book, [key], !isArchived), { name: "archive" }),
    isCurrent && shareButton(book, [key]),
    button("Delete", remove, { name: "delete" }),
  ];
}

/** @param {{ memory: Memory }} props */
function Tags({ memory: { content_hash: key, tags, state, superseded_by } }) {
  const book = useBook();
  const [typed, setTyped] = useDraft(`tag of/${key}`, "");
  const [, run] = useAction();
  const isEditable = book.mayWrite && state !== "trashed" && superseded_by.length === 0;
  const removal = (/** @type {string} */ tag) =>
    button("×", () => refile(book, [key], { remove_tags: [tag] }, `Removed the tag ${tag}`), {
      "aria-label": `Remove the tag ${tag}`,
    });

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    if (tagsIn(typed).length > 0)
      run(() => refile(book, [key], { add_tags: tagsIn(typed) }, "Tagged").then(() => setTyped()));
  }
  const onInput = (/** @type {Typed} */ event) => setTyped(event.currentTarget.value);
  const input = h("input", {
    id: "add-tag",
    "aria-label": "Add a tag",
    placeholder: "Add a tag",
    autocomplete: "off",
    value: typed,
    onInput,
  });
  const chips = tags.map((tag) => h("span", { key: tag, class: "tag" }, tag, isEditable && removal(tag)));
  return h("form", { class: "tags", onSubmit }, chips, isEditable && input);
}

/** @type {(book: Book, memory: Memory) => Children} */
function about(book, memory) {
  const [created, edited] = [moment(memory.created_at_iso), moment(memory.updated_at_iso)];
  const [root, path, file] = ["document_root", "document", "source_file"].map((name) => metadataText(memory, name));
  const document = path ? `${root}/${path}` : file?.replaceAll("\\", "/");
  const projects = memory.places?.map((it) => it.project ?? "all projects") ?? [metadataText(memory, "project")];
  const others = Object.entries(memory.metadata).filter(([name]) => !SHOWN_ELSEWHERE.test(name));
  return facts([
    ["Type", memory.memory_type],
    ["Project", listed([...new Set(projects)])],
    ["Document", document && link(addressOpening({ document, in: place.value.in }), path || lastPart(document))],
    ["Origin", origin(memory.origin)],
    ["Created", created],
    ["Edited", edited !== created && edited],
    ["Deleted", memory.trashed_at && moment(memory.trashed_at)],
    ...others.map(
      ([name, value]) =>
        /** @type {[string, string]} */ ([name, typeof value === "string" ? value : JSON.stringify(value)]),
    ),
    ["Key", h("code", { title: memory.content_hash }, shortKey(memory.content_hash))],
    ["Rating", book.mayWrite && memory.state !== "trashed" && rating(book, memory)],
  ]);
}

/** @type {(book: Book, memory: Memory) => Children} */
function rating(book, { content_hash: key, metadata }) {
  /** @type {(label: string, value: 1 | -1) => Children} */
  const choice = (label, value) => {
    const isChosen = metadata.user_rating === value;
    const rate = () =>
      book.change("POST", `/api/quality/memories/${encodeURIComponent(key)}/rate`, { rating: isChosen ? 0 : value });
    return button(label, rate, { "aria-pressed": isChosen, class: "small" });
  };
  return box("buttons", choice("Useful", 1), choice("Not useful", -1));
}
