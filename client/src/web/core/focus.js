// Keeps the keyboard's place: when the focused element goes, the nearest that is left takes over.

/** @type {(Element | null | undefined)[]} Who would take over, best first. */
let heirs = [];
/** @type {typeof heirs} The same from before any dialog opened. */
let underDialogs = [];

export function keepFocus() {
  addEventListener("focusin", ({ target }) => {
    if (!(target instanceof Element)) return;
    if (target.closest("dialog")) heirs = [target, target.closest("dialog"), ...underDialogs];
    else heirs = underDialogs = [target, ...around(target), document.querySelector("main")];
  });
  new MutationObserver(handOver).observe(document.body, { childList: true, subtree: true });
}

/** @param {Element} element */
function around(element) {
  const pane = element.closest(".detail");
  const item = pane ? document.querySelector("main li:has(.row[aria-current])") : element.closest("li");
  const items = [...(item?.closest("main")?.querySelectorAll("li") ?? [])];
  const near = item ? [0, 1, -1].map((step) => items[items.findIndex((it) => it === item) + step]) : [];
  return [element.closest("article"), pane, ...near.map((it) => it?.querySelector("a"))];
}

function handOver() {
  if (document.activeElement !== document.body) return;
  const heir = heirs.find((it) => it?.checkVisibility({ visibilityProperty: true }) && !it.matches(":disabled"));
  if (heir instanceof HTMLElement) heir.focus();
}

/** The second half of a double click, or a key that is held, would act on whatever comes next, unseen. */
export function ignoreRepeats() {
  /** @param {Event} event */
  function ignore(event) {
    if (!(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), { capture: true });
}
