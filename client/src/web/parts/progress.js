// A long call's progress, with a way to stop it.

import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { button } from "./controls.js";
import { box, span } from "./elements.js";

export const STARTING = { task: "Starting", done: 0, total: null };

/** @type {(step: Step, stop?: () => void) => Children} */
export function progress({ task, done, total }, stop) {
  // A task of one step has nothing to count.
  const isCounted = total !== null && total > 1;
  const label = isCounted ? `${task}: ${done.toLocaleString()} of ${total.toLocaleString()}` : task;
  const bar = h("progress", { key: isCounted, "aria-label": "Progress", ...(isCounted && { value: done / total }) });
  return box("progress", bar, span("muted small", label), stop && button("Stop", stop));
}

/**
 * @template Reply
 * @param {(bar: Children) => void} show Is given the bar at each step, and in the end nothing.
 * @param {(sending: Sending) => Promise<Reply>} send
 */
export function watched(show, send) {
  const controller = new AbortController();
  const stop = () => controller.abort(new Error("stopped; what was done so far is kept"));
  const onStep = (/** @type {Step} */ step) => show(progress(step, stop));
  onStep(STARTING);
  return send({ onStep, signal: controller.signal }).finally(() => show(null));
}

/** @returns {[Children, <Reply>(send: (sending: Sending) => Promise<Reply>) => Promise<Reply>]} */
export function useProgress() {
  const [bar, setBar] = useState(/** @type {Children} */ (null));
  return [bar, (send) => watched(setBar, send)];
}
