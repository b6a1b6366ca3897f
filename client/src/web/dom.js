// Builds the page from elements and text nodes. Nothing here, or anywhere, parses markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...nodes(children));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  const present = children.flat().filter((child) => child || child === 0);
  return present.map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * @param {string} className
 * @param {(Child | Child[])[]} children
 */
export function box(className, ...children) {
  return h("div", { className }, ...children);
}

/**
 * @param {string} className
 * @param {(Child | Child[])[]} children
 */
export function span(className, ...children) {
  return h("span", { className }, ...children);
}

/**
 * It ignores clicks while its action runs, but stays focusable. A failure shows as a toast.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export function button(label, action, properties = {}) {
  const element = h("button", { type: "button", ...properties }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = null;
    }
  };
  return element;
}

/**
 * A view's title and what it is for, with its buttons.
 * @param {string} title
 * @param {string} purpose
 * @param {Child[]} buttons
 */
export function heading(title, purpose, ...buttons) {
  return h("header", { className: "heading" }, box("", h("h1", {}, title), h("p", {}, purpose)), buttons);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const rows = pairs.filter(([, value]) => value).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { className: "facts" }, rows);
}

/**
 * @param {string} title
 * @param {string} text
 */
export function emptyState(title, text) {
  return box("empty", h("h2", {}, title), h("p", {}, text));
}

/** @param {string} text A command or secret, with a button that copies it. */
export function copyable(text) {
  const code = h("code", {}, text);
  const copy = button("Copy", async () => {
    // Where the clipboard is out of reach, the text is at least selected.
    getSelection()?.selectAllChildren(code);
    await navigator.clipboard?.writeText(text);
    copy.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
  return box("copyable", code, copy);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills a container anew if its data has changed, so that a refresh disturbs no selection. The
 * focus stays on the element with the same id, or else the same label.
 * @param {HTMLElement} container
 * @param {unknown} data
 * @param {() => (Child | Child[])[]} build
 */
export function render(container, data, build) {
  const signature = JSON.stringify([data, new Date().toDateString()]);
  if (shown.get(container) === signature) return;
  shown.set(container, signature);
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren(...nodes(build()));
  if (!focused) return;
  const name = (/** @type {Element} */ element) => element.id || element.ariaLabel || element.textContent;
  const same = [...container.querySelectorAll(focused.tagName)].find((element) => name(element) === name(focused));
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}
