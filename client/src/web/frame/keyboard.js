// Shortcuts. Everything that they do can also be reached with Tab and Enter.

import { addressOf, go, place } from "../core/address.js";
import { closePane } from "../pane/pane.js";
import { showDialog } from "../parts/dialog.js";
import { undoLast } from "../parts/toast.js";
import { h } from "../vendor/preact.js";

/** @type {{ keys: string[], label: string, does: string, action: () => unknown, repeats?: boolean }[]} */
const SHORTCUTS = [
  { keys: ["/"], label: "/", does: "Search", action: search },
  { keys: ["n"], label: "n", does: "New memory", action: () => press("[name=new]") },
  { keys: ["j", "ArrowDown"], label: "j or ↓", does: "Next in the list", action: () => step(1), repeats: true },
  { keys: ["k", "ArrowUp"], label: "k or ↑", does: "Previous in the list", action: () => step(-1), repeats: true },
  {
    keys: ["x"],
    label: "x",
    does: "Tick it, while selecting",
    action: () => press("li:focus-within > [type=checkbox]"),
  },
  { keys: ["e"], label: "e", does: "Edit the open memory", action: () => press("[name=edit]") },
  { keys: ["t"], label: "t", does: "Tag it", action: () => document.getElementById("add-tag")?.focus() },
  { keys: ["a"], label: "a", does: "Archive it, or what is ticked", action: () => press("[name=archive]") },
  { keys: ["l"], label: "l", does: "Link it", action: () => press("[name=link]") },
  { keys: ["g"], label: "g", does: "Show its graph", action: () => press("#graph") },
  {
    keys: ["Delete", "#"],
    label: "Delete or #",
    does: "Move it, or what is ticked, to the trash",
    action: () => press("[name=delete]"),
  },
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
    if (key === "Escape") target.closest(/** @type {"main"} */ ("main, aside"))?.focus();
    if (target.id !== "search" || !["ArrowDown", "Enter"].includes(key)) return;
    event.preventDefault();
    return step(1);
  }
  // Outside the list, the arrows scroll as they always do.
  if (key.startsWith("Arrow") && !target.closest(".rows")) return;
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
  if (!shortcut) return;
  event.preventDefault();
  if (shortcut.repeats || !event.repeat) void shortcut.action();
}

export function showShortcuts() {
  const rows = SHORTCUTS.flatMap(({ label, does }) => [h("dt", null, h("kbd", null, label)), h("dd", null, does)]);
  showDialog({ title: "Keyboard" }, h("dl", { class: "facts" }, rows));
}

async function search() {
  if (!document.getElementById("search")) go(addressOf("memories"));
  else if (!document.getElementById("search")?.checkVisibility({ visibilityProperty: true })) closePane();
  // By then, that has been rendered.
  await Promise.resolve();
  const input = /** @type {HTMLInputElement | null} */ (document.getElementById("search"));
  input?.focus();
  input?.select();
}

/** @param {1 | -1} direction From what is open, it opens the next. */
function step(direction) {
  const rows = [...document.querySelectorAll("main a.row")].filter((row) => row instanceof HTMLElement);
  const isInPane = document.activeElement?.closest(".detail");
  const next =
    rows[
      rows.findIndex((row) => (isInPane ? row.ariaCurrent : row.parentElement?.matches(":focus-within"))) + direction
    ];
  if (!next) return direction < 0 && !isInPane ? document.getElementById("search")?.focus() : undefined;
  next.scrollIntoView({ block: "nearest" });
  if (isInPane) go(next.getAttribute("href") ?? "");
  else next.focus();
}

/** @param {string} selector */
function press(selector) {
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.click();
}

function close() {
  if (place.value.view === "graph") go(addressOf("memories", { key: place.value.key, in: place.value.in }));
  else if (document.getElementById("detail")) closePane();
}
