// A new list starts at its top, and Back and a reload return to where it was left.

import { useLayoutEffect } from "../vendor/hooks.js";
import { listAddress, place } from "./address.js";

/** Browsers limit how often the history may be written. */
const NOTE_AFTER_MS = 150;

/** @param {import("../vendor/preact.js").RefObject<HTMLElement | null>} scroller */
export function useScrollMemory(scroller) {
  const here = place.use();
  useLayoutEffect(() => {
    const [element, top] = [scroller.current, history.state?.top ?? 0];
    if (!element) return;
    // The list is not there yet, and so too short to scroll.
    const growth = new MutationObserver(restore);
    function restore() {
      element?.scrollTo(0, top);
      if (element && element.scrollTop >= top - 1) growth.disconnect();
    }
    growth.observe(element, { childList: true, subtree: true });
    restore();
    return () => growth.disconnect();
  }, [listAddress()]);

  useLayoutEffect(() => {
    let timer = 0;
    function note() {
      clearTimeout(timer);
      timer = setTimeout(() => history.replaceState({ top: scroller.current?.scrollTop }, ""), NOTE_AFTER_MS);
    }
    if (!history.state) note();
    scroller.current?.addEventListener("scroll", note);
    return () => {
      clearTimeout(timer);
      scroller.current?.removeEventListener("scroll", note);
    };
  }, [here]);
}
