use anyhow::Result;
use clap::Args;
use serde_json::Value;
use waybook_core::{Memory, Stored};

use super::Context;
use super::arguments::{metadata_entry, text_or_stdin};
use super::output::{self, short};
use crate::ops::{self, Filing, Reach};
use crate::reports::{conflict_notice, on_one_line};

/// Store a memory, and print its key
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook add \"We chose Postgres for row-level security\" --type decision --tag database
  git log -1 | waybook add -")]
pub(super) struct Add {
    /// The text, or - to read it from stdin
    text: String,
    /// A tag; repeat it, or join tags with commas
    #[arg(long = "tag", alias = "tags", value_name = "TAG")]
    tags: Vec<String>,
    /// Any word, such as decision or learning [default: note]
    #[arg(long = "type", value_name = "TYPE")]
    memory_type: Option<String>,
    /// Its project [default: the current git checkout]
    #[arg(long)]
    project: Option<String>,
    /// Store it for all projects
    #[arg(long, conflicts_with = "project")]
    global: bool,
    /// Further metadata
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = metadata_entry)]
    metadata: Vec<(String, Value)>,
    /// An outdated memory that this one replaces
    #[arg(long, value_name = "KEY")]
    supersedes: Option<String>,
}

impl Add {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let request = ops::Store {
            content: text_or_stdin(self.text)?,
            tags: self.tags,
            memory_type: self.memory_type,
            supersedes: self.supersedes,
            scope: self.global.then_some(Reach::Global),
            metadata: self.metadata.into_iter().collect(),
            filing: Filing { project: self.project, ..Filing::default() },
            ..Default::default()
        };
        report(context, context.call.store(request)?)
    }
}

/// Make an earlier version of a memory current again. Those that replaced it stay as history
#[derive(Args)]
#[command(after_help = "Example:\n  waybook revert 3f9a")]
pub(super) struct Revert {
    /// The earlier version's key, or its start
    key: String,
}

impl Revert {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        report(context, context.call.revert(&self.key, &[])?)
    }
}

pub(super) fn report(context: &Context, stored: Stored) -> Result<()> {
    let key = &stored.memory.key;
    context.tell(&stored, |_| key.to_string())?;
    for similar in &stored.similar {
        let start: String = similar.memory.content.chars().take(100).collect();
        output::note(format_args!("Near duplicate of {}: {start}", short(&similar.memory.key)));
    }
    for Memory { key, content, .. } in &stored.may_replace {
        output::note(format_args!("It may replace {}: {}", short(key), on_one_line(content, 100)));
    }
    conflict_notice(&stored).into_iter().for_each(output::note);
    if let Some(kind) = stored.credential {
        let erase = format!("{} erase {}", context.call.hints().program(), short(key));
        output::warn(format_args!("this looks like {kind}; `{erase}` removes it everywhere"));
    }
    if let Some(reason) = &stored.keywords_only {
        output::warn(format_args!("for now it is found by keyword only: {reason}"));
    }
    Ok(())
}
