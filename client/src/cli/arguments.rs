//! Arguments that several commands share. A flag has the id of the request's field that it sets, so
//! that an error about the field can name the flag.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde_json::Value;
use waybook_core::{Error, TagMatch, limits};

use crate::ops::Selection;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Filters {
    /// Only memories with one of these tags; repeat it, or join tags with commas
    #[arg(long = "tag", alias = "tags", value_name = "TAG")]
    tags: Vec<String>,
    /// Only memories with all of the tags
    #[arg(long)]
    all_tags: bool,
    /// Only memories of this type
    #[arg(long = "type", value_name = "TYPE")]
    memory_type: Option<String>,
    /// Only memories of this project
    #[arg(long)]
    project: Option<String>,
    #[command(flatten)]
    times: Times,
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Times {
    /// When they were stored: yesterday, "last week", "March 2024", 2024-03-15
    #[arg(long = "when", value_name = "EXPR")]
    time_expr: Option<String>,
    /// Stored at or after this time
    #[arg(long, value_name = "TIME")]
    after: Option<String>,
    /// Stored before this time
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
}

impl Filters {
    pub(super) fn selection(self) -> Selection {
        let Self { mut tags, all_tags, memory_type, project, times } = self;
        tags.retain(|tag| !tag.trim().is_empty());
        let tag_match = all_tags.then_some(TagMatch::All);
        Selection { tags, tag_match, memory_type, project, ..times.selection() }
    }
}

impl Times {
    pub(super) fn selection(self) -> Selection {
        let Self { time_expr, after, before } = self;
        Selection { time_expr, after, before, ..Selection::default() }
    }
}

/// The text itself, or for `-` what stdin holds, less the line break that ends it.
pub(super) fn text_or_stdin(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::REQUEST_BYTES {
        let limit = format!("{} MiB", limits::CONTENT_BYTES >> 20);
        return Err(Error::TooLarge { what: "the input", limit }.into());
    }
    let text = crate::settings::decode(&bytes)?;
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).to_owned())
}

/// Parses `KEY=VALUE`. The value is JSON if it can be read as that, and otherwise text.
pub(super) fn metadata_entry(text: &str) -> Result<(String, Value), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

pub(super) fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("give a number from 0 to 1")
}

pub(super) fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("give a whole number above 0")
}

/// Asks at the terminal.
pub(super) fn agrees(question: &str) -> Result<bool> {
    super::output::note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// Not every caller is a shell, and a shell leaves the tilde in `--flag=~/file`.
pub(super) fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(crate::variables::expand_tilde)
}
