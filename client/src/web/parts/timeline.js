// A bar for each month, which filters by it.

import { box, h, span } from "../dom.js";
import { memories, monthName, nextMonth } from "../format.js";

/** A longer gap is drawn as this many months, so that one stray date does not squeeze the rest. */
const LONGEST_GAP = 12;

/**
 * The bars are radio buttons, so they are one stop for Tab, and the arrows move between them.
 * @param {Month[]} months Newest first.
 * @param {string} chosen
 * @param {(month: string) => unknown} choose
 */
export function timeline(months, chosen, choose) {
  const all = withGaps(months.toReversed());
  const [first, last] = [all.at(0), all.at(-1)];
  if (!first || !last || first === last) return [];
  const most = all.reduce((most, { count }) => Math.max(most, count), 1);
  const bars = all.map(({ month, count }) => {
    const label = `${monthName(month)}: ${memories(count)}`;
    const fill = span("fill");
    fill.style.height = `${(100 * count) / most}%`;
    const radio = h("input", {
      type: "radio",
      name: "month",
      id: `month-${month}`,
      ariaLabel: label,
      checked: month === chosen,
      onclick: () => choose(month === chosen ? "" : month),
    });
    return count > 0 ? h("label", { title: label }, radio, fill) : span("");
  });
  return [
    h("div", { className: "bars", role: "radiogroup", ariaLabel: "Timeline" }, bars),
    box("ends", span("", monthName(first.month)), span("", monthName(last.month))),
  ];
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
