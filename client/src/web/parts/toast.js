// One line at the foot of the page that says what happened, and offers to undo it.

import { Cell } from "../core/cell.js";
import { failure } from "../core/failure.js";
import { h } from "../vendor/preact.js";
import { span, withCode } from "./elements.js";

const SHOWN_FOR_MS = 20_000;

const shown = new Cell(/** @type {{ message: string, undo?: () => Promise<unknown> } | undefined} */ (undefined));
let timer = 0;

/**
 * @param {string} message
 * @param {() => Promise<unknown>} [undo] It may return what to say afterwards.
 */
export function toast(message, undo) {
  shown.set({ message, undo });
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_FOR_MS);
}

export async function undoLast() {
  const undo = shown.value?.undo;
  if (!undo) return;
  toast("Undoing…");
  const retry = (/** @type {unknown} */ error) => toast(failure(error), undo);
  await undo().then((outcome) => toast(typeof outcome === "string" ? outcome : "Undone"), retry);
}

function dismiss() {
  shown.set(undefined);
}

export function Toast() {
  const { message, undo } = shown.use() ?? {};
  return h(
    "div",
    { class: "toast", role: "status" },
    message && span("", withCode(message)),
    undo && h("button", { onClick: undoLast }, "Undo"),
    message && h("button", { onClick: dismiss, "aria-label": "Dismiss" }, "×"),
  );
}
