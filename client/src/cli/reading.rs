use anyhow::Result;
use clap::Args;
use serde_json::json;
use waybook_core::{Hit, InChat, Memory, Origin, Place, Source};

use super::Context;
use super::arguments::{Filters, fraction, positive};
use super::output::{self, Text, day, minute, remarks};
use crate::ops::{self, Listed, Mode, Selection};
use crate::reports::{author, is_rated_down, on_one_line, score_parts, search_notes};

/// Find memories by meaning and keywords
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook search \"why did we pick Postgres?\"
  waybook search deploy --when \"last week\" --tag ops")]
pub(super) struct Search {
    /// A question, or some words. Without any, the newest memories
    query: Vec<String>,
    /// The most hits to show
    #[arg(long, short = 'n', default_value = "10", value_parser = positive)]
    limit: usize,
    /// How the query is matched
    #[arg(long, default_value = "hybrid")]
    mode: Mode,
    /// Keep to memories, documents or chats
    #[arg(long, value_name = "KIND", value_parser = source)]
    source: Option<Source>,
    /// Also find archived memories
    #[arg(long)]
    include_archived: bool,
    /// Also find memories that have been replaced
    #[arg(long)]
    include_superseded: bool,
    /// How much ratings count, from 0 to 1
    #[arg(long, default_value = "0", value_name = "SHARE", value_parser = fraction)]
    quality_boost: f64,
    /// Have a cross-encoder read the best hits: slower, with a better first hit
    #[arg(long)]
    rerank: bool,
    /// Show the parts of each score
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    filters: Filters,
}

fn source(text: &str) -> Result<Source, &'static str> {
    text.parse().or(Err("give memories, documents or chats"))
}

impl Search {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let found = context.call.search(ops::Search {
            query: Some(self.query.join(" ")),
            mode: Some(self.mode),
            limit: Some(self.limit),
            selection: self.filters.selection(),
            include_archived: self.include_archived,
            include_superseded: self.include_superseded,
            quality_boost: Some(self.quality_boost).filter(|&share| share > 0.0),
            rerank: self.rerank,
            source: self.source,
            ..Default::default()
        })?;
        context.report(&found, |text| {
            for hit in &found.hits {
                let memory = &hit.memory;
                let (before, passage) = memory.content.split_at(hit.passage.start);
                let shown =
                    if before.len() > 80 { &format!("…{passage}") } else { &memory.content };
                let facts = format!("{:.2}  {}", hit.score, day(memory.created_at));
                text.row(&memory.key, facts, shown, (remarks(memory) + &marks(hit)).trim());
                if self.explain {
                    text.field("", score_parts(&hit.parts));
                }
            }
        })?;
        if found.hits.is_empty() {
            output::note("No memories found.");
        }
        search_notes(&found).iter().for_each(output::note);
        Ok(())
    }
}

fn marks(hit: &Hit) -> String {
    let by = author(&hit.memory).map(|name| format!(", by {name}")).unwrap_or_default();
    let marks = [
        hit.memory.book.as_ref().map(|name| format!("book {name}{by}")),
        hit.chat
            .as_ref()
            .map(|it| format!("{} chat {}", it.chat.client, on_one_line(&it.chat.id, 100))),
        hit.other_project.as_ref().map(|name| format!("project {name}")),
        hit.later.first().map(|key| format!("may be outdated by {}", output::short(key))),
        is_rated_down(&hit.memory).then(|| "rated down".into()),
        (!hit.rivals.is_empty()).then(|| "in conflict".into()),
    ];
    marks.into_iter().flatten().map(|mark| format!(" ({mark})")).collect()
}

/// List memories, newest first
#[derive(Args)]
#[command(
    after_help = "Examples:\n  waybook list --type decision --when \"this month\"\n  waybook list --trash"
)]
pub(super) struct List {
    /// How many to show on a page
    #[arg(long, short = 'n', default_value = "20", value_parser = positive)]
    limit: usize,
    /// Which page to show
    #[arg(long, default_value = "1", value_parser = positive)]
    page: usize,
    /// List the trash instead
    #[arg(long)]
    trash: bool,
    /// Only memories that no search has returned for this many days
    #[arg(long, value_name = "DAYS")]
    stale_days: Option<u32>,
    #[command(flatten)]
    filters: Filters,
}

