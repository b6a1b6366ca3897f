use anyhow::Result;
use clap::Args;
use serde_json::json;
use waybook_core::Subgraph;

use super::Context;
use super::arguments::fraction;
use super::output::{self, Text, minute, remarks, short};
use crate::ops::{self, LinkDetails, View};

/// Link one memory to another
#[derive(Args)]
#[command(
    after_help = "Example:\n  waybook link 3f9a 77c1 --type fixes --context \"found in the March outage\""
)]
pub(super) struct Link {
    /// The key of the memory where it starts
    from: String,
    /// The key of the memory that it points to
    to: String,
    /// Any word [default: related]
    #[arg(long = "type", value_name = "TYPE")]
    link_type: Option<String>,
    /// From 0 to 1 [default: 0.5]
    #[arg(long, value_parser = fraction)]
    strength: Option<f64>,
    /// Why they are linked
    #[arg(long)]
    context: Option<String>,
    /// Since when it is true [default: now]
    #[arg(long, value_name = "TIME")]
    valid_from: Option<String>,
    /// When it stopped being true
    #[arg(long, value_name = "TIME")]
    valid_until: Option<String>,
}

impl Link {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self { from, to, link_type, strength, context: why, valid_from, valid_until } = self;
        let details = LinkDetails { strength, context: why, valid_from, valid_until };
        let link = context.call.link(ops::Linking { from, to, link_type, details })?;
        context.report(&link, |text| describe(text, std::slice::from_ref(&link)))
    }
}

/// End a link. It stays in the history
#[derive(Args)]
#[command(after_help = "Example:\n  waybook unlink 3f9a 77c1 --valid-until 2025-06-01")]
pub(super) struct Unlink {
    /// The key of one memory, or alone the whole id of a link
    from: String,
    /// The key of the other memory
    to: Option<String>,
    /// Only links of this type
    #[arg(long = "type", value_name = "TYPE", requires = "to")]
    link_type: Option<String>,
    /// When it stopped being true [default: now]
    #[arg(long, alias = "at", value_name = "TIME")]
    valid_until: Option<String>,
}

impl Unlink {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self { from, to, link_type, valid_until } = self;
        let which = match to {
            Some(to) => waybook_core::Unlink::Between { from, to, link_type },
            None => waybook_core::Unlink::Id(from),
        };
        let ended = context.call.unlink(&which, &valid_until)?;
        context.report(&json!({"ended": ended}), |text| describe(text, &ended))
    }
}

/// Show the memories linked to one, or the shortest way between two
#[derive(Args)]
#[command(
    after_help = "Examples:\n  waybook graph 3f9a --as-of 2025-03-01\n  waybook graph 3f9a 77c1"
)]
pub(super) struct Graph {
    /// Where to start
    key: String,
    /// Where to go
    to: Option<String>,
    /// How many links to follow [default: 2, or 5 for a way]
    #[arg(long, aliases = ["hops", "radius"])]
    depth: Option<usize>,
    /// Only links of this type
    #[arg(long = "type", value_name = "TYPE")]
    link_type: Option<String>,
    /// Follow the links that were true at this time
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
    /// Follow them as they were known at this time
    #[arg(long, value_name = "TIME")]
    known_at: Option<String>,
}

impl Graph {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let view = View { rel_type: self.link_type, as_of: self.as_of, known_at: self.known_at };
        let graph = match &self.to {
            Some(to) => context.call.path(&self.key, to, self.depth, view)?,
            None => Some(context.call.walk(&self.key, self.depth, view)?),
        };
        context.report(&graph, |text| {
            let Some(Subgraph { nodes, links, .. }) = &graph else {
                return text.line("No way links them.");
            };
            for waybook_core::Node { memory, distance, .. } in nodes {
                text.row(&memory.key, distance, &memory.content, &remarks(memory));
            }
            text.line("");
            describe(text, links);
        })?;
        if graph.is_some_and(|graph| graph.truncated) {
            output::note("More memories are in reach; these are the nearest.");
        }
        Ok(())
    }
}

/// Show every link that a memory ever had
#[derive(Args)]
#[command(after_help = "Example:\n  waybook history 3f9a")]
pub(super) struct History {
    /// The memory's key, or its start
    key: String,
}

impl History {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let links = context.call.relationship_history(&self.key)?;
        context.report(&json!({"relationships": links}), |text| describe(text, &links))
    }
}

/// Show the links that were recorded or ended since a time
#[derive(Args)]
#[command(after_help = "Example:\n  waybook changes --since \"last week\"")]
pub(super) struct Changes {
    /// From when on
    #[arg(long, value_name = "TIME")]
    since: String,
}

impl Changes {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let changes = context.call.link_changes(&self.since)?;
        context.report(&changes, |text| {
            text.line("Recorded:");
            describe(text, &changes.created);
            text.line("\nEnded:");
            describe(text, &changes.invalidated);
        })
    }
}

fn describe(text: &mut Text, links: &[waybook_core::Link]) {
    if links.is_empty() {
        text.line("No links.");
    }
    for link in links {
        let (from, to, start) = (short(&link.from), short(&link.to), minute(link.valid_from));
        let end = link.valid_until.map(|end| format!(" until {}", minute(end))).unwrap_or_default();
        let why = link.context.as_ref().map(|why| format!("  {why}")).unwrap_or_default();
        text.line(format_args!("{from} -{}-> {to}  from {start}{end}{why}", link.link_type));
    }
}
