// Past chats, the latest first, or the exchanges that fit a query.

import { counted } from "../core/address.js";
import { useGet } from "../core/book.js";
import { clock, day } from "../core/format.js";
import { copyable, pager, searchBox } from "../parts/controls.js";
import { box, card, heading, paragraph, span, whenLoaded } from "../parts/elements.js";
import { grouped, PAGE, row } from "../parts/rows.js";
import { chatFacts } from "../pane/conversation.js";
import { h } from "../vendor/preact.js";
import { Hits } from "./hits.js";

/** @param {ViewProps} props */
export function Chats({ here }) {
  const query = here.q.trim();
  return [
    heading("Chats", "What you and your agents said, from all of your clients."),
    searchBox("Search your chats"),
    query ? h(Hits, { query, here, filter: { source: "chats" } }) : h(Latest, { page: counted(here.page) }),
  ];
}

/** @param {{ page: number }} props */
function Latest({ page }) {
  const paging = { page, page_size: PAGE.page_size };
  /** @type {Answer<{ chats: Chat[], total: number }>} */
  const answer = useGet("/api/chats", paging);
  const entry = (/** @type {Chat} */ chat) =>
    row(
      { chat: chat.id },
      null,
      paragraph("text", chat.title),
      box("meta", span("", clock(chat.ended_at)), chatFacts(chat)),
    );
  const none = card(
    "No chats yet",
    paragraph("", "This reads the histories that your clients keep on this machine:"),
    copyable("waybook chats import"),
  );
  return whenLoaded(answer, ({ chats, total }) => [
    total === 0 && none,
    grouped(chats, (chat) => day(chat.ended_at), entry),
    pager({ ...paging, total }, ["Newer", "Older"]),
  ]);
}
