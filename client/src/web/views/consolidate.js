// Consolidation: see what it would do, do just that, and undo it.

import { addressWith, replace } from "../core/address.js";
import { useBook, useGet, useLoaded } from "../core/book.js";
import { count, lastPart, listed, memories, moment, monthName } from "../core/format.js";
import { abridged, button, menu } from "../parts/controls.js";
import { box, card, heading, notice, paragraph, span, whenLoaded } from "../parts/elements.js";
import { progress, STARTING, useProgress } from "../parts/progress.js";
import { toast } from "../parts/toast.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const PATH = "/api/consolidation";
const PLANS = {
  weekly: "Weekly: link related memories and summarise clusters",
  monthly: "Monthly: the same over more time, and archive what has faded",
  quarterly: "Quarterly: the same for older memories",
  yearly: "Yearly: the same for the oldest",
  retain: "Retention: sum up old decisions by month, and archive old sessions",
};

const closePreview = () => replace(addressWith({ preview: "" }));

/** @param {ViewProps} props */
export function Consolidate({ here }) {
  const book = useBook();
  const plan = here.plan in PLANS ? here.plan : "weekly";
  const [bar, watch] = useProgress();
  /** @param {string} if_digest */
  async function run(if_digest) {
    closePreview();
    /** @type {Consolidation} */
    const { totals } = await watch((sending) => book.change("POST", PATH, { plan, if_digest }, sending));
    toast(`Done: ${effects(totals) || "nothing changed"}`);
  }
  return box(
    "stack",
    heading("Consolidate", "Keeps recall sharp. Nothing is destroyed, and every run can be undone."),
    box(
      "plan",
      menu("Plan", plan, Object.entries(PLANS), (plan) => replace(addressWith({ plan, preview: "" }))),
      button("Preview", () => replace(addressWith({ preview: "1" })), { class: "primary", disabled: Boolean(bar) }),
    ),
    bar || (here.preview && h(Preview, { key: plan, plan, run })),
    h(Runs, null),
  );
}

/** @param {{ plan: string, run: (digest: string) => Promise<void> }} props It follows the book as that changes. */
function Preview({ plan, run }) {
  const book = useBook();
  const [step, onStep] = useState(/** @type {Step} */ (STARTING));
  /** @type {Answer<Consolidation>} */
  const answer = useLoaded((book, signal) => book.read("POST", PATH, { plan, dry_run: true }, { signal, onStep }));
  if (!answer.isCurrent) return progress(step, closePreview);
  return whenLoaded(answer, ({ groups, totals, without_vectors, digest }) => {
    const changes = effects(totals);
    const lines = [
      totals.sessions > 0 && `Archive ${count(totals.sessions, "old session")}`,
      totals.forgotten > 0 && `Archive ${memories(totals.forgotten)} that faded from use`,
      ...groups.map(({ kind, month, project, sources }) => [
        `One summary of ${sources} ${month ? `${kind} from ${monthName(month)}` : "related memories"}`,
        project && span("muted", ` in ${lastPart(project)}`),
      ]),
    ];
    return card(
      changes ? `Preview: ${changes}` : "There is nothing to do",
      paragraph("muted", `It looked at ${memories(totals.processed)}. Nothing has changed yet.`),
      without_vectors && notice(`Links and clusters are left out: ${without_vectors}.`),
      box(
        "",
        abridged(lines.filter(Boolean), 10, (line) => paragraph("small", line)),
      ),
      changes && book.mayWrite && button("Run it", () => run(digest), { class: "primary" }),
    );
  });
}

function Runs() {
  const book = useBook();
  /** @type {Answer<{ runs: Run[] }>} */
  const answer = useGet(`${PATH}/runs`);
  /** @param {Run} past */
  function entry({ left: { run, unarchived, summaries_removed, summaries_restored, links_removed }, record }) {
    const undo = () => book.change("POST", `${PATH}/undo`, { run }).then(() => toast("The run is undone"));
    const what = record
      ? listed([record.horizon ?? "retention", record.is_unfinished && "not finished"])
      : "on another device, or long ago";
    const left = effects({
      associations: links_removed,
      summaries: summaries_removed,
      replaced: summaries_restored,
      forgotten: unarchived,
    });
    const words = box("", `${moment(run)} · ${what}`, paragraph("muted small", left));
    return h("div", { key: run, class: "line" }, words, book.mayWrite && button("Undo this run", undo));
  }
  return whenLoaded(
    answer,
    ({ runs }) => runs.length > 0 && card("Runs, with what is left of each", abridged(runs, 10, entry)),
  );
}

/** @param {Partial<Totals>} totals */
function effects({
  associations = 0,
  summaries = 0,
  replaced = 0,
  decisions = 0,
  reflexions = 0,
  sessions = 0,
  forgotten = 0,
}) {
  const archived = decisions + reflexions + sessions + forgotten;
  return listed([
    associations > 0 && count(associations, "new link"),
    summaries > 0 && count(summaries, "summary", "summaries"),
    replaced > 0 && count(replaced, "outdated summary trashed", "outdated summaries trashed"),
    archived > 0 && `${memories(archived)} archived`,
  ]);
}
