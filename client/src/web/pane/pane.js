// What is open beside a view: a memory, a chat or a document.

import { addressOpening, go } from "../core/address.js";
import { memoryPath, useGet } from "../core/book.js";
import { whenLoaded } from "../parts/elements.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { Conversation } from "./conversation.js";
import { Document } from "./document.js";
import { WholeMemory } from "./memory.js";

export function closePane() {
  go(addressOpening({}));
}

/** @param {{ here: Place }} props It is made anew for each, so that no button acts on what was open before. */
export function Pane({ here: { key, chat, document } }) {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => element.current?.focus(), []);
  return h(
    "aside",
    {
      id: "detail",
      class: "detail",
      ref: element,
      tabIndex: -1,
      "aria-label": key ? "Memory" : chat ? "Chat" : "Document",
    },
    key ? h(Hit, { hash: key }) : chat ? h(Conversation, { id: chat }) : h(Document, { name: document }),
    h("button", { class: "quiet close", "aria-label": "Close", onClick: closePane }, "×"),
  );
}

/** @param {{ hash: string }} props */
function Hit({ hash }) {
  /** @type {Answer<Memory>} */
  const answer = useGet(memoryPath(hash), { include_trashed: true });
  return whenLoaded(answer, (memory) =>
    memory.chat ? h(Conversation, { id: memory.chat.id, hit: memory.chat.number }) : h(WholeMemory, { memory }),
  );
}
