// What is typed stays in the browser's storage until it is saved or discarded.

import { Cell } from "./cell.js";

const PREFIX = "waybook-draft ";

/** By name. */
export const drafts = new Cell(stored());
/** False once the storage is full. */
export const areDraftsSafe = new Cell(true);
// Another tab has typed.
addEventListener("storage", () => drafts.set(stored()));

/** @returns {Record<string, unknown>} */
function stored() {
  const items = Object.entries(localStorage).filter(([name]) => name.startsWith(PREFIX));
  return Object.fromEntries(items.map(([name, json]) => [name.slice(PREFIX.length), JSON.parse(json)]));
}

/**
 * @param {string} name
 * @param {unknown} value Without one, the draft is dropped.
 */
export function setDraft(name, value) {
  drafts.set({ ...drafts.value, [name]: value });
  if (value === undefined) return localStorage.removeItem(PREFIX + name);
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    areDraftsSafe.set(true);
  } catch {
    areDraftsSafe.set(false);
  }
}

/**
 * @template Value
 * @param {string} name
 * @param {Value} untouched
 * @returns {[Value, (value?: Value) => void]}
 */
export function useDraft(name, untouched) {
  const draft = /** @type {Value | undefined} */ (drafts.use()[name]);
  const isUntouched = (/** @type {unknown} */ value) => JSON.stringify(value) === JSON.stringify(untouched);
  return [draft ?? untouched, (value) => setDraft(name, isUntouched(value) ? undefined : value)];
}
