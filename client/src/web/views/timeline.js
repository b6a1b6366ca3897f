// A bar for each month, which filters by it.

import { useGet } from "../core/book.js";
import { memories, monthName, nextMonth } from "../core/format.js";
import { narrow } from "../parts/controls.js";
import { box, span } from "../parts/elements.js";
import { h } from "../vendor/preact.js";

/** A longer gap is drawn as this many months, so that one stray date does not squeeze the rest. */
const LONGEST_GAP = 12;

/**
 * The bars are radio buttons, so they are one stop for Tab, and the arrows move between them.
 * @param {{ filter: object, chosen: string }} props
 */
export function Timeline({ filter, chosen }) {
  /** @type {Answer<{ months: Month[] }>} */
  const { data } = useGet("/api/timeline", { ...filter, zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const all = withGaps(data?.months.toReversed() ?? []);
  const [first, last] = [all.at(0), all.at(-1)];
  // It keeps its room while it loads, so that the list below does not jump.
  if (!first || !last) return box("timeline");
  const most = all.reduce((most, { count }) => Math.max(most, count), 1);

  /** @param {Month} entry */
  function bar({ month, count }) {
    const [label, checked] = [`${monthName(month)}: ${memories(count)}`, month === chosen];
    const radio = h("input", {
      type: "radio",
      name: "month",
      "aria-label": label,
      checked,
      onClick: () => narrow({ month: checked ? "" : month }),
    });
    const fill = h("span", { class: "fill", style: { height: `${(100 * count) / most}%` } });
    return count > 0 ? h("label", { key: month, title: label }, radio, fill) : h("span", { key: month });
  }
  return box(
    "timeline",
    h("div", { class: "bars", role: "radiogroup", "aria-label": "Timeline" }, all.map(bar)),
    box("ends", span("", monthName(first.month)), first !== last && span("", monthName(last.month))),
  );
}

/** @param {Month[]} months Oldest first. */
function withGaps(months) {
  return months.flatMap((entry, index) => {
    const run = [entry];
    const following = months[index + 1]?.month ?? "";
    for (let month = nextMonth(entry.month); month < following && run.length <= LONGEST_GAP; month = nextMonth(month)) {
      run.push({ month, count: 0 });
    }
    return run;
  });
}
