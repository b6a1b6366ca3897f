// Shows a long call's progress, with a way to stop it.

import { callWithProgress } from "../api.js";
import { box, button, h, span } from "../dom.js";
import { announceChange } from "../navigation.js";

/**
 * @template Reply
 * @param {HTMLElement} container Holds the bar while the call runs.
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Reply>}
 */
export async function withProgress(container, path, body) {
  const controller = new AbortController();
  const bar = h("progress", { ariaLabel: "Progress" });
  const label = span("muted small", "Starting");
  const stop = button("Stop", () => controller.abort(new Error("stopped; what was done so far is kept")));
  container.replaceChildren(box("progress", bar, label, stop));

  /** @param {Step} step */
  function onStep({ task, done, total }) {
    // A task of one step has nothing to count.
    const isCounted = total !== null && total > 1;
    label.textContent = isCounted ? `${task}: ${done.toLocaleString()} of ${total.toLocaleString()}` : task;
    if (isCounted) bar.value = done / total;
    else bar.removeAttribute("value");
  }
  try {
    return await callWithProgress(path, body, { onStep, signal: controller.signal });
  } catch (error) {
    throw controller.signal.reason ?? error;
  } finally {
    container.replaceChildren();
    announceChange();
  }
}
