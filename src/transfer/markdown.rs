//! Writes a replica as Markdown, in which no stored text can become markup.

use crate::Result;
use crate::graph::Graph;
use crate::model::{Key, Link, Memory};
use crate::store::Snapshot;

const HEADING_CHARS: usize = 80;

pub(super) fn write(db: &Snapshot<'_>, mut output: impl FnMut(&str) -> Result<()>) -> Result<()> {
    output("# Memories\n")?;
    db.for_each_memory(|_, memory| match memory.trashed_at {
        Some(_) => Ok(()),
        None => output(&section(&memory, &Graph::new(db).history(&memory.key)?)),
    })
}

fn section(memory: &Memory, links: &[Link]) -> String {
    let first_line = memory.content.lines().find(|line| !line.trim().is_empty());
    let heading = memory.title().or(first_line).unwrap_or(memory.key.as_str());
    let heading = escaped(&heading.trim().chars().take(HEADING_CHARS).collect::<String>());

    let successors: Vec<_> = memory.superseded_by.iter().map(Key::as_str).collect();
    let metadata = serde_json::Value::from(memory.metadata.clone());
    let facts = [
        ("Key", memory.key.to_string()),
        ("Type", memory.memory_type.clone().unwrap_or_default()),
        ("Tags", memory.tags.join(", ")),
        ("Created", memory.created_at.to_string()),
        ("Updated", memory.updated_at.to_string()),
        ("Archived", memory.archived_at.map(|time| time.to_string()).unwrap_or_default()),
        ("Superseded by", successors.join(", ")),
        ("Metadata", if memory.metadata.is_empty() { String::new() } else { metadata.to_string() }),
    ];
    let outgoing = links.iter().filter(|link| link.from == memory.key);
    let list: String = (facts.into_iter().chain(outgoing.map(|link| ("Link", described(link)))))
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, value)| format!("- {label}: {}\n", code_span(&value)))
        .collect();

    let fence = backticks_around(&memory.content, 3);
    format!("\n## {heading}\n\n{fence}text\n{}\n{fence}\n\n{list}", memory.content)
}

fn described(link: &Link) -> String {
    let until = link.valid_until.map(|time| format!(" until {time}")).unwrap_or_default();
    let context = link.context.as_ref().map(|context| format!(": {context}")).unwrap_or_default();
    format!("{} → {}, from {}{until}{context}", link.link_type, link.to, link.valid_from)
}

/// A run of backticks that nothing in `text` can close.
fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn code_span(text: &str) -> String {
    let (ticks, text) = (backticks_around(text, 1), text.replace(char::is_control, " "));
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>&#~$|".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
