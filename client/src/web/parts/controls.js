// Buttons, fields and pagers.

import { addressWith, counted, go, place, replace } from "../core/address.js";
import { failure } from "../core/failure.js";
import { useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { box, emptyState, span } from "./elements.js";
import { toast } from "./toast.js";

/**
 * Runs one action at a time, and passes over what is asked meanwhile.
 * @param {(error: unknown) => void} [onFailure]
 * @returns {[boolean, (action: () => unknown) => Promise<void>]}
 */
export function useAction(onFailure = (error) => toast(failure(error))) {
  const isRunning = useRef(false);
  const [isBusy, setBusy] = useState(false);
  /** @param {() => unknown} action */
  async function run(action) {
    if (isRunning.current) return;
    setBusy((isRunning.current = true));
    try {
      await action();
    } catch (error) {
      onFailure(error);
    }
    setBusy((isRunning.current = false));
  }
  return [isBusy, run];
}

/** @param {{ action: () => unknown, attributes: object, children?: Children }} props */
function Button({ action, attributes, children }) {
  const [isBusy, run] = useAction();
  return h(
    "button",
    { type: "button", "aria-busy": isBusy || undefined, onClick: () => run(action), ...attributes },
    children,
  );
}

/** @type {(label: string, action: () => unknown, attributes?: object) => Children} */
export const button = (label, action, attributes = {}) => h(Button, { key: label, action, attributes }, label);

/**
 * @param {string} label
 * @param {string} value
 * @param {(value: string) => void} set
 * @param {{ rows?: number, [attribute: string]: unknown }} [attributes] With rows, it takes several lines.
 */
export function field(label, value, set, attributes = {}) {
  const onInput = (/** @type {Typed} */ event) => set(event.currentTarget.value);
  const shared = { "aria-label": label, value, onInput, dir: "auto", autocomplete: "off", ...attributes };
  return h(
    "label",
    { class: "field" },
    label,
    h(attributes.rows ? "textarea" : "input", /** @type {object} */ (shared)),
  );
}

/**
 * @param {string} label
 * @param {string} value
 * @param {[string, string][]} options Values, each with its label.
 * @param {(value: string) => void} choose
 * @param {object} [attributes]
 */
export function menu(label, value, options, choose, attributes = {}) {
  const onChange = (/** @type {Typed} */ event) => choose(event.currentTarget.value);
  const choices = options.map(([value, text]) => h("option", { key: value, value }, text));
  return h("select", { "aria-label": label, value, onChange, ...attributes }, choices);
}

/** @param {Partial<Place>} changes To a list's filters, which also lead back to its first page. */
export function narrow(changes) {
  go(addressWith({ page: "", more: "", ...changes }));
}

/** @type {(label: string, name: keyof Place) => Children} */
export function toggle(label, name) {
  const isOn = place.value[name] !== "";
  return h("button", { "aria-pressed": isOn, onClick: () => narrow({ [name]: isOn ? "" : "1" }) }, label);
}

/** @param {string} placeholder */
export function searchBox(placeholder) {
  // Back leads to before the query, and not through each of its letters.
  const onInput = (/** @type {Typed} */ { currentTarget: { value } }) =>
    (place.value.q && value ? replace : go)(addressWith({ q: value, page: "", more: "" }));
  const rules = { autocomplete: "off", maxLength: 4000, dir: /** @type {const} */ ("auto") };
  return h("input", {
    id: "search",
    type: "search",
    "aria-label": "Search",
    placeholder,
    value: place.value.q,
    onInput,
    ...rules,
  });
}

/**
 * @param {{ page: number, page_size: number, total: number }} list
 * @param {[string, string]} [labels]
 * @param {keyof Place} [name] Where the address has the page.
 */
export function pager({ page, page_size: size, total }, [back, on] = ["Previous", "Next"], name = "page") {
  const last = Math.max(1, Math.ceil(total / size));
  /** @param {number} to The new page starts at its top, and so does the keyboard. */
  function turnTo(to) {
    document.activeElement?.closest(/** @type {"main"} */ ("main, aside"))?.focus();
    go(addressWith({ [name]: to > 1 ? `${to}` : "" }));
  }
  /** @type {(label: string, to: number) => Children} */
  const turn = (label, to) => button(label, () => turnTo(to), { disabled: to < 1 || to > last });
  const [from, to, all] = [(page - 1) * size + 1, Math.min(page * size, total), total].map((it) => it.toLocaleString());
  const range = page > last ? "Past the end" : `${from}–${to} of ${all}`;
  return (
    (last > 1 || page > 1) &&
    box("pager", turn(back, Math.min(page - 1, last)), span("muted", range), turn(on, page + 1))
  );
}

/**
 * @template Item
 * @param {{ items: Item[], first: number, show: (item: Item) => Children }} props
 */
function Abridged({ items, first, show }) {
  const [shown, setShown] = useState(first);
  const more = items.length - shown;
  const showMore = () => setShown(shown + Math.max(100, shown));
  return [
    items.slice(0, shown).map(show),
    more > 0 && button(`Show ${more.toLocaleString()} more`, showMore, { class: "small more" }),
  ];
}

/** @type {<Item>(items: Item[], first: number, show: (item: Item) => Children) => Children} */
export const abridged = (items, first, show) =>
  h(/** @type {typeof Abridged<typeof items[0]>} */ (Abridged), { items, first, show });

/** @param {{ text: string }} props */
function Copyable({ text }) {
  const code = useRef(/** @type {HTMLElement | null} */ (null));
  const [label, setLabel] = useState("Copy");
  async function copy() {
    // Where the clipboard is out of reach, the text is at least selected.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    setLabel(
      (await navigator.clipboard?.writeText(text).then(
        () => "Copied",
        () => "",
      )) || "Selected",
    );
  }
  return box("copyable", h("code", { ref: code }, text), h("button", { type: "button", onClick: copy }, label));
}

/** @type {(text: string) => Children} A command or secret, with a button that copies it. */
export const copyable = (text) => h(Copyable, { text });

/**
 * A list that is all here, as the address filters and pages it.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} textOf
 * @param {(items: Item[]) => Children} show
 */
export function filtered(items, textOf, show) {
  const [query, page, size] = [place.value.q.trim().toLowerCase(), counted(place.value.page), 100];
  const fitting = items.filter((item) => textOf(item).toLowerCase().includes(query));
  if (fitting.length === 0) return emptyState(query ? "No match" : "None yet", query && "Try fewer letters.");
  return [show(fitting.slice((page - 1) * size, page * size)), pager({ page, page_size: size, total: fitting.length })];
}