impl List {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let selection = Selection { stale_days: self.stale_days, ..self.filters.selection() };
        let is_filtered = selection != Selection::default();
        let (page, page_size, trash) = (Some(self.page), Some(self.limit), self.trash);
        let request = ops::List { page, page_size, selection, trash, ..Default::default() };
        let listed = context.call.list(request)?;
        context.report(&listed, |text| listed.memories.iter().for_each(|it| text.memory(it)))?;
        let Listed { total, page, total_pages: pages, .. } = listed;
        output::note(match total {
            0 if is_filtered => "No memories pass these filters.".into(),
            0 => "No memories.".into(),
            _ if page > pages => format!("The last page is {pages}."),
            _ if pages > 1 => {
                format!("Page {page} of {pages}; {} in all.", output::memories(total))
            }
            _ => return Ok(()),
        });
        Ok(())
    }
}

/// Show one memory whole, with its other versions, or one exchange of a chat
#[derive(Args)]
#[command(after_help = "Example:\n  waybook show 3f9a")]
pub(super) struct Show {
    /// The memory's key, or its start
    key: String,
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let call = &context.call;
        let (memory, place) = call.get_hit(&self.key, true)?;
        let mut data = json!(memory);
        if let Some(InChat { chat, previous, next, .. }) = &place {
            data["chat"] = json!(place);
            return context.report(&data, |text| {
                describe(text, &memory);
                text.field("Chat", &chat.id);
                text.optional_field("Previous", previous.as_ref());
                text.optional_field("Next", next.as_ref());
            });
        }
        let holder = memory.book.as_ref().map(|name| call.in_book(name)).transpose()?;
        let versions = holder.as_ref().unwrap_or(call).versions(&self.key)?;
        (data["state"], data["versions"]) = (json!(memory.state()), json!(versions));
        context.report(&data, |text| {
            describe(text, &memory);
            let others = [
                ("In conflict with", &versions.rivals),
                ("Replaced by", &versions.later),
                ("Replaces", &versions.earlier),
            ];
            for (title, memories) in others.iter().filter(|(_, memories)| !memories.is_empty()) {
                text.line(format_args!("\n{title}:"));
                memories.iter().for_each(|memory| text.memory(memory));
            }
        })
    }
}

fn describe(text: &mut Text, memory: &Memory) {
    text.line(format_args!("{}\n", memory.content.trim_end()));
    text.field("Key", &memory.key);
    text.optional_field("Book", memory.book.as_ref());
    text.optional_field("Type", memory.memory_type.as_ref());
    text.optional_field("Tags", Some(memory.tags.join(", ")).filter(|tags| !tags.is_empty()));
    text.field("Created", minute(memory.created_at));
    let was_updated = memory.updated_at != memory.created_at;
    text.optional_field("Updated", was_updated.then(|| minute(memory.updated_at)));
    text.optional_field("Archived", memory.archived_at.map(minute));
    text.optional_field("Deleted", memory.trashed_at.map(minute));
    let rating = memory.ratings.last().map(|it| format!("{:?}", it.verdict).to_lowercase());
    text.optional_field("Rating", rating);
    text.optional_field("Held by", (!memory.places.is_empty()).then(|| places(memory)));
    text.optional_field("Origin", memory.origin.as_ref().map(origin));
    text.optional_field("Metadata", (!memory.metadata.is_empty()).then(|| json!(memory.metadata)));
}

fn places(memory: &Memory) -> String {
    let name = |place: &Place| {
        let store = place.store.as_ref().map(|store| format!(" (store {store})"));
        place.project.clone().unwrap_or("all projects".into()) + &store.unwrap_or_default()
    };
    Vec::from_iter(memory.places.iter().map(name)).join(", ")
}

fn origin(origin: &Origin) -> String {
    let parts = [
        ("", &origin.user),
        ("on ", &origin.device),
        ("through ", &origin.client),
        ("branch ", &origin.branch),
    ];
    let known = parts.iter().filter_map(|(lead, name)| Some(format!("{lead}{}", name.as_ref()?)));
    on_one_line(&Vec::from_iter(known).join(", "), usize::MAX)
}
