// The address says all that is on screen, as in #/memories/KEY?q=ferry&tag=travel. So a reload, Back
// and a bookmark lead to the same place.

import { Cell } from "./cell.js";

/** What is open beside a view. */
const NOTHING_OPEN = { key: "", in: "", chat: "", document: "", part: "" };

/** @type {Place} */
const START = {
  ...{ view: "memories", book: "", edit: "", ...NOTHING_OPEN },
  ...{
    q: "",
    tag: "",
    type: "",
    project: "",
    month: "",
    archived: "",
    exact: "",
    more: "",
    order: "",
    page: "",
    select: "",
  },
  ...{ at: "", plan: "", preview: "", kind: "", depth: "" },
};

export const place = new Cell(read());
for (const event of ["popstate", "hashchange"]) addEventListener(event, () => isPlace() && place.set(read()));

/** The address that the server prints holds its key instead. */
export function isPlace() {
  return !location.hash.startsWith("#key=");
}

/** @returns {Place} */
function read() {
  const [, view, key = "", query] = /^#\/([^/?]+)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const given = [...new URLSearchParams(`key=${key}&${query}`)].filter(([name]) => name in START);
  return { ...START, ...Object.fromEntries(given), view: view ?? START.view };
}

/** @param {Partial<Place>} changes To the present place. */
export function addressWith(changes) {
  const { view, key, ...rest } = { ...place.value, ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  return `#/${view}${key && `/${encodeURIComponent(key)}`}${query && `?${query}`}`;
}

/**
 * A view of the present book, with nothing else set.
 * @param {string} view
 * @param {Partial<Place>} [settings]
 */
export function addressOf(view, settings = {}) {
  return addressWith({ ...START, book: place.value.book, view, ...settings });
}

/** @param {Partial<Place>} what To open beside the present view, in place of what is open. */
export function addressOpening(what) {
  return addressWith({ ...NOTHING_OPEN, ...what });
}

/** @param {string} address */
export function go(address) {
  history.pushState(null, "", address);
  place.set(read());
}

/** @param {string} address Takes the place of the present one, so that Back passes over that. */
export function replace(address) {
  history.replaceState(null, "", address);
  place.set(read());
}

/** Differs for places that show different lists, whatever is open beside them. */
export function listAddress() {
  return addressOpening({ edit: "", select: "" });
}

/** @param {string} text A number from the address, where anything may stand. */
export function counted(text) {
  return /^[1-9]\d{0,7}$/.test(text) ? Number(text) : 1;
}
