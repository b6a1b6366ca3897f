//! The library's outcomes in words, where every front end says the same.

mod brief;
mod consolidation;
mod terminal;
mod values;

pub(crate) use brief::{BRIEF_BUDGET, brief_report};
pub(crate) use consolidation::{
    cleanup_report, consolidation_report, recommendation, schedule_report, status_report,
    undo_report,
};
pub(crate) use terminal::{harmless, is_steering, note};
pub(crate) use values::{SHORT_KEY_CHARS, day, minute, on_one_line, short_key};
use waybook_core::{Found, Health, Key, QualityReport, Replica, ScoreParts, State, Stored, Wait};

/// An error may quote an argument, which may be megabytes long.
const MESSAGE_CHARS: usize = 5000;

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
    let shown = named.iter().filter_map(|(name, value)| Some(format!("{name} {:.2}", (*value)?)));
    shown.collect::<Vec<_>>().join(", ")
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
    notes.into_iter().flatten().collect()
}

pub(crate) fn conflict_notice(stored: &Stored) -> Option<String> {
    let rivals = Vec::from_iter(stored.rivals.iter().map(Key::as_str)).join(", ");
    (!rivals.is_empty()).then(|| {
        format!(
            "Conflict: {rivals} replaces the same memory, and is current too; delete the wrong one."
        )
    })
}

/// What a delete of `keys` has left in search, which its caller may not expect.
pub(crate) fn delete_notices(replica: &Replica, keys: &[Key]) -> Vec<String> {
    let deleted = || keys.iter().filter_map(|key| replica.get(key.as_str()).ok());
    let shared = deleted().filter(|it| it.state() != State::Trashed).count();
    let mut notices = Vec::from_iter((shared > 0).then(|| {
        format!("Other projects or stores keep {}, which only left this one.", memories(shared))
    }));
    if let [only] = keys {
        let later = replica.versions(only.as_str()).map(|it| it.later).unwrap_or_default();
        let current =
            later.iter().filter(|it| it.superseded_by.is_empty() && it.state() != State::Trashed);
        notices.extend(
            current
                .map(|it| format!("That version was outdated. The current one stays: {}", it.key)),
        );
    }
    notices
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
            text += &format!(
                "\n\n{title}:\n{}",
                keys.iter().map(Key::as_str).collect::<Vec<_>>().join("\n")
            );
        }
    }
    text
}

/// What is wrong, each with its remedy.
pub(crate) fn health_problems(health: &Health) -> Vec<String> {
    let sync = &health.sync;
    let problems = [
        health
            .keywords_only
            .as_ref()
            .map(|reason| format!("Search goes by keyword only: {reason}.")),
        sync.last_error
            .as_ref()
            .map(|error| format!("Sync fails: {}; {}.", error.message, error.remedy)),
        sync.set_aside_remedy
            .map(|remedy| format!("{} log entries cannot be read: {remedy}.", sync.set_aside)),
    ];
    problems.into_iter().flatten().chain(health.waits.iter().map(wait_report)).collect()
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

/// An error's message, followed by the next step where the library knows one.
pub(crate) fn explain(error: &anyhow::Error) -> (String, Option<&'static str>) {
    let remedy = error.downcast_ref().and_then(waybook_core::Error::remedy);
    (format!("{:.MESSAGE_CHARS$}", format!("{error:#}")), remedy)
}
