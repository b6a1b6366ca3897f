// The page's modal dialogs.

import { box, button, h } from "./dom.js";
import { failure } from "./format.js";

/**
 * Shows a form. It stays open, with all that was typed, until `submit` succeeds or it is cancelled.
 * @param {object} options
 * @param {string} options.title
 * @param {import("./dom.js").Child[]} options.body
 * @param {string} [options.verb] Without one, there is nothing to submit.
 * @param {() => Promise<unknown>} [options.submit]
 * @param {boolean} [options.isDestructive]
 */
export function showDialog({ title, body, verb, submit, isDestructive = false }) {
  const problem = h("p", { className: "problem", role: "alert" });
  const confirm = h("button", { className: isDestructive ? "primary danger" : "primary" }, verb);
  const buttons = box(
    "buttons",
    button(verb ? "Cancel" : "Close", () => dialog.close()),
    verb ? confirm : null,
  );
  const form = h("form", {}, h("h2", {}, title), body, problem, buttons);
  const dialog = h("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, form);

  form.onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    try {
      await submit?.();
      dialog.close();
    } catch (error) {
      problem.textContent = failure(error);
    }
    confirm.ariaBusy = null;
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isDestructive) form.requestSubmit();
  };
  // A stray Escape must not throw away a text.
  form.oninput = () => (dialog.oncancel = (event) => event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.ariaLabel = label;
  return h("label", { className: "field" }, label, control);
}
