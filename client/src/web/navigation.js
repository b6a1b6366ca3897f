// The address names a view and perhaps a memory, as in #/memories/KEY. Queries stay out of it, so
// they stay out of the browser's history.

export function place() {
  const [, view = "", key = ""] = location.hash.split("/");
  try {
    return { view: view || "memories", key: decodeURIComponent(key) };
  } catch {
    return { view, key: "" };
  }
}

/**
 * @param {string} view
 * @param {string} [key]
 */
export function addressOf(view, key = "") {
  return key ? `#/${view}/${encodeURIComponent(key)}` : `#/${view}`;
}

/** @param {string} key The memory to open beside the present view, or none. */
export function openMemory(key) {
  location.hash = addressOf(place().view, key);
}

/** Has the page show a change that it made itself, without waiting to hear of it. */
export function announceChange() {
  dispatchEvent(new Event("waybook-change"));
}
