use std::fmt::Write;

use anyhow::Result;
use waybook_core::{Calendar, Found, Hit, Key, Mode, Search, State};

use super::{AFTER, BEFORE, MEMORY_TYPE, PROJECT, TAG_MATCH, TAGS};
use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::{REPLY_CHARS, as_data, excerpt, fair_share, preview};
use crate::mcp::schema::Kind::{Boolean, Integer, Number, OneOf, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional};
use crate::mcp::session::Call;
use crate::reports::{score_parts, search_notes};

pub(super) const TOOL: Tool = Tool {
    name: "memory_search",
    profile: Profile::Core,
    effect: Effect::Reads,
    description: "Recall what was stored earlier, by meaning and keywords. Use it when a task \
        starts, and before you ask or decide something that may have come up before. Without a \
        query it gives the newest memories that match the filters.",
    parameters: &[
        optional("query", Text, "A question or some words"),
        optional("mode", OneOf(&MODES), "Default hybrid. exact finds a substring"),
        optional("limit", Integer, "1-100, default 10"),
        TAGS,
        TAG_MATCH,
        MEMORY_TYPE,
        PROJECT,
        optional("time_expr", Text, "When it was stored: yesterday, last week, March 2024"),
        AFTER,
        BEFORE,
        optional("include_archived", Boolean, ""),
        optional("include_superseded", Boolean, ""),
        optional("quality_boost", Number, "0-1: how much ratings count"),
        optional("rerank", Boolean, "Slower, with a better first hit"),
        optional("include_debug", Boolean, "Show the parts of each score"),
        optional("max_response_chars", Integer, "Default 16000"),
    ],
    // No hit is dropped for a low score, so `fallback` has nothing to widen.
    unlisted: &["store", "agent_id", "end_date", "time_in_query", "fallback"],
    run,
};

const MODES: [&str; 4] = ["hybrid", "semantic", "exact", "ranked"];

const CUT_NOTICE: &str =
    "Truncated to fit. Read one whole with memory_list(content_hash), or lower the limit.";

/// Below this much text for each hit, dates, tags and scores give way.
const MIN_CONTENT_CHARS: usize = 60;

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let calendar = call.replica.calendar();
    let query = arguments.text("query")?.unwrap_or_default();
    let mode = arguments.choice("mode", &MODES)?.unwrap_or("hybrid");
    let mut search = read_search(arguments, &calendar)?;
    search.quality_boost = arguments.number("quality_boost", 0.0..=1.0)?.unwrap_or(0.0);
    if arguments.flag("time_in_query")?
        && let Some((window, rest)) = calendar.find_window(&query)
    {
        (search.filter.created, search.query) = (search.filter.created.intersect(window), rest);
    }
    let budget = match arguments.number("max_response_chars", 0.0..=1e9)? {
        None => REPLY_CHARS,
        Some(0.0) => usize::MAX,
        Some(chars) => chars as usize,
    };
    let shows_parts = arguments.flag("include_debug")?;
    let found = call.replica.search(&search)?;
    Ok(Reply { found: &found, query: &query, mode, shows_parts }.within(budget))
}

/// All of a search but its `quality_boost`, which REST spells otherwise.
pub(crate) fn read_search(arguments: &Arguments, calendar: &Calendar) -> Result<Search> {
    let mut search = Search::new(arguments.text("query")?.unwrap_or_default());
    search.mode = match arguments.choice("mode", &MODES)? {
        Some("semantic") => Mode::Semantic,
        Some("exact") => Mode::Exact,
        _ => Mode::Hybrid,
    };
    search.filter = arguments.filter(calendar)?;
    search.limit = arguments.integer("limit", 1..=100)?.unwrap_or(search.limit);
    search.include_archived = arguments.flag("include_archived")?;
    search.include_superseded = arguments.flag("include_superseded")?;
    search.rerank = arguments.flag("rerank")?;
    Ok(search)
}

struct Reply<'a> {
    found: &'a Found,
    query: &'a str,
    mode: &'a str,
    shows_parts: bool,
}

impl Reply<'_> {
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
            let _ = write!(text, " for query: '{}'", preview(self.query, 500));
        }
        for (hit, number) in hits.iter().zip(1..) {
            let content = excerpt(&as_data(&hit.memory.content), &hit.passage, share);
            let key = as_data(hit.memory.key.as_str());
            let _ = write!(text, "\n\n{number}. {content}\n   Hash: {key}");
            for line in self.details(hit).iter().filter(|_| has_details) {
                let _ = write!(text, "\n   {}", as_data(line));
            }
        }
        for note in search_notes(self.found).into_iter().chain(is_cut.then(|| CUT_NOTICE.into())) {
            let _ = write!(text, "\n\nNote: {note}");
        }
        text
    }

    fn details(&self, hit: &Hit) -> Vec<String> {
        let memory = &hit.memory;
        let keys = |keys: &[Key]| keys.iter().map(Key::as_str).collect::<Vec<_>>().join(", ");
        let mut lines = vec![format!("Created: {}", memory.created_at)];
        if !memory.tags.is_empty() {
            let _ = write!(lines[0], " [{}]", preview(&memory.tags.join(", "), 400));
        }
        lines.extend(memory.title().map(|title| format!("Title: {}", preview(title, 200))));
        if !self.query.is_empty() && self.mode != "exact" {
            lines.push(format!("Score: {:.3}", hit.score));
        }
        if self.shows_parts {
            lines.push(format!(
                "Debug: {}, quality {:.2}",
                score_parts(&hit.parts),
                memory.quality()
            ));
        }
        if memory.state() == State::Archived {
            lines.push("Archived".into());
        }
        if !memory.superseded_by.is_empty() {
            lines.push(format!("Superseded by: {}", keys(&memory.superseded_by)));
        }
        if !hit.rivals.is_empty() {
            let rivals = keys(&hit.rivals);
            lines
                .push(format!("Conflict: {rivals} replaces the same memory; delete the wrong one"));
        }
        lines
    }
}
