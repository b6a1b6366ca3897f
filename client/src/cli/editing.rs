use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use serde_json::{Value, json};
use waybook_core::TagMatch;

use super::Context;
use super::arguments::{Times, metadata_entry, text_or_stdin};
use super::output::memories;
use crate::ops::{self, Selection, invalid};

/// Change a memory, or all that pass some filters. New text makes a successor
#[derive(Args)]
#[command(group = ArgGroup::new("changes").required(true).multiple(true), after_help = "\
Without a KEY, --tag, --type and --project are filters, as in `list`.

Examples:
  waybook edit 3f9a --add-tag pinned
  waybook edit 3f9a --content \"The ferry leaves at seven\" --reason \"winter timetable\"
  waybook edit --tag scratch --before 2025-01-01 --archive --dry-run")]
pub(super) struct Edit {
    /// The memory's key, or its start
    key: Option<String>,
    /// The new text, or - to read it from stdin
    #[arg(long, alias = "text", requires = "key", group = "changes")]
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
    /// The new type, where --type is a filter
    #[arg(long, value_name = "TYPE", group = "changes")]
    set_type: Option<String>,
    /// The new project, where --project is a filter
    #[arg(long, value_name = "PROJECT", group = "changes")]
    set_project: Option<String>,
    /// Only show which memories the filters select
    #[arg(long, conflicts_with = "key")]
    dry_run: bool,
    #[command(flatten)]
    filters: MoreFilters,
}

/// Those of `list` whose flags mean nothing else here.
#[derive(Args)]
#[command(next_help_heading = "Filters")]
struct MoreFilters {
    /// Only memories with all of the tags
    #[arg(long)]
    all_tags: bool,
    /// Only memories that no search has returned for this many days
    #[arg(long, value_name = "DAYS")]
    stale_days: Option<u32>,
    #[command(flatten)]
    times: Times,
}

impl Edit {
    pub(super) fn run(mut self, context: &Context) -> Result<()> {
        let MoreFilters { all_tags, stale_days, times } = self.filters;
        let mut selection = Selection { stale_days, ..times.selection() };
        if self.key.is_none() {
            (selection.memory_type, selection.project) =
                (self.memory_type.take(), self.project.take());
            selection.tags = self.tags.take().unwrap_or_default();
            selection.tag_match = all_tags.then_some(TagMatch::All);
        }
        let has_filter = selection != Selection::default() || all_tags;
        let either =
            invalid("--tag, KEY", "give either a key, or filters such as --tag and --when");
        ensure!(self.key.is_none() == has_filter, either);

        let project = self.set_project.or(self.project).map(|name| ("project".into(), name.into()));
        let edit = ops::Edit {
            content: self.content.map(text_or_stdin).transpose()?,
            reason: self.reason,
            tags: self.tags,
            add_tags: self.add_tags,
            remove_tags: self.remove_tags,
            memory_type: self.set_type.or(self.memory_type),
            metadata: self.metadata.into_iter().chain(project).collect(),
            remove_metadata: self.remove_metadata,
            created_at: self.created_at,
            archived: (self.archive || self.unarchive).then_some(self.archive),
            ..ops::Edit::default()
        };
        if let Some(key) = &self.key {
            return super::writing::report(context, context.call.update(key, edit)?);
        }
        let keys = context.call.update_all(selection, edit, self.dry_run)?;
        let shown = context.preview(&keys, self.dry_run)?;
        context.report(&json!({"edited": keys, "dry_run": self.dry_run}), |text| {
            shown.iter().for_each(|memory| text.memory(memory));
            let verb = if self.dry_run { "Would edit" } else { "Edited" };
            text.line(format_args!("{verb} {}.", memories(keys.len())));
        })
    }
}
