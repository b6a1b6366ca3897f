// Shortcuts. Everything that they do can also be reached with Tab and Enter.

import { edit } from "./actions.js";
import { showDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { addressOf, openMemory, place } from "./navigation.js";
import { undoLast } from "./toast.js";

/** @type {{ keys: string[], label: string, does: string, action: () => unknown }[]} */
const SHORTCUTS = [
  { keys: ["/"], label: "/", does: "Search", action: search },
  { keys: ["n"], label: "n", does: "New memory", action: () => edit() },
  { keys: ["j", "ArrowDown"], label: "j or ↓", does: "Next in the list", action: () => step(1) },
  { keys: ["k", "ArrowUp"], label: "k or ↑", does: "Previous in the list", action: () => step(-1) },
  { keys: ["e"], label: "e", does: "Edit the open memory", action: () => press("edit") },
  { keys: ["t"], label: "t", does: "Tag it", action: () => document.getElementById("add-tag")?.focus() },
  { keys: ["a"], label: "a", does: "Archive it", action: () => press("archive") },
  { keys: ["g"], label: "g", does: "Show its graph", action: () => press("graph") },
  { keys: ["Delete", "#"], label: "Delete or #", does: "Move it to the trash", action: () => press("delete") },
  { keys: ["u"], label: "u", does: "Undo", action: undoLast },
  { keys: ["Escape"], label: "Esc", does: "Close it", action: close },
  { keys: ["?"], label: "?", does: "This list", action: showShortcuts },
];

/** @param {KeyboardEvent} event */
export function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    if (target.id !== "search" || !["ArrowDown", "Enter"].includes(key)) return;
    event.preventDefault();
    return step(1);
  }
  // Outside the list, the arrows scroll as they always do.
  if (key.startsWith("Arrow") && !target.matches(".row")) return;
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
  if (!shortcut) return;
  event.preventDefault();
  void shortcut.action();
}

export function showShortcuts() {
  const rows = SHORTCUTS.flatMap(({ label, does }) => [h("dt", {}, h("kbd", {}, label)), h("dd", {}, does)]);
  showDialog({ title: "Keyboard", body: [h("dl", { className: "facts" }, rows)] });
}

function search() {
  const input = document.getElementById("search");
  if (input instanceof HTMLInputElement && input.offsetParent) {
    input.focus();
    return input.select();
  }
  addEventListener("hashchange", () => document.getElementById("search")?.focus(), { once: true });
  location.hash = addressOf("memories");
}

/** @param {1 | -1} direction */
function step(direction) {
  const rows = [...document.querySelectorAll("main a.row")].filter((row) => row instanceof HTMLElement);
  const focused = rows.findIndex((row) => row === document.activeElement);
  const isSearching = document.activeElement?.id === "search";
  const at = focused >= 0 || isSearching ? focused : rows.findIndex((row) => row.ariaCurrent);
  const next = rows[at + direction];
  if (!next) return direction < 0 ? document.getElementById("search")?.focus() : undefined;
  next.focus();
  if (place().key) next.click();
}

/** @param {string} id */
function press(id) {
  document.getElementById(id)?.click();
}

function close() {
  if (place().view === "graph") location.hash = addressOf("memories", place().key);
  else openMemory("");
}
