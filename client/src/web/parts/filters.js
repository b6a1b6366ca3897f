// The search box, and the filters under it.

import { box, button, h, render } from "../dom.js";
import { monthName, nextMonth } from "../format.js";

/** What the user has asked to see. */
export const asked = { query: "", tag: "", type: "", project: "", month: "", archived: false, exact: false, page: 1 };

/** The filter as the server takes it, but for the month. */
export function filter() {
  const { tag, type, project, archived } = asked;
  const tags = tag ? [tag] : undefined;
  return { tags, memory_type: type, project, store: "all", include_archived: archived, include_superseded: false };
}

export function monthWindow() {
  return asked.month ? { after: `${asked.month}-01`, before: `${nextMonth(asked.month)}-01` } : {};
}

/** @param {(changes: Partial<typeof asked>) => unknown} ask */
export function filterBar(ask) {
  const input = h("input", {
    id: "search",
    type: "search",
    ariaLabel: "Search",
    placeholder: "Search by meaning or by words",
    autocomplete: "off",
    maxLength: 4000,
    oninput: () => ask({ query: input.value.trim() }),
  });
  const controls = box("filters");

  /** @type {(name: "tag" | "type" | "project", names: Names) => HTMLElement | false} */
  const menu = (name, names) => {
    const chosen = asked[name];
    const isMissing = chosen && !names.some((it) => it.name === chosen);
    const options = [...(isMissing ? [{ name: chosen, count: 0 }] : []), ...names].map((it) =>
      h("option", { value: it.name, selected: it.name === chosen }, `${it.name} (${it.count.toLocaleString()})`),
    );
    const select = h(
      "select",
      { ariaLabel: `Filter by ${name}`, className: chosen && "set", onchange: () => ask({ [name]: select.value }) },
      h("option", { value: "" }, `Any ${name}`),
      options,
    );
    return options.length > 0 && select;
  };
  /** @type {(name: "archived" | "exact", label: string) => HTMLElement} */
  const toggle = (name, label) => button(label, () => void ask({ [name]: !asked[name] }), { ariaPressed: `${asked[name]}` });

  /** @type {Names[]} */
  let choices = [];

  /** @param {Overview} overview */
  function show({ tags, types, projects }) {
    // An open menu would close if it were built again for new counts.
    if (!document.activeElement?.matches(".filters select")) choices = [tags, types, projects];
    render(controls, [choices, { ...asked, query: "", page: 0 }], () => [
      menu("tag", tags),
      menu("type", types),
      menu("project", projects),
      toggle("archived", "With archived"),
      toggle("exact", "Exact text"),
      asked.month && button(`${monthName(asked.month)} ×`, () => ask({ month: "" }), { className: "set" }),
    ]);
  }
  return { element: h("div", { className: "search", role: "search" }, input, controls), show };
}
