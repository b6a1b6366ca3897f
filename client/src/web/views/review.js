// All that needs a person. Nothing in the list moves: what is settled stays, and what is new comes last.

import { erasures } from "../actions/erasing.js";
import { addressWith, counted, replace } from "../core/address.js";
import { useGet, useLoaded } from "../core/book.js";
import { memories } from "../core/format.js";
import { abridged, button, narrow } from "../parts/controls.js";
import { box, emptyState, heading, problem, span, whenLoaded } from "../parts/elements.js";
import { progress, STARTING } from "../parts/progress.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { Question } from "./question.js";

const KINDS = {
  "": "All",
  conflict: "Conflicts",
  outdated: "Outdated",
  duplicate: "Duplicates",
  credential: "Credentials",
};
/** Each step back compares this many times as many memories. */
const FURTHER = 5;

/** @param {Doubt} doubt */
const idOf = ({ memories }) => memories.map((it) => it.content_hash).join();

/** @param {ViewProps} props */
export function Review({ here: { kind, depth } }) {
  const [step, onStep] = useState(/** @type {Step} */ (STARTING));
  const erased = erasures.use();
  /** @type {Answer<{ conflicts: Conflict[] }>} */
  const conflicts = useGet("/api/conflicts");
  /** @type {Answer<{ doubts: Doubt[], examined: number, total: number }>} */
  const review = useLoaded(
    (book, signal) => book.read("GET", "/api/review", { depth: depth && counted(depth) }, { signal, onStep }),
    depth,
  );
  /** @type {Map<string, Doubt>} */
  const seen = useMemo(() => new Map(), [erased]);
  const { doubts = [], examined = 0, total = 0 } = review.data ?? {};

  /** @param {{ conflicts: Conflict[] }} reply */
  function show({ conflicts }) {
    /** @type {Doubt[]} */
    const open = [
      ...conflicts.map(
        ({ original, rivals }) => /** @type {const} */ ({ kind: "conflict", original, memories: rivals }),
      ),
      ...doubts,
    ];
    for (const doubt of open) seen.set(idOf(doubt), doubt);
    const openIds = new Set(open.map(idOf));
    /** @type {(doubts: Doubt[], kind: string) => Doubt[]} */
    const ofKind = (doubts, kind) => doubts.filter((doubt) => !kind || doubt.kind === kind);
    const tab = (/** @type {[string, string]} */ [name, label]) =>
      h(
        "button",
        { "aria-pressed": name === kind, onClick: () => narrow({ kind: name }) },
        label,
        span("tally", ofKind(open, name).length),
      );
    const shown = ofKind([...seen.values()], kind);
    return [
      box("filters", Object.entries(KINDS).map(tab)),
      abridged(shown, 20, (doubt) => h(Question, { key: idOf(doubt), doubt, isOpen: openIds.has(idOf(doubt)) })),
      shown.length === 0 &&
        review.data &&
        emptyState("Nothing needs you", "No conflicts, and nothing else of this kind."),
    ];
  }
  const further = button("Look further back", () => replace(addressWith({ depth: `${FURTHER * examined}` })));
  const reach =
    examined < total &&
    box(
      "line",
      span("muted", `The newest ${examined.toLocaleString()} of ${memories(total)} were compared with all.`),
      further,
    );
  return box(
    "stack",
    heading("Review", "What only you can settle. Each choice can be undone."),
    whenLoaded(conflicts, show),
    review.error ? problem(review.error) : review.isCurrent ? reach : progress(step),
  );
}
