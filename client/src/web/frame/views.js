// Every view, in the order of the menu.

import { Books } from "../views/books.js";
import { Chats } from "../views/chats.js";
import { Consolidate } from "../views/consolidate.js";
import { Documents } from "../views/documents.js";
import { Graph } from "../views/graph.js";
import { Ingest } from "../views/ingest.js";
import { Keys } from "../views/keys.js";
import { Memories } from "../views/memories.js";
import { Projects, Tags } from "../views/names.js";
import { Review } from "../views/review.js";
import { Sync } from "../views/sync.js";
import { Trash } from "../views/trash.js";

/** @typedef {{ name: string, label: string, show: (props: ViewProps) => Children }} View */

/** @type {View} */
const MEMORIES = { name: "memories", label: "Memories", show: Memories };

/** @type {View[][]} */
export const MENU = [
  [
    MEMORIES,
    { name: "review", label: "Review", show: Review },
    { name: "chats", label: "Chats", show: Chats },
    { name: "documents", label: "Documents", show: Documents },
    { name: "trash", label: "Trash", show: Trash },
  ],
  [
    { name: "projects", label: "Projects", show: Projects },
    { name: "tags", label: "Tags", show: Tags },
    { name: "ingest", label: "Add files", show: Ingest },
    { name: "consolidate", label: "Consolidate", show: Consolidate },
  ],
  [
    { name: "sync", label: "Sync", show: Sync },
    { name: "books", label: "Books", show: Books },
    { name: "keys", label: "Keys", show: Keys },
  ],
];

/** @type {(here: Place) => View} */
export function viewOf({ view, key }) {
  if (view === "graph" && key) return { name: "graph", label: MEMORIES.label, show: Graph };
  // Bookmarks may have the first release's name.
  return MENU.flat().find(({ name }) => name === (view === "conflicts" ? "review" : view)) ?? MEMORIES;
}
