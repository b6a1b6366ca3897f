// A text, with the words that it has gained and lost beside another.

import { diffArrays } from "../vendor/diff.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { paragraph } from "./elements.js";

const PATIENCE_MS = 150;
/** Finding the words of scripts without spaces is slow. */
const MOST_SEGMENTED = 50_000;
/** So much of an unchanged stretch is shown on either side of a change. */
const CONTEXT = 200;
/** With less in common, marks between the few shared words would only be noise. */
const ALIKE = 0.3;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @typedef {{ text: string, tag?: "ins" | "del" }} Piece */

/** @param {string} text */
function words(text) {
  return text.length > MOST_SEGMENTED ? text.split(/(\s+)/) : Array.from(segmenter.segment(text), (it) => it.segment);
}

/** @type {(from: string, to: string) => Piece[]} */
function compare(from, to) {
  const whole = [
    { value: [from], removed: true },
    { value: [to], added: true },
  ];
  const changes = diffArrays(words(from), words(to), { timeout: PATIENCE_MS }) ?? whole;
  /** @type {Piece[]} */
  const pieces = [];
  let [lost, gained] = ["", ""];
  for (const { value, added, removed } of [...changes, { value: [], added: false, removed: false }]) {
    const text = value.join("");
    // Changes with only a space between them read better as one.
    const joins = !added && !removed && text === " " && lost !== "" && gained !== "";
    if (removed || joins) lost += text;
    if (added || joins) gained += text;
    if (added || removed || joins) continue;
    pieces.push({ text: lost, tag: "del" }, { text: gained, tag: "ins" }, { text });
    [lost, gained] = ["", ""];
  }
  return pieces.filter((piece) => piece.text);
}

/** @type {(one: string, other: string) => boolean} */
export function areAlike(one, other) {
  const shared = compare(one, other).reduce((sum, { text, tag }) => sum + (tag ? 0 : text.trim().length), 0);
  return shared >= ALIKE * Math.min(one.length, other.length);
}

/** @param {{ from: string, to: string, hides?: "ins" | "del" }} props */
export function Difference({ from, to, hides }) {
  const pieces = useMemo(() => compare(from, to), [from, to]);
  const [isWhole, setWhole] = useState(false);
  /** @param {Piece} piece */
  function show({ text, tag }) {
    if (tag) return tag !== hides && h(tag, null, text);
    if (isWhole || text.length < 4 * CONTEXT) return text;
    const gap = h(
      "button",
      { type: "button", class: "small", onClick: () => setWhole(true) },
      "Show the unchanged text",
    );
    return [text.slice(0, CONTEXT), "… ", gap, " …", text.slice(-CONTEXT)];
  }
  return paragraph("content", pieces.map(show));
}
