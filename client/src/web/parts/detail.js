// The open memory, whole, beside the list.

import { edit, erase, rate, remove, restore, toggleArchived, update } from "../actions.js";
import { ApiError, call, memoryPath, oneAtATime, withQuery } from "../api.js";
import { box, button, emptyState, facts, h, render, span } from "../dom.js";
import { date, failure, moment } from "../format.js";
import { addressOf, openMemory, place } from "../navigation.js";
import { badges } from "./list.js";

const EXCERPT_CHARS = 200;
const MOST_LINKS = 8;
/** Metadata that has a place of its own, or is bookkeeping. */
const SHOWN_ELSEWHERE = ["project", "title", "user_rating", "quality_score", "chunk_id", "file_name"];

export const detailPane = h("aside", { className: "detail", ariaLabel: "Memory", hidden: true, tabIndex: -1 });

/** It outlives each refresh, with what is being typed into it. */
const tagInput = h("input", { id: "add-tag", ariaLabel: "Add a tag", placeholder: "Add a tag", autocomplete: "off" });
let [wanted, shownKey] = ["", ""];

/** @param {string} key The memory to show, or none. */
export function showDetail(key) {
  wanted = key;
  // Its buttons must not act on the memory that was open before.
  if (key !== shownKey) fill(shownKey, null, () => []);
  if (!key) fill("", null, () => []);
  return load();
}

const load = oneAtATime(async () => {
  const key = wanted;
  if (!key) return;
  try {
    const path = memoryPath(key);
    /** @type {Memory} */
    const memory = await call("GET", withQuery(path, { include_trashed: true }));
    const { chat } = memory;
    if (chat) {
      if (key === wanted) fill(key, [memory, place().view], () => describeExchange(memory, chat));
      return;
    }
    if (memory.book) {
      if (key === wanted) fill(key, memory, () => describeShared(memory));
      return;
    }
    /** @type {Versions} */
    const versions = await call("GET", withQuery(`${path}/versions`, { max_chars: EXCERPT_CHARS }));
    const around = withQuery(`${path}/graph`, { radius: 1, max_chars: EXCERPT_CHARS });
    /** @type {Graph | null} */
    const graph = memory.state === "trashed" ? null : await call("GET", around);
    if (key === wanted) fill(key, [memory, versions, graph, place().view], () => describe(memory, versions, graph));
  } catch (error) {
    if (!(error instanceof ApiError && [400, 404].includes(error.status))) throw error;
    if (key === wanted) fill(key, error.message, () => [toolbar(), emptyState("It is not here", failure(error))]);
  }
});

/**
 * @param {string} key
 * @param {unknown} data
 * @param {Parameters<typeof render>[2]} build
 */
function fill(key, data, build) {
  const [before, hadFocus] = [shownKey, detailPane.contains(document.activeElement)];
  shownKey = key;
  detailPane.hidden = !key;
  render(detailPane, data, build);
  if (key === before) return;
  tagInput.value = "";
  detailPane.scrollTo(0, 0);
  // On a narrow screen the pane takes the list's place, and so it takes the focus and gives it back.
  const isAlone = !document.querySelector("main")?.offsetParent;
  if (key && (isAlone || hadFocus)) detailPane.focus();
  if (!key && (hadFocus || document.activeElement === document.body)) document.getElementById(`row-${before}`)?.focus();
}

/** @param {HTMLElement[]} buttons */
function toolbar(...buttons) {
  const close = button("×", () => openMemory(""), { ariaLabel: "Close", className: "quiet close" });
  return box("toolbar", buttons, close);
}

/**
 * @param {Memory} memory
 * @param {Versions} versions
 * @param {Graph | null} graph None in the trash.
 */
function describe(memory, versions, graph) {
  const { content_hash: key, metadata } = memory;
  const actions = graph
    ? [
        button("Edit", () => edit(memory), { id: "edit" }),
        button(memory.state === "archived" ? "Unarchive" : "Archive", () => toggleArchived(memory), { id: "archive" }),
        button("Delete", () => remove(key), { id: "delete" }),
      ]
    : [button("Restore", () => restore(key)), button("Erase…", () => erase(key), { className: "danger" })];
  const asText = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
  const others = Object.entries(metadata).filter(([name]) => !SHOWN_ELSEWHERE.includes(name));
  return [
    toolbar(...actions),
    box("meta", !graph && span("badge", "In the trash"), badges(memory)),
    versions.rivals.length > 0 &&
      box("notice", "Its earlier text was also rewritten in another way. ", link("Compare them", addressOf("conflicts"))),
    Boolean(metadata.title) && h("h2", { dir: "auto" }, asText(metadata.title)),
    h("p", { className: "content", dir: "auto" }, memory.content),
    tags(memory),
    facts([
      ["Type", memory.memory_type],
      ["Project", asText(metadata.project)],
      ["Created", moment(memory.created_at_iso)],
      ["Edited", moment(memory.updated_at_iso) !== moment(memory.created_at_iso) && moment(memory.updated_at_iso)],
      ...others.map(([name, value]) => /** @type {[string, string]} */ ([name, asText(value)])),
      ["Key", h("code", { title: key }, /^[0-9a-f]{64}$/.test(key) ? key.slice(0, 12) : key)],
      ["Rating", graph && rating(memory)],
    ]),
    versionList(versions),
    graph && linkList(key, graph),
  ];
}

