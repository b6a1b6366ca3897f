use std::fmt::Write;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Found, Hit, InChat, State};

use crate::mcp::tool::Reply;
use crate::ops::{self, Call, Mode};
use crate::reports::{
    REPLY_CHARS, as_data, author, conflict, day, excerpt, fair_share, is_rated_down, joined,
    on_one_line, preview, score_parts, search_notes, short_key,
};

const CUT_NOTICE: &str =
    "Truncated to fit. Read one whole with memory_list(content_hash), or lower the limit.";
const CHAT_NOTICE: &str = "memory_list(content_hash) gives an exchange whole, and those around it.";

/// Of a hit that does not fit, this is enough to see so.
const WEAK_CHARS: usize = 100;
/// Of a long text after the best, the part that matches.
const FURTHER_CHARS: usize = 400;
/// An exchange can run to pages, and is read whole by its hash.
const EXCHANGE_CHARS: usize = 1200;

/// Below this much text for each hit, dates, tags and scores give way.
const MIN_CONTENT_CHARS: usize = 60;

/// Recall what was stored earlier, by meaning and keywords. Use it when a task starts, and before
/// you ask or decide something that may have come up before. Without a query it gives the newest
/// memories that match the filters.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("unlisted" = [
    "store", "agent_id", "end_date", "stale_days", "time_in_query", "counts_as_use", "fallback",
]))]
pub(super) struct Arguments {
    #[serde(flatten)]
    request: ops::Search,
    /// Show the parts of each score
    include_debug: bool,
    /// Default 16000
    max_response_chars: Option<usize>,
    /// Also return the hits that do not fit
    fallback: bool,
}

pub(super) fn run(call: &Call, arguments: Arguments) -> Result<Reply> {
    let Arguments { mut request, include_debug: shows_parts, max_response_chars, fallback } =
        arguments;
    let (query, mode) =
        (request.query.clone().unwrap_or_default(), request.mode.unwrap_or_default());
    let is_ranked = mode != Mode::Exact && !query.trim().is_empty();
    request.only_fitting = is_ranked && request.limit.is_none() && !fallback;
    let is_terse = request.only_fitting && max_response_chars.is_none();
    let budget = max_response_chars.map_or(REPLY_CHARS, |it| if it == 0 { usize::MAX } else { it });
    let answer = Answer { found: call.search(request)?, query, mode, shows_parts, is_terse };
    // It has lines of its own that stored text could pose as, and sees to that itself.
    Ok(Reply { text: answer.within(budget), data: None })
}

struct Answer {
    found: Found,
    query: String,
    mode: Mode,
    shows_parts: bool,
    /// Whether the caller has left the reply's size to us.
    is_terse: bool,
}

impl Answer {
    /// Gives up text first, then details, and hits only if even their hashes do not fit.
    fn within(&self, budget: usize) -> String {
        let hits = &self.found.hits[..];
        let fewer = (0..=hits.len()).rev().map(|count| (&hits[..count], false, 0));
        for (hits, has_details, least) in
            std::iter::once((hits, true, MIN_CONTENT_CHARS)).chain(fewer)
        {
            let lengths: Vec<_> =
                hits.iter().map(|hit| as_data(&hit.memory.content).chars().count()).collect();
            let frame = |is_cut| self.render(hits, has_details, 0, is_cut).chars().count();
            let is_all = has_details && frame(false).saturating_add(lengths.iter().sum()) <= budget;
            if is_all {
                return self.render(hits, true, usize::MAX, false);
            }
            let share = budget.checked_sub(frame(true)).map(|room| fair_share(lengths, room));
            if let Some(share) = share.filter(|&share| share >= least) {
                return self.render(hits, has_details, share, true);
            }
        }
        excerpt(&self.render(&[], false, 0, true), &(0..0), budget)
    }

