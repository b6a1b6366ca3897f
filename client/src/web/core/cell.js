// State that lives outside any component.

import { useLayoutEffect, useState } from "../vendor/hooks.js";

/** @template Value */
export class Cell {
  /** @type {Set<(value: Value) => void>} */
  #listeners = new Set();

  /** @param {Value} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {Value} value */
  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Its value, for a component, which is rendered again when that changes. */
  use() {
    const [, show] = useState(this.value);
    useLayoutEffect(() => {
      this.#listeners.add(show);
      show(this.value);
      return () => void this.#listeners.delete(show);
    }, []);
    return this.value;
  }
}
