// Turns dropped files into documents, one after another, and takes a change to a document back.

import { Cell } from "../core/cell.js";
import { watched } from "../parts/progress.js";

/** The server's limit. A browser hides the refusal of an upload that it is still sending. */
export const MOST_MEBIBYTES = 100;

/** @typedef {{ book: Book, name: string, bar?: Children, ingested?: Ingested, error?: unknown, isUndone?: boolean }} Upload */

/** Newest first. */
export const uploads = new Cell(/** @type {Upload[]} */ ([]));
let queue = Promise.resolve();

/** @type {(upload: Upload, news: Partial<Upload>) => void} */
function note(upload, news) {
  Object.assign(upload, news);
  uploads.set([...uploads.value]);
}

/** @type {(book: Book, files: Iterable<File>, filing: object) => void} */
export function upload(book, files, filing) {
  for (const file of files) {
    const entry = { book, name: file.name };
    uploads.set([entry, ...uploads.value]);
    queue = queue.then(() => send(entry, file, filing)).catch((error) => note(entry, { error }));
  }
}

/** @type {(entry: Upload, file: File, filing: object) => Promise<void>} */
async function send(entry, file, filing) {
  if (file.size > MOST_MEBIBYTES * 2 ** 20) throw new Error(`it is larger than ${MOST_MEBIBYTES} MiB; split it`);
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error("it cannot be read; for a folder, run `waybook ingest FOLDER`");
    });
  const given = { name: file.name, by_text: true, ...filing };
  /** @type {Ingested} */
  const ingested = await watched(
    (bar) => note(entry, { bar }),
    (sending) => entry.book.change("POST", "/api/ingest", given, { ...sending, file }),
  );
  note(entry, { ingested });
}

/** @type {(book: Book, replaced: Replaced) => Promise<unknown>} */
export function putDocumentBack(book, { document, before, digest }) {
  return book.change("PUT", "/api/document", { name: document, chunks: before, if_digest: digest });
}

/** @type {(entry: Upload, replaced: Replaced) => Promise<void>} */
export async function undoUpload(entry, replaced) {
  await putDocumentBack(entry.book, replaced);
  note(entry, { isUndone: true });
}
