// Adding files, and what became of each.

import { MOST_MEBIBYTES, undoUpload, upload, uploads } from "../actions/uploading.js";
import { addressOf } from "../core/address.js";
import { useBook } from "../core/book.js";
import { drafts, useDraft } from "../core/drafts.js";
import { sentence } from "../core/failure.js";
import { count, listed } from "../core/format.js";
import { button, field } from "../parts/controls.js";
import { closeDialog, showDialog } from "../parts/dialog.js";
import { box, card, heading, link, notice, paragraph, problem } from "../parts/elements.js";
import { useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

/** @param {Book} book */
const draftName = (book) => `filing of files/${book.name}`;

/** @type {(book: Book, files: File[]) => void} With the tags and the project that are typed in this view. */
export function addFiles(book, files) {
  const start = () => upload(book, files, drafts.value[draftName(book)] ?? {});
  if (!book.mention) return start();
  async function submit() {
    closeDialog();
    start();
  }
  showDialog(
    { title: `Add ${count(files.length, "file")}${book.mention}?`, verb: "Add", submit },
    paragraph("", "All members of that book will get the text."),
  );
}

export function Ingest() {
  const book = useBook();
  const [typed, setTyped] = useDraft(draftName(book), { tags: "", project: "" });
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  /** @param {{ currentTarget: HTMLInputElement }} event */
  function onChange({ currentTarget }) {
    addFiles(book, [...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  }
  return box(
    "stack",
    heading("Add files", "Each is cut into passages that agents can find."),
    !book.mayWrite && notice("You can only read this book."),
    box(
      "fields",
      field("Tags for the passages", typed.tags, (tags) => setTyped({ ...typed, tags }), { placeholder: "handbook" }),
      field("Their project", typed.project, (project) => setTyped({ ...typed, project })),
    ),
    box(
      "dropzone",
      h("h2", null, "Drop files anywhere on this page"),
      paragraph("muted", `Text, code, Markdown, HTML, PDF, DOCX, JSON and CSV, up to ${MOST_MEBIBYTES} MiB each.`),
      button("Choose files", () => picker.current?.click(), { disabled: !book.mayWrite }),
      h("input", { type: "file", multiple: true, hidden: true, ref: picker, onChange }),
    ),
    paragraph(
      "muted small",
      "A file takes the place of a document that has its name and at least half of whose text it has kept. Any other stays.",
    ),
    h("div", { class: "stack reversed", "aria-live": "polite" }, uploads.use().toReversed().map(report)),
  );
}

/** @param {import("../actions/uploading.js").Upload} entry */
function report(entry) {
  const { book, name, bar, ingested, error, isUndone } = entry;
  if (!ingested || isUndone)
    return card(name, error ? problem(error) : (bar ?? paragraph("muted", isUndone ? "Undone" : "Waiting")));
  const { chunks, warnings, placed } = ingested;
  if (chunks.processed === 0) return card(name, notice("It has no text, so nothing was added."));
  const outcome = listed([
    `${count(chunks.stored, "passage")} stored`,
    chunks.unchanged > 0 && `${chunks.unchanged} here already`,
    chunks.removed > 0 && `${chunks.removed} moved to the trash`,
    chunks.left_deleted > 0 && `${chunks.left_deleted} left in the trash`,
  ]);
  const where = link(addressOf("documents", { book: book.name, document: placed.document }), placed.document);
  return card(
    name,
    box(
      "line",
      box(
        "",
        paragraph("", outcome),
        paragraph("muted small", placed.before.length > 0 ? "It replaced " : "Added as ", where),
      ),
      button("Undo", () => undoUpload(entry, placed)),
    ),
    warnings.map((note) => notice(sentence(note))),
  );
}
