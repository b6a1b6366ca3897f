// What a search finds, and why.

import { addressWith, replace } from "../core/address.js";
import { useLoaded } from "../core/book.js";
import { count } from "../core/format.js";
import { button } from "../parts/controls.js";
import { box, emptyState, notice, span, whenLoaded } from "../parts/elements.js";
import { literal, memoryRow, PAGE, rows } from "../parts/rows.js";
import { h } from "../vendor/preact.js";

const [MOST_FITTING, MOST_HITS] = [30, 100];
/** A part of a score is named from this many standard deviations on. */
const NOTABLE = 0.5;
/** Below this cosine, being the closest memory does not make one close. */
const CLOSE_MEANING = 0.25;
/** Words that search passes over, and that would only clutter the text if they were marked. */
const FILLER =
  /^(and|are|but|can|did|does|for|from|has|have|how|not|our|that|the|this|was|wh(at|en|ere|ich|o|y)|with|you)$/;

/**
 * @param {object} props
 * @param {string} props.query
 * @param {Place} props.here
 * @param {object} props.filter
 * @param {(memory: Memory) => Children} [props.tick]
 * @param {{ current: string[] }} [props.keys] Is given those of the hits that can be selected.
 */
export function Hits({ query, here, filter, tick, keys = { current: [] } }) {
  const [isAskedExact, isAskedForMore] = [here.exact !== "", here.more !== ""];
  const limit = isAskedForMore ? MOST_HITS : MOST_FITTING;
  const search = {
    ...filter,
    query,
    n_results: limit,
    only_fitting: !isAskedForMore,
    max_chars: PAGE.max_chars,
    counts_as_use: false,
  };
  const answer = useLoaded(
    async (book, signal) => {
      /** @type {(mode: string) => Promise<Found>} */
      const find = (mode) => book.read("POST", "/api/search", { ...search, mode }, { signal });
      const found = isAskedExact ? undefined : await find("hybrid");
      // Half a word means nothing yet, but it can be found as it is.
      const exact = !found || found.is_weak || found.results.length === 0 ? await find("exact") : undefined;
      const isExact = !found || Boolean(exact?.results.length);
      return {
        .../** @type {Found} */ (isExact ? exact : found),
        isExact,
        pattern: isExact ? literal(query) : startsOfWords(query),
      };
    },
    [search, isAskedExact],
  );

  return whenLoaded(answer, ({ results, is_weak, notes, isExact, pattern }) => {
    const isOwn = (/** @type {Hit} */ hit) => !hit.chat && (hit.memory.book ?? "") === here.book;
    const shown = is_weak && !isAskedForMore ? [] : results;
    keys.current = (answer.isCurrent ? shown : []).filter(isOwn).map((hit) => hit.memory.content_hash);
    const title =
      is_weak || (isAskedForMore && !isExact) ? `The nearest ${shown.length}` : count(shown.length, "match", "matches");
    const hasMore = !isAskedForMore && (isExact ? results.length === limit : results.length > 0);
    return [
      notes.filter((note) => !note.startsWith("Nothing fits")).map((note) => notice(note)),
      h(
        "div",
        { role: "status" },
        shown.length > 0
          ? h("h2", { class: "day" }, title)
          : emptyState("No match", "Try other words, or fewer filters."),
      ),
      rows(
        shown.map((hit) =>
          memoryRow(hit.memory, { pattern, remarks: remarks(hit, isExact), tick: isOwn(hit) && tick?.(hit.memory) }),
        ),
      ),
      hasMore &&
        box(
          "pager",
          button(shown.length > 0 ? "Show more" : "Show the nearest anyway", () => replace(addressWith({ more: "1" }))),
        ),
    ];
  });
}

/** @param {string} query */
function startsOfWords(query) {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}_]{3,}/gu) ?? []).filter((word) => !FILLER.test(word));
  return words.map((word) => `(?<![a-z])${word}`).join("|");
}

/** @type {(hit: Hit, isExact: boolean) => Children} */
function remarks(hit, isExact) {
  const warning = hit.rivals.length > 0 ? "Conflict" : hit.later.length > 0 && "May be outdated";
  return [
    hit.chat && span("", hit.chat.client),
    warning && span("badge urgent", warning),
    isExact ? span("why", "exact text") : why(hit),
  ];
}

/** @param {Hit} hit Names the two things that lifted it most. All the figures are in the tooltip. */
function why({ parts, relevance_reason }) {
  /** @type {[string, number][]} */
  const reasons = [
    ["close in meaning", (parts.similarity ?? 0) >= CLOSE_MEANING ? Math.max(parts.meaning, NOTABLE) : 0],
    ["same words", parts.keywords > 0 ? Math.max(parts.keywords, NOTABLE) : 0],
    ["a later word on it", parts.change],
    ["context", parts.context],
    ["same subject", parts.subject],
    ["from that date", parts.date],
  ];
  const named = reasons.filter(([, size]) => size >= NOTABLE).sort((a, b) => b[1] - a[1]);
  const text = named
    .slice(0, 2)
    .map(([name]) => name)
    .join(", ");
  return h("span", { class: text ? "why" : "why weak", title: relevance_reason }, text || "loosely related");
}
