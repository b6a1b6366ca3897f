// Consolidation: see what it would do, do it, and undo it.

import { call } from "../api.js";
import { box, button, h, heading, render, span } from "../dom.js";
import { count, memories, moment, monthName } from "../format.js";
import { announceChange } from "../navigation.js";
import { withProgress } from "../parts/progress.js";
import { toast } from "../toast.js";

const PATH = "/api/consolidation";
const MOST_GROUPS = 30;
const PLANS = {
  weekly: "Weekly: link related memories and summarise clusters",
  monthly: "Monthly: the same over more time, and archive what has faded",
  quarterly: "Quarterly: the same for older memories",
  yearly: "Yearly: the same for the oldest",
  retain: "Retention: sum up old decisions by month, and archive old sessions",
};

const work = box("");
const preview = box("stack");
const history = box("stack");
const menu = h(
  "select",
  { ariaLabel: "Plan", onchange: () => preview.replaceChildren() },
  Object.entries(PLANS).map(([value, label]) => h("option", { value }, label)),
);

/** @type {View} */
export const consolidateView = {
  element: h(
    "section",
    { className: "stack" },
    heading("Consolidate", "Keeps recall sharp. Nothing is destroyed, and every run can be undone."),
    box("plan", menu, button("Preview", showPreview, { className: "primary" })),
    work,
    preview,
    history,
  ),
  async refresh() {
    /** @type {{ runs: Run[] }} */
    const { runs } = await call("GET", PATH);
    render(history, runs, () => [runs.length > 0 && box("card", h("h2", {}, "Runs on this device"), runs.map(pastRun))]);
  },
};

async function showPreview() {
  const plan = menu.value;
  preview.replaceChildren();
  /** @type {Consolidation} */
  const { groups, totals, without_vectors } = await withProgress(work, PATH, { plan, dry_run: true });
  const changes = effects(totals);
  const group = (/** @type {Consolidation["groups"][number]} */ { kind, month, project, sources }) => {
    const what = month ? `${sources} ${kind} from ${monthName(month)}` : `${sources} related memories`;
    return h("li", {}, `One summary of ${what}`, project && span("muted", ` · ${project}`));
  };
  preview.replaceChildren(
    box(
      "card",
      h("h2", {}, changes ? `Preview: ${changes}` : "There is nothing to do"),
      h("p", { className: "muted" }, `It looked at ${memories(totals.processed)}. Nothing has changed yet.`),
      without_vectors && box("notice", `Links and clusters are left out: ${without_vectors}.`),
      h("ul", {}, archiving(totals), groups.slice(0, MOST_GROUPS).map(group)),
      groups.length > MOST_GROUPS && h("p", { className: "muted" }, `And ${groups.length - MOST_GROUPS} more.`),
      changes && button("Run it", () => run(plan), { className: "primary" }),
    ),
  );
}

/** @param {Totals} totals */
function archiving({ sessions, forgotten }) {
  return [
    sessions > 0 && h("li", {}, `Archive ${count(sessions, "old session")}`),
    forgotten > 0 && h("li", {}, `Archive ${memories(forgotten)} that faded from use`),
  ];
}

/** @param {string} plan */
async function run(plan) {
  preview.replaceChildren();
  /** @type {Consolidation} */
  const { totals } = await withProgress(work, PATH, { plan });
  toast(`Done: ${effects(totals) || "nothing changed"}`);
}

/** @param {Run} past */
function pastRun({ run, horizon, totals }) {
  const undo = async () => {
    await call("POST", `${PATH}/undo`, { run });
    toast("The run is undone");
    announceChange();
  };
  const title = `${moment(run)} · ${horizon ?? "retention"}`;
  return box("line", box("", title, h("p", { className: "muted small" }, effects(totals))), button("Undo this run", undo));
}

/** @param {Totals} totals */
function effects({ associations, summaries, replaced, decisions, reflexions, sessions, forgotten }) {
  const archived = decisions + reflexions + sessions + forgotten;
  const parts = [
    associations > 0 && count(associations, "new link"),
    summaries > 0 && count(summaries, "summary", "summaries"),
    replaced > 0 && count(replaced, "outdated summary trashed", "outdated summaries trashed"),
    archived > 0 && `${memories(archived)} archived`,
  ];
  return parts.filter(Boolean).join(", ");
}