    fn render(&self, hits: &[Hit], has_details: bool, share: usize, is_cut: bool) -> String {
        let mut text = match self.found.hits.len() {
            0 => "No memories found".to_owned(),
            count => format!("Found {count} memories (mode: {})", self.mode),
        };
        if !self.query.is_empty() {
            let _ = write!(text, " for query: '{}'", preview(&self.query, 500));
        }
        for (hit, number) in hits.iter().zip(1..) {
            let share = match (self.is_terse, self.found.is_weak, number) {
                (true, true, _) => share.min(WEAK_CHARS),
                (true, false, 2..) => share.min(FURTHER_CHARS),
                _ if hit.chat.is_some() => share.min(EXCHANGE_CHARS),
                _ => share,
            };
            let content = excerpt(&as_data(&hit.memory.content), &hit.passage, share);
            let key = as_data(hit.memory.key.as_str());
            let _ = write!(text, "\n\n{number}. {content}\n   Hash: {key}");
            if let Some(InChat { chat, .. }) = &hit.chat {
                let project = chat.project.iter().map(|it| format!(", {it}")).collect::<String>();
                let facts = format!(
                    "{} ({}, {}{project})",
                    chat.id,
                    chat.client,
                    day(hit.memory.created_at)
                );
                let _ = write!(text, "\n   Chat: {}", on_one_line(&facts, 400));
            }
            if let Some(book) = &hit.memory.book {
                let _ = write!(text, "\n   Book: {}", on_one_line(book, 100));
            }
            for line in self.details(hit).iter().filter(|_| has_details) {
                let _ = write!(text, "\n   {}", as_data(line));
            }
        }
        let has_chats = has_details && hits.iter().any(|hit| hit.chat.is_some());
        let notice = is_cut.then_some(CUT_NOTICE).or(has_chats.then_some(CHAT_NOTICE));
        for note in search_notes(&self.found).into_iter().chain(notice.map(Into::into)) {
            let _ = write!(text, "\n\nNote: {note}");
        }
        text
    }

    fn details(&self, hit: &Hit) -> Vec<String> {
        let memory = &hit.memory;
        let mut lines = vec![format!("Created: {}", memory.created_at)];
        if let Some(InChat { chat, number, .. }) = &hit.chat {
            let whose = if chat.is_subagent { "a sub-agent's chat" } else { "the chat" };
            let (count, title) = (chat.exchanges, preview(&chat.title, 100));
            let _ = write!(lines[0], ", exchange {number} of {count} in {whose} \"{title}\"");
        }
        if !memory.tags.is_empty() {
            let _ = write!(lines[0], " [{}]", preview(&memory.tags.join(", "), 400));
        }
        lines.extend(
            hit.other_project
                .as_ref()
                .filter(|_| hit.chat.is_none())
                .map(|it| format!("Project: {}", preview(it, 200))),
        );
        lines.extend(author(memory).map(|name| format!("Author: {name}")));
        lines.extend(memory.location().map(|it| format!("File: {}", preview(&it, 300))));
        lines.extend(memory.title().map(|title| format!("Title: {}", preview(title, 200))));
        if !self.query.is_empty() && self.mode != Mode::Exact {
            lines.push(format!("Score: {:.3}", hit.score));
        }
        if self.shows_parts {
            let (parts, quality) = (score_parts(&hit.parts), memory.quality());
            lines.push(format!("Debug: {parts}, quality {quality:.2}"));
        }
        if memory.state() == State::Archived {
            lines.push("Archived".into());
        }
        if !memory.superseded_by.is_empty() {
            lines.push(format!("Superseded by: {}", joined(&memory.superseded_by, ", ")));
        }
        if !hit.later.is_empty() {
            let later = Vec::from_iter(hit.later.iter().map(short_key)).join(", ");
            lines.push(format!("May be outdated: see the later {later}"));
        }
        lines.extend(is_rated_down(memory).then(|| "Rated down: it has misled before".into()));
        lines.extend(conflict(&hit.rivals).map(|it| it + "; delete the wrong one"));
        lines
    }
}
