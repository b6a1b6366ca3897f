// One line at the foot of the page that says what happened, and offers to undo it.

import { button, h, span } from "./dom.js";
import { announceChange } from "./navigation.js";

const SHOWN_FOR_MS = 12_000;

export const toastArea = h("div", { className: "toast", role: "status" });

/** @type {(() => Promise<unknown>) | undefined} */
let lastUndo;
let timer = 0;

/**
 * @param {string} message
 * @param {() => Promise<unknown>} [undo]
 */
export function toast(message, undo) {
  lastUndo = undo;
  const offer = undo ? [button("Undo", undoLast)] : [];
  toastArea.replaceChildren(span("", message), ...offer, button("×", dismiss, { ariaLabel: "Dismiss" }));
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_FOR_MS);
}

export async function undoLast() {
  const undo = lastUndo;
  if (!undo) return;
  lastUndo = undefined;
  await undo();
  toast("Undone");
  announceChange();
}

function dismiss() {
  lastUndo = undefined;
  toastArea.replaceChildren();
}
