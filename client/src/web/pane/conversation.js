// A chat, read as a conversation.

import { erase, forget } from "../actions/erasing.js";
import { addressOpening, counted, place } from "../core/address.js";
import { useBook, useGet } from "../core/book.js";
import { count, moment } from "../core/format.js";
import { button, pager } from "../parts/controls.js";
import { box, link, paragraph, prose, span, whenLoaded } from "../parts/elements.js";
import { projectName } from "../parts/rows.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const PAGE_SIZE = 20;

/** @param {{ id: string, hit?: number }} props It opens at the exchange with the number `hit`. */
export function Conversation({ id, hit }) {
  const book = useBook();
  const { part } = place.use();
  const shown = useRef(/** @type {HTMLElement | null} */ (null));
  const paging = { page: part ? counted(part) : Math.ceil((hit ?? 1) / PAGE_SIZE), page_size: PAGE_SIZE };
  /** @type {Answer<{ chat: Chat, exchanges: Exchange[] }>} */
  const answer = useGet(`/api/chats/${encodeURIComponent(id)}`, paging);
  useLayoutEffect(() => {
    if (shown.current?.previousElementSibling) shown.current.scrollIntoView();
    else document.getElementById("detail")?.scrollTo(0, 0);
  }, [answer.data?.exchanges[0]?.content_hash]);

  /** @type {(exchange: Exchange, index: number) => Children} */
  function turn({ content_hash: key, started_at, request, answers, files }, index) {
    const isHit = (paging.page - 1) * PAGE_SIZE + index + 1 === hit;
    const eraseIt = book.mayErase && isHit && button("Erase…", () => erase(book, [key]), { class: "small quiet" });
    return h(
      "article",
      { key, class: "exchange", "aria-current": isHit || undefined, ref: isHit ? shown : undefined },
      box("meta", span("", moment(started_at)), isHit && span("badge urgent", "Your match"), eraseIt),
      request && box("request", span("unseen", "You: "), prose(request)),
      answers.map((text) => box("answer", span("unseen", "The agent: "), prose(text))),
      files.length > 0 && paragraph("muted small", `Changed ${files.join(", ")}`),
    );
  }
  return whenLoaded(answer, ({ chat, exchanges }) => [
    box("toolbar", book.mayErase && button("Forget this chat…", () => forget(book, chat), { class: "danger" })),
    h("h2", { dir: "auto" }, chat.title),
    box(
      "meta",
      chatFacts(chat),
      chat.parent && link(addressOpening({ chat: chat.parent }), "The chat that started it"),
    ),
    box("exchanges", exchanges.map(turn)),
    pager({ ...paging, total: chat.exchanges }, ["Earlier", "Later"], "part"),
  ]);
}

/** @param {Chat} chat */
export function chatFacts({ client, project, branch, exchanges, is_subagent }) {
  return [
    span("", client),
    projectName(project),
    branch && span("", branch),
    span("", count(exchanges, "exchange")),
    is_subagent && span("badge", "Sub-agent"),
  ];
}
