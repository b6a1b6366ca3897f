// Turns dropped files into memories, one file after another.

import { withQuery } from "../api.js";
import { field } from "../dialogs.js";
import { box, button, h, heading } from "../dom.js";
import { count, failure } from "../format.js";
import { withProgress } from "../parts/progress.js";

/** The server's limit. A browser hides the refusal of an upload that it is still sending. */
const MOST_MEBIBYTES = 100;

const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: pick });
const tags = h("input", { placeholder: "handbook" });
const project = h("input");
const log = h("div", { className: "stack", ariaLive: "polite" });
const zone = box(
  "dropzone",
  h("h2", {}, "Drop files anywhere on this page"),
  h("p", { className: "muted" }, `Text, code, Markdown, HTML, PDF, DOCX, JSON and CSV, up to ${MOST_MEBIBYTES} MiB each.`),
  button("Choose files", () => picker.click()),
  picker,
);
const again = "A file takes the place of an earlier one with its name and project: passages that it lacks go to the trash.";

/** @type {View} */
export const ingestView = {
  element: h(
    "section",
    { className: "stack" },
    heading("Add files", "Each is cut into passages that agents can find."),
    box("fields", field("Tags for the passages", tags), field("Their project", project)),
    zone,
    h("p", { className: "muted small" }, again),
    log,
  ),
  refresh: () => undefined,
};

let queue = Promise.resolve();

function pick() {
  ingestFiles(picker.files ?? []);
  picker.value = "";
}

/** @param {Iterable<File>} files */
export function ingestFiles(files) {
  for (const file of files) {
    const status = box("stack", h("p", { className: "muted" }, "Waiting"));
    const path = withQuery("/api/ingest", { name: file.name, tags: tags.value, project: project.value });
    log.prepend(box("card", h("h2", {}, file.name), status));
    queue = queue
      .then(() => ingest(file, path, status))
      .catch((error) => status.replaceChildren(h("p", { className: "problem" }, failure(error))));
  }
}

/**
 * @param {File} file
 * @param {string} path
 * @param {HTMLElement} status
 */
async function ingest(file, path, status) {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) throw new Error(`the file is too large: the limit is ${MOST_MEBIBYTES} MiB`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("it cannot be read; for a folder, run `waybook ingest FOLDER`");
  });
  /** @type {Ingested} */
  const { chunks, warnings } = await withProgress(status, path, file);
  const outcome = [
    `${count(chunks.stored, "passage")} stored`,
    chunks.unchanged > 0 && `${chunks.unchanged} here already`,
    chunks.removed > 0 && `${chunks.removed} moved to the trash`,
    chunks.left_deleted > 0 && `${chunks.left_deleted} left in the trash`,
  ];
  status.append(h("p", {}, outcome.filter(Boolean).join(", ")), ...warnings.map((note) => box("notice", failure(note))));
}
