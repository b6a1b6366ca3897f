// The main view: search as you type, or browse by time.

import { call, oneAtATime, withQuery } from "../api.js";
import { box, emptyState, h, render, span } from "../dom.js";
import { count } from "../format.js";
import { asked, filter, filterBar, monthWindow } from "../parts/filters.js";
import { markOpenRow, PAGE_SIZE, pageByDay, row, ROW_CHARS } from "../parts/list.js";
import { timeline } from "../parts/timeline.js";
import { welcome } from "../parts/welcome.js";

const MOST_HITS = 30;
/** A part of a score is named from this many standard deviations on. */
const NOTABLE = 0.5;
/** Below this cosine, being the closest memory does not make one close. */
const CLOSE_MEANING = 0.25;
/** Words that search passes over, and that would only clutter the text if they were marked. */
const FILLER = /^(and|are|but|can|did|does|for|from|has|have|how|not|our|that|the|this|was|wh(at|en|ere|ich|o|y)|with|you)$/;

const bar = filterBar(ask);
const months = box("timeline");
const results = box("results");

/** @type {Overview | undefined} */
let known;

/** @type {View} */
export const memoriesView = {
  element: h("section", {}, bar.element, months, results),
  async refresh(overview) {
    if (overview === known) return markOpenRow();
    known = overview;
    await load();
  },
};

/** @param {Partial<typeof asked>} changes */
function ask(changes) {
  Object.assign(asked, { page: 1 }, changes);
  return load();
}

const load = oneAtATime(async () => {
  if (!known) return;
  const isEmpty = known.counts.memories === 0 && !asked.query;
  bar.element.hidden = isEmpty && known.chats === 0;
  bar.show(known);
  months.hidden = isEmpty || asked.query !== "";
  if (isEmpty) render(results, "welcome", () => [welcome()]);
  else await (asked.query ? search(asked.query) : Promise.all([browse(), showTimeline()]));
  markOpenRow();
});

async function showTimeline() {
  /** @type {{ months: Month[] }} */
  const reply = await call("GET", withQuery("/api/timeline", filter()));
  render(months, [reply, asked.month], () => timeline(reply.months, asked.month, (month) => ask({ month })));
}

/** @returns {Promise<void>} */
async function browse() {
  const query = { ...filter(), ...monthWindow(), page: asked.page, page_size: PAGE_SIZE, max_chars: ROW_CHARS };
  /** @type {MemoryPage} */
  const list = await call("GET", withQuery("/api/memories", query));
  if (list.memories.length === 0 && asked.page > 1) {
    asked.page = 1;
    return browse();
  }
  const nothing = emptyState("Nothing here", "No memory passes these filters. Archived ones are left out unless you ask.");
  render(results, list, () => (list.total === 0 ? [nothing] : pageByDay(list, (page) => ask({ page }))));
}

/** @param {string} query */
async function search(query) {
  const options = { ...filter(), ...monthWindow(), n_results: MOST_HITS, max_chars: ROW_CHARS, counts_as_use: false };
  /** @type {(mode: string) => Promise<Found>} */
  const find = (mode) => call("POST", "/api/search", { query, mode, ...options });
  let isExact = asked.exact;
  let found = await find(isExact ? "exact" : "hybrid");
  // Half a word means nothing yet, but it can be found as it is.
  if (!isExact && (found.is_weak || found.results.length === 0)) {
    const literal = await find("exact");
    if (literal.results.length > 0) [found, isExact] = [literal, true];
  }
  const pattern = isExact ? query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : startsOfWords(query);
  const hits = found.results.length;
  const summary = hits === MOST_HITS ? `The best ${hits} matches` : count(hits, "match", "matches");
  render(results, [found, pattern], () => [
    found.notes.map((note) => box("notice", note)),
    hits === 0
      ? emptyState("No match", "Try other words, or fewer filters.")
      : h("h2", { className: "day", ariaLive: "polite" }, summary),
    found.results.map((hit) => {
      const remarks = [hit.rivals.length > 0 && span("badge urgent", "Conflict"), why(hit, isExact)];
      return row(hit.memory, { pattern, remarks });
    }),
  ]);
}

/** @param {string} query */
function startsOfWords(query) {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}_]{3,}/gu) ?? []).filter((word) => !FILLER.test(word));
  return words.map((word) => `(?<![a-z])${word}`).join("|");
}

/**
 * Names the two things that lifted a hit most. All the figures are in the tooltip.
 * @param {Hit} hit
 * @param {boolean} isExact
 */
function why({ parts, relevance_reason }, isExact) {
  if (isExact) return span("why", "exact text");
  /** @type {[string, number][]} */
  const reasons = [
    ["close in meaning", (parts.similarity ?? 0) >= CLOSE_MEANING ? Math.max(parts.meaning, NOTABLE) : 0],
    ["same words", parts.keywords > 0 ? Math.max(parts.keywords, NOTABLE) : 0],
    ["context", parts.context],
    ["same subject", parts.subject],
    ["from that date", parts.date],
  ];
  const named = reasons.filter(([, size]) => size >= NOTABLE).sort((a, b) => b[1] - a[1]);
  const text = named.slice(0, 2).map(([name]) => name).join(", ");
  return h("span", { className: text ? "why" : "why weak", title: relevance_reason }, text || "loosely related");
}
