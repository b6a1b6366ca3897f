// The page's modal dialogs.

import { isPlace } from "../core/address.js";
import { Cell } from "../core/cell.js";
import { areDraftsSafe } from "../core/drafts.js";
import { TROUBLE } from "../core/failure.js";
import { connection } from "../core/live.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { useAction } from "./controls.js";
import { box, notice, problem } from "./elements.js";

const NO_ROOM = "The browser has no room to keep this draft. Save or copy it before you leave.";

export const shownDialog = new Cell(/** @type {Children} */ (null));

export function closeDialog() {
  shownDialog.set(null);
}

// It was about the place that has been left.
addEventListener("popstate", () => isPlace() && closeDialog());

/**
 * @typedef {object} Form
 * @property {string} title
 * @property {string} [verb] Without one, there is nothing to submit.
 * @property {() => Promise<unknown>} [submit] If it fails, the dialog stays and says why.
 * @property {(() => void) | null} [close] With null, it cannot be closed.
 * @property {boolean} [isDestructive]
 * @property {Children} [aside] Stands before its buttons.
 * @property {Children} [children]
 */

/** @type {(form: Form, ...children: Children[]) => Children} */
export const dialog = (form, ...children) => h(Dialog, { key: form.title, ...form }, ...children);

/** @type {(form: Form, ...children: Children[]) => void} */
export const showDialog = (form, ...children) => shownDialog.set(dialog(form, ...children));

/** @param {Form} props */
function Dialog({ title, verb, submit, close = closeDialog, isDestructive, aside, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [error, setError] = useState();
  const [isBusy, run] = useAction(/** @type {(error: unknown) => void} */ (setError));
  const state = connection.use();
  const open = () => element.current?.showModal();
  useLayoutEffect(open, []);

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    setError(undefined);
    return submit && run(submit);
  }
  /** @param {KeyboardEvent & { currentTarget: HTMLFormElement }} event */
  function onKeyDown({ key, ctrlKey, metaKey, currentTarget }) {
    if (key === "Enter" && (ctrlKey || metaKey) && !isDestructive) currentTarget.requestSubmit();
  }
  // What is typed now would be neither sent nor kept.
  const onBeforeInput = (/** @type {Event} */ event) => isBusy && event.preventDefault();
  const isUnsafe = !areDraftsSafe.use();
  const buttons = box(
    "buttons",
    aside,
    close && h("button", { type: "button", onClick: close }, verb ? "Cancel" : "Close"),
    verb &&
      h("button", { class: isDestructive ? "primary danger" : "primary", "aria-busy": isBusy || undefined }, verb),
  );
  const trouble = state === "lost" || state === "stuck" ? notice(TROUBLE[state], "urgent") : error && problem(error);
  const form = h(
    "form",
    { onSubmit, onKeyDown, onBeforeInput },
    h("h2", null, title),
    children,
    isUnsafe && notice(NO_ROOM),
    trouble,
    buttons,
  );
  return h("dialog", { ref: element, "aria-label": title, onClose: close ?? open }, form);
}
