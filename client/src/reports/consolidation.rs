//! Consolidation and clean-up in words. The labels are those of mcp-memory-service and Metis.

use waybook_core::{
    CleanupReport, Consolidation, ConsolidationStatus, Group, Key, Memory, Schedule, Totals, Undone,
};

use super::{count, memories};
use crate::ops::Advice;

/// A reply must stay short however large the store.
const LISTED: usize = 50;

pub(crate) fn consolidation_report(report: &Consolidation) -> String {
    let totals = report.totals;
    let (title, figures) = match report.horizon {
        Some(horizon) => (
            format!("Consolidation ({horizon})"),
            vec![
                ("Memories Processed", totals.processed),
                ("Memories Faded", totals.faded),
                ("Associations Discovered", totals.associations),
                ("Clusters Created", totals.clusters),
                ("Memories Compressed", totals.summarized),
                ("Memories Archived", totals.archived()),
            ],
        ),
        None => (
            "Retention".into(),
            vec![
                ("Decisions consolidated", totals.decisions),
                ("Sessions archived", totals.sessions),
                ("Reflexions consolidated", totals.reflexions),
                ("Summaries written", totals.summaries),
                ("Summaries replaced", totals.replaced),
            ],
        ),
    };
    let mut lines =
        vec![format!("{title}{}\n", if report.dry_run { ", dry run" } else { " completed" })];
    if !report.groups.is_empty() {
        lines.extend(listed(report.groups.iter().map(group)));
        lines.push(String::new());
    }
    lines.extend(figures.iter().map(|(label, number)| format!("{label}: {number}")));
    if let Some(reason) = &report.without_vectors {
        lines.push(format!("\nAssociations and clusters were left out: {reason}."));
    }
    lines.push(match report.run {
        Some(run) => format!("\nRun: {run}\nThe action undo reverses it."),
        None => "\nNothing was changed.".into(),
    });
    lines.join("\n")
}

fn group(group: &Group) -> String {
    let month = group.month.as_ref().map(|month| format!("{month}, ")).unwrap_or_default();
    let project = group.project.as_deref().unwrap_or("general");
    let unit = if group.month.is_some() { group.kind } else { "related memories" };
    format!("- {month}{project}: {} {unit}, as {}", group.sources, group.summary)
}

pub(crate) fn recommendation(Advice { run, retention }: &Advice) -> String {
    let (totals, horizon) = (run.totals, run.horizon.map(|it| it.to_string()).unwrap_or_default());
    let run_changes = totals.associations + totals.summaries + totals.replaced + totals.archived();
    let retention_changes = retention.totals.summaries + retention.totals.archived();
    let advice = match (run_changes > 0, retention_changes > 0) {
        (true, true) => format!("run {horizon}, and retain"),
        (true, false) => format!("run {horizon}"),
        (false, true) => "retain".into(),
        (false, false) => "nothing to do".into(),
    };
    format!(
        "Recommendation: {advice}\nMemory Count: {}\nMemories Faded: {}\n\n\
         A {horizon} run would add {} and {}, and archive {}.\nRetention would write {}, and archive {}.",
        totals.processed,
        totals.faded,
        count(totals.associations, "association", "associations"),
        count(totals.clusters, "cluster summary", "cluster summaries"),
        memories(totals.archived()),
        count(retention.totals.summaries, "summary", "summaries"),
        memories(retention.totals.archived()),
    )
}

pub(crate) fn status_report(status: &ConsolidationStatus) -> String {
    let (total, archived) = (status.counts.memories, status.counts.archived);
    let mut lines = vec![format!(
        "Consolidation Status\nMemories: {total}\nArchived: {archived}\nSummaries: {}\nRuns: {}",
        status.summaries,
        status.runs.len()
    )];
    for record in &status.runs {
        let name = record.horizon.map_or("retention".into(), |it| it.to_string());
        let totals @ Totals { associations, summaries, .. } = record.totals;
        let made = format!("{associations} associations, {summaries} summaries");
        let (run, archived) = (record.run, totals.archived());
        let remark = if record.is_unfinished { " were planned, but it did not finish" } else { "" };
        lines.push(format!("- {run} {name}: {made}, {archived} archived{remark}"));
    }
    format!("{}\n\n{}", lines.join("\n"), schedule_report(status))
}

pub(crate) fn schedule_report(status: &ConsolidationStatus) -> String {
    let state = if status.jobs.iter().all(|job| job.paused) { "paused" } else { "active" };
    let mut lines = vec![match status.schedule {
        Schedule::Off => "Scheduler: off".into(),
        Schedule::All => format!("Scheduler: {state}, with forgetting and retention"),
        _ => format!("Scheduler: {state}, with the stages that hide nothing"),
    }];
    lines.extend(status.jobs.iter().map(|job| match job.next_run {
        _ if job.paused => format!("{}: paused", job.horizon),
        Some(time) => format!("{}: next at {time}", job.horizon),
        None => format!("{}: a period after a server first runs", job.horizon),
    }));
    lines.join("\n")
}

pub(crate) fn undo_report(undone: &Undone, dry_run: bool) -> String {
    let Undone { run, unarchived, summaries_removed, summaries_restored, links_removed, .. } =
        undone;
    format!(
        "{} the run {run}\nMemories Unarchived: {unarchived}\nSummaries Removed: {summaries_removed}\n\
         Summaries Restored: {summaries_restored}\nAssociations Removed: {links_removed}",
        if dry_run { "Dry run: would undo" } else { "Undid" }
    )
}

pub(crate) fn cleanup_report(report: &CleanupReport) -> String {
    let removed: usize = report.merges.iter().map(|merge| merge.removed.len()).sum();
    let mut lines = vec![match removed {
        0 => "No duplicate memories found".into(),
        _ if report.dry_run => format!("Would remove {removed} duplicate memories"),
        _ => format!("Successfully removed {removed} duplicate memories"),
    }];
    lines.extend(listed(report.merges.iter().map(|merge| {
        let removed: Vec<_> = merge.removed.iter().take(10).map(Key::as_str).collect();
        format!("- {} into {}", removed.join(", "), merge.kept)
    })));
    if !report.near_duplicates.is_empty() {
        lines.push("\nNear duplicates, left as they are. Supersede one if it is outdated:".into());
    }
    for pair in report.near_duplicates.iter().take(LISTED / 2) {
        let shown = |it: &Memory| format!("{}: {:.100}", it.key, it.content.replace('\n', " "));
        let [one, other] = pair.memories.each_ref().map(shown);
        lines.push(format!("- {:.2}  {one}\n        {other}", pair.similarity));
    }
    lines.join("\n")
}

fn listed(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = lines.len().checked_sub(LISTED + 1).map(|more| format!("- and {} more", more + 1));
    lines.take(LISTED).chain(more)
}
