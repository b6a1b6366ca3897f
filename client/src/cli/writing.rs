use anyhow::Result;
use clap::{ArgGroup, Args};
use serde_json::Value;
use waybook_core::Stored;

use super::Context;
use super::arguments::{metadata_entry, text_or_stdin};
use super::output::{self, short};
use crate::ops::{self, Filing};
use crate::reports::conflict_notice;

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
            metadata: self.metadata.into_iter().collect(),
            filing: Filing { project: self.project, ..Filing::default() },
            ..Default::default()
        };
        report(context, context.call.store(request)?)
    }
}

/// Change a memory. New text makes a successor, and the old version stays as history
#[derive(Args)]
#[command(group = ArgGroup::new("changes").required(true).multiple(true), after_help = "\
Examples:
  waybook edit 3f9a --add-tag pinned
  waybook edit 3f9a --content \"The ferry leaves at seven\" --reason \"winter timetable\"")]
pub(super) struct Edit {
    /// The memory's key, or its start
    key: String,
    /// The new text, or - to read it from stdin
    #[arg(long, alias = "text", group = "changes")]
    content: Option<String>,
    /// Why the text changed
    #[arg(long, requires = "content")]
    reason: Option<String>,
    /// All the tags that it should have
    #[arg(long, alias = "tag", group = "changes")]
    tags: Option<Vec<String>>,
    /// A tag to add
    #[arg(long = "add-tag", value_name = "TAG", group = "changes")]
    add_tags: Vec<String>,
    /// A tag to remove
    #[arg(long = "remove-tag", value_name = "TAG", group = "changes")]
    remove_tags: Vec<String>,
    /// Its new type
    #[arg(long = "type", value_name = "TYPE", group = "changes")]
    memory_type: Option<String>,
    /// Its new project
    #[arg(long, group = "changes")]
    project: Option<String>,
    /// Metadata to set
    #[arg(long = "meta", value_name = "KEY=VALUE", value_parser = metadata_entry, group = "changes")]
    metadata: Vec<(String, Value)>,
    /// A metadata key to remove
    #[arg(long = "remove-meta", value_name = "KEY", group = "changes")]
    remove_metadata: Vec<String>,
    /// Its new creation time
    #[arg(long, value_name = "TIME", group = "changes")]
    created_at: Option<String>,
    /// Hide it from default search
    #[arg(long, group = "changes", conflicts_with = "unarchive")]
    archive: bool,
    /// Bring it back into default search
    #[arg(long, group = "changes")]
    unarchive: bool,
}

impl Edit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let project = self.project.map(|name| ("project".into(), name.into()));
        let edit = ops::Edit {
            content: self.content.map(text_or_stdin).transpose()?,
            reason: self.reason,
            tags: self.tags,
            add_tags: self.add_tags,
            remove_tags: self.remove_tags,
            memory_type: self.memory_type,
            metadata: self.metadata.into_iter().chain(project).collect(),
            remove_metadata: self.remove_metadata,
            created_at: self.created_at,
            archived: (self.archive || self.unarchive).then_some(self.archive),
            deleted: None,
        };
        report(context, context.call.update(&self.key, edit)?)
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
        report(context, context.call.revert(&self.key)?)
    }
}

fn report(context: &Context, stored: Stored) -> Result<()> {
    let key = &stored.memory.key;
    context.tell(&stored, |_| key.to_string())?;
    for similar in &stored.similar {
        let start: String = similar.memory.content.chars().take(100).collect();
        output::note(format_args!("Near duplicate of {}: {start}", short(&similar.memory.key)));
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
