//! The library's outcomes in words, where every front end says the same.

mod brief;
mod consolidation;
mod excerpt;
mod recall;
mod terminal;
mod values;

pub(crate) use brief::{BRIEF_BUDGET, brief_report};
pub(crate) use consolidation::{
    cleanup_report, consolidation_report, recommendation, schedule_report, status_report,
    undo_report,
};
pub(crate) use excerpt::{REPLY_CHARS, as_data, excerpt, fair_share, preview};
pub(crate) use recall::{RECALL_BUDGET, recall_report};
pub(crate) use terminal::{harmless, is_steering, note};
pub(crate) use values::{
    SHORT_KEY_CHARS, day, joined, megabytes, minute, on_one_line, rounded, short_key,
};
use waybook_core::{
    Found, Health, Key, Memory, QualityReport, ScoreParts, Stored, SyncStatus, Verdict, Wait,
};

use crate::hints::Hints;
use crate::ops::{Call, Deleted};

pub(crate) const BACKEND: &str = "libsql";

pub(crate) fn score_parts(parts: &ScoreParts) -> String {
    let ScoreParts { meaning, keywords, context, subject, date, similarity, rerank, .. } = *parts;
    let named = [
        ("semantic similarity", similarity),
        ("meaning", Some(meaning)),
        ("keywords", Some(keywords)),
        ("context", Some(context)),
        ("subject", Some(subject)),
        ("date", Some(date)),
        ("rerank", rerank),
    ];
    let ScoreParts { project, kind, rating, change, .. } = *parts;
    let others = [("project", project), ("kind", kind), ("rating", rating), ("change", change)];
    let others = others.map(|(name, value)| (name, Some(value).filter(|&it| it != 0.0)));
    let shown = named
        .iter()
        .chain(&others)
        .filter_map(|(name, value)| Some(format!("{name} {:.2}", (*value)?)));
    shown.collect::<Vec<_>>().join(", ")
}

pub(crate) fn is_rated_down(memory: &Memory) -> bool {
    memory.ratings.last().is_some_and(|rating| rating.verdict == Verdict::Down)
}

/// What qualifies a search's answer.
pub(crate) fn search_notes(found: &Found) -> Vec<String> {
    let keywords_only = found.keywords_only.as_ref();
    let pending = found.unembedded;
    let notes = [
        keywords_only.map(|reason| format!("This search went by keyword only: {reason}.")),
        (pending > 0).then(|| {
            format!("{pending} memories are still being embedded, and match by keyword only.")
        }),
        found.not_reranked.as_ref().map(|reason| format!("The hits were not reranked: {reason}.")),
        found.is_weak.then(|| "Nothing fits well; these are only the nearest memories.".into()),
    ];
    let unread = found.unread_books.iter().map(|it| format!("A shared book was left out. {it}."));
    notes.into_iter().flatten().chain(unread).collect()
}

/// Who says that they wrote a memory of a shared book.
pub(crate) fn author(memory: &Memory) -> Option<String> {
    let name = memory.book.as_ref().and(memory.origin.as_ref())?.user.as_ref()?;
    Some(harmless(on_one_line(name, 60)))
}

pub(crate) fn conflict_notice(stored: &Stored) -> Option<String> {
    conflict(&stored.rivals).map(|it| format!("{it}, and is current too; delete the wrong one."))
}

pub(crate) fn conflict(rivals: &[Key]) -> Option<String> {
    let rivals = Some(joined(rivals, ", ")).filter(|it| !it.is_empty())?;
    Some(format!("Conflict: {rivals} replaces the same memory"))
}

/// What a delete has left in search, which its caller may not expect.
pub(crate) fn delete_notices(deleted: &Deleted) -> impl Iterator<Item = String> {
    let shared = (deleted.still_shared > 0).then(|| {
        let kept = memories(deleted.still_shared);
        format!("Other projects or stores keep {kept}, which only left this one.")
    });
    let stays = |key| format!("That version was outdated. The current one stays: {key}");
    shared.into_iter().chain(deleted.still_current.iter().map(stays))
}

pub(crate) fn quality_distribution(report: &QualityReport) -> String {
    let QualityReport { total, rated, average, high, medium, low, .. } = *report;
    let mut text = format!(
        "Quality Score Distribution Analysis\nTotal Memories: {total}\nRated: {rated}\n\
         Average Quality Score: {average:.3}\n\nHigh Quality (≥0.7): {high}\n\
         Medium Quality (0.5-0.7): {medium}\nLow Quality (<0.5): {low}"
    );
    for (title, keys) in [("Best", &report.best), ("Worst", &report.worst)] {
        if !keys.is_empty() {
            text += &format!("\n\n{title}:\n{}", joined(keys, "\n"));
        }
    }
    text
}

/// What is wrong, each with its remedy.
pub(crate) fn health_problems(health: &Health, call: &Call) -> Vec<String> {
    let Health { keywords_only, sync, waits, .. } = health;
    let problems = [
        keywords_only.as_ref().map(|reason| format!("Search goes by keyword only: {reason}.")),
        sync.last_error.as_ref().map(|it| format!("Sync fails: {}; {}.", it.message, it.remedy)),
        set_aside(sync, call.hints()).map(|(problem, remedy)| format!("{problem}: {remedy}.")),
    ];
    let others = waits.iter().map(wait_report).chain(call.shared_problems());
    problems.into_iter().flatten().chain(others).collect()
}

pub(crate) fn verdict(problems: &[String]) -> &'static str {
    if problems.is_empty() { "healthy" } else { "degraded" }
}

/// How many entries of the log cannot be read, and the remedy.
pub(crate) fn set_aside(status: &SyncStatus, hints: &Hints) -> Option<(String, String)> {
    let remedy = hints.with_step(status.set_aside_remedy?, status.set_aside_step);
    Some((count(status.set_aside, "log entry", "log entries") + " cannot be read", remedy))
}

pub(crate) fn wait_report(wait: &Wait) -> String {
    let process = wait.process.map_or("another process".into(), |id| format!("process {id}"));
    format!(
        "For now, {} waits for {process}. If that was stopped or paused, resume or end it.",
        wait.what
    )
}

/// "1 memory", "2 memories".
pub(crate) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

pub(crate) fn memories(number: usize) -> String {
    count(number, "memory", "memories")
}