/**
 * @param {Memory} exchange
 * @param {InChat} chat
 */
function describeExchange({ content_hash: key, content, metadata, created_at_iso }, chat) {
  /** @type {(label: string, to: string | null) => HTMLElement} */
  const step = (label, to) => button(label, () => openMemory(to ?? key), { disabled: !to });
  return [
    toolbar(step("Previous", chat.previous), step("Next", chat.next), button("Erase…", () => erase(key), { className: "danger" })),
    h("h2", { dir: "auto" }, chat.title),
    h("p", { className: "content", dir: "auto" }, content),
    facts([
      ["Exchange", `${chat.number} of ${chat.exchanges}`],
      ["Client", chat.client],
      ["Project", typeof metadata.project === "string" && metadata.project],
      ["Asked", moment(created_at_iso)],
      ["Chat", h("code", {}, chat.id)],
    ]),
  ];
}

/** @param {Memory} memory */
function describeShared(memory) {
  return [toolbar(), box("meta", badges(memory)), h("p", { className: "content", dir: "auto" }, memory.content)];
}

/** @param {Memory} memory */
function tags({ content_hash: key, tags, state }) {
  const isEditable = state !== "trashed";
  const removal = (/** @type {string} */ tag) =>
    button("×", () => update(key, { remove_tags: [tag] }), { ariaLabel: `Remove the tag ${tag}` });
  tagInput.onkeydown = async (event) => {
    const typed = tagInput.value;
    if (event.key !== "Enter" || event.isComposing || !typed.trim()) return;
    await update(key, { add_tags: [typed] });
    if (tagInput.value === typed) tagInput.value = "";
  };
  const chips = tags.map((tag) => span("tag", tag, isEditable && removal(tag)));
  return box("tags", chips, isEditable && tagInput);
}

/** @param {Memory} memory */
function rating({ content_hash: key, metadata }) {
  /** @type {(label: string, value: 1 | -1) => HTMLElement} */
  const choice = (label, value) => {
    const isChosen = metadata.user_rating === value;
    return button(label, () => rate(key, isChosen ? 0 : value), { ariaPressed: `${isChosen}`, className: "small" });
  };
  return box("buttons", choice("Useful", 1), choice("Not useful", -1));
}

/** @param {Versions} versions */
function versionList({ later, rivals, earlier }) {
  /** @type {(relation: string) => (memory: Memory) => HTMLElement} */
  const as = (relation) => (memory) =>
    related(memory, `${relation}, ${date(memory.created_at_iso)}${memory.state === "trashed" ? ", deleted" : ""}`);
  const rows = [...later.toReversed().map(as("Later")), ...rivals.map(as("Rival")), ...earlier.map(as("Earlier"))];
  return rows.length > 0 && h("section", {}, h("h3", {}, "Versions"), rows);
}

/**
 * @param {string} key
 * @param {Graph} graph
 */
function linkList(key, { nodes, links, moments }) {
  const rows = links.flatMap(({ from, to, type }) => {
    const other = nodes.find(({ memory }) => memory.content_hash === (from === key ? to : from));
    return other && [from, to].includes(key) ? [related(other.memory, from === key ? `${type} →` : `← ${type}`)] : [];
  });
  const toGraph = Object.assign(link("Show the graph", addressOf("graph", key)), { id: "graph" });
  return (
    moments.length > 0 &&
    h(
      "section",
      {},
      h("h3", {}, "Links", toGraph),
      rows.slice(0, MOST_LINKS),
      rows.length === 0 && h("p", { className: "muted small" }, "None holds now."),
      rows.length > MOST_LINKS && h("p", { className: "muted small" }, `And ${rows.length - MOST_LINKS} more.`),
    )
  );
}

/**
 * @param {Memory} memory
 * @param {string} relation
 */
function related(memory, relation) {
  const href = addressOf(place().view, memory.content_hash);
  const text = h("p", { className: "text", dir: "auto" }, memory.content);
  return h("a", { className: "related", href }, span("muted small", relation), text);
}

/**
 * @param {string} label
 * @param {string} href
 */
function link(label, href) {
  return h("a", { href }, label);
}
