// The page's frame: it shows the view that the address names, and keeps it up to date.

import { edit } from "./actions.js";
import { ApiError, call, keepKey, oneAtATime } from "./api.js";
import { field, showDialog } from "./dialogs.js";
import { box, button, h, render, span } from "./dom.js";
import { failure } from "./format.js";
import { handleKey, showShortcuts } from "./keyboard.js";
import { addressOf, place } from "./navigation.js";
import { detailPane, showDetail } from "./parts/detail.js";
import { markOpenRow } from "./parts/list.js";
import { toast, toastArea } from "./toast.js";
import { conflictsView } from "./views/conflicts.js";
import { consolidateView } from "./views/consolidate.js";
import { graphView } from "./views/graph.js";
import { ingestFiles, ingestView } from "./views/ingest.js";
import { memoriesView } from "./views/memories.js";
import { SYNC_STATES, syncView } from "./views/sync.js";
import { trashView } from "./views/trash.js";

const POLL_EVERY_MS = 1000;

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["memories", memoriesView],
  ["conflicts", conflictsView],
  ["trash", trashView],
  ["ingest", ingestView],
  ["consolidate", consolidateView],
  ["sync", syncView],
  ["graph", graphView],
]);

const links = h("nav", { ariaLabel: "Views" });
const main = h("main");
const trouble = h("div", { className: "trouble", role: "alert" });

/** @type {Overview | undefined} What the replica held at `stamp`. */
let overview;
let stamp = "";

const refresh = oneAtATime(async () => {
  try {
    /** @type {{ stamp: string }} */
    const latest = await call("GET", "/api/stamp");
    if (!overview || latest.stamp !== stamp) {
      // Counting a large replica takes a while, and the open memory need not wait for that.
      await Promise.all([call("GET", "/api/overview").then(show), showOpenMemory()]);
      stamp = latest.stamp;
    }
    trouble.textContent = "";
  } catch (error) {
    stamp = "";
    if (error instanceof ApiError && error.status === 401) return askForKey();
    trouble.textContent = `${failure(error)}. Trying again…`;
  }
});

/** @param {Overview} latest */
async function show(latest) {
  overview = latest;
  showLinks(latest);
  await showView().refresh(latest, place().key);
}

function showOpenMemory() {
  const { view, key } = place();
  return showDetail(view === "graph" ? "" : key);
}

function showView() {
  const view = VIEWS.get(place().view) ?? memoriesView;
  if (main.firstChild !== view.element) main.replaceChildren(view.element);
  return view;
}

/** @param {Overview} overview */
function showLinks({ counts, conflicts, sync }) {
  const current = place().view === "graph" ? "memories" : place().view;
  /** @type {(view: string, label: string, badge?: import("./dom.js").Child) => HTMLElement} */
  const link = (view, label, badge) =>
    h("a", { id: `to-${view}`, href: addressOf(view), ariaCurrent: view === current ? "page" : null }, label, badge);
  /** @type {(number: number, className?: string) => HTMLElement | false} */
  const tally = (number, className = "") => number > 0 && span(`tally ${className}`, number.toLocaleString());
  const state = { className: `dot ${sync.state}`, role: "img", ariaLabel: SYNC_STATES[sync.state] };
  render(links, [current, counts, conflicts, sync.state], () => [
    link("memories", "Memories", tally(counts.memories)),
    link("conflicts", "Conflicts", tally(conflicts, "urgent")),
    link("trash", "Trash", tally(counts.trashed)),
    link("ingest", "Add files"),
    link("consolidate", "Consolidate"),
    link("sync", "Sync", h("span", { ...state, title: state.ariaLabel })),
  ]);
}

function askForKey() {
  if (document.querySelector("dialog[open]")) return;
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  showDialog({
    title: "This page needs its key",
    body: [
      h("p", {}, "Open the address that ", h("code", {}, "waybook serve"), " printed, or enter the key here."),
      field("API key", input),
    ],
    verb: "Open",
    async submit() {
      keepKey(input.value.replace(/.*#key=/, ""));
      await call("GET", "/api/stamp");
      await refresh();
    },
  });
}

/** A fragment reaches no server and no log. It is taken out of the address at once. */
function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  keepKey(location.hash.slice("#key=".length));
  history.replaceState(null, "", "/");
  document.querySelector("dialog")?.close();
}

async function navigate() {
  takeKeyFromAddress();
  showView();
  markOpenRow();
  await (overview ? Promise.all([show(overview), showOpenMemory()]) : refresh());
}

async function keepPolling() {
  const started = performance.now();
  if (!document.hidden) await refresh();
  // While a large replica changes all the time, the page leaves the server most of its time.
  setTimeout(keepPolling, Math.max(POLL_EVERY_MS, 3 * (performance.now() - started)));
}

const sidebar = h(
  "header",
  { className: "sidebar" },
  h("a", { className: "brand", href: addressOf("memories") }, h("img", { src: "/web/icon.svg", alt: "" }), "Waybook"),
  button("New memory", () => edit(), { className: "primary" }),
  links,
  button("Keyboard shortcuts", showShortcuts, { className: "quiet help" }),
);
document.body.append(trouble, box("frame", sidebar, main, detailPane), toastArea);

addEventListener("hashchange", navigate);
addEventListener("waybook-change", refresh);
addEventListener("visibilitychange", refresh);
addEventListener("keydown", handleKey);
addEventListener("unhandledrejection", (event) => toast(failure(event.reason)));
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  location.hash = addressOf("ingest");
  ingestFiles(event.dataTransfer.files);
});

await navigate();
await keepPolling();
