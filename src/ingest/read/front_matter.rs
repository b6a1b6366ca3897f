//! The properties at the top of a Markdown file, in YAML or TOML.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::tidy;
use crate::ingest::format::is_among;
use crate::model::{Calendar, Tags, Time, limits};

const TITLE_CHARS: usize = 200;
/// The rest of a chunk's room for tags is the user's.
const MAX_TAGS: usize = 30;
/// A longer property is kept as it was written.
const PARSED_BYTES: usize = 16 << 10;
/// A date must mean one day by all of these that fit it.
const DAY_FORMATS: [&str; 11] = [
    "%Y-%m-%d",
    "[[%Y-%m-%d]]",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%d %b %Y",
];
/// These tell a site generator or an editor how to show the page.
const PRESENTATION: &str = "cover cssclass cssclasses draft hide hide_table_of_contents hide_title \
    icon image layout nav_order permalink publish sidebar sidebar_label sidebar_position slug \
    template toc";

#[derive(Debug, Default)]
pub(in crate::ingest) struct FrontMatter {
    pub(in crate::ingest) title: Option<String>,
    pub(in crate::ingest) tags: Vec<String>,
    pub(in crate::ingest) date: Option<Time>,
    /// All of it, as it was written.
    pub(in crate::ingest) source: String,
    /// A line for each other property that has a value.
    pub(super) others: String,
    pub(super) warning: Option<String>,
}

/// A name with its values, or without a name some text that is no property.
type Property = (Option<String>, Vec<String>);

impl FrontMatter {
    /// `block` has the lines that fence it.
    pub(super) fn read(block: &str) -> Self {
        let inner = block.trim_end().split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n'));
        let inner = inner.map_or("", |(inner, _)| inner);
        let toml = block.starts_with('+').then(|| toml_properties(inner)).flatten();
        let mut read = Self { source: block.into(), ..Self::default() };
        for (name, mut values) in toml.unwrap_or_else(|| yaml_properties(inner)) {
            values.retain(|value| !value.trim().is_empty());
            if !values.is_empty() && !name.as_ref().is_some_and(|name| read.take(name, &values)) {
                let label = name.map_or(String::new(), |name| name + ": ");
                read.others += &format!("{label}{}\n", values.join(", ").trim());
            }
        }
        read
    }

    /// Returns whether the property needs no line in the text.
    fn take(&mut self, name: &str, values: &[String]) -> bool {
        match (name.to_lowercase().as_str(), values) {
            ("title", [title]) => {
                self.title = Some(tidy::one_line(title).chars().take(TITLE_CHARS).collect());
                title.chars().count() <= TITLE_CHARS
            }
            ("tags" | "tag", _) => {
                // In one string, spaces separate tags unless commas do.
                let is_spaced = matches!(values, [only] if !only.contains(','));
                let tags =
                    values.iter().flat_map(|it| it.split(|c| c == ',' || (is_spaced && c == ' ')));
                let tags = Tags::from_iter(tags.map(|tag| {
                    tidy::one_line(tag.trim_matches(['-', '[', ']', '\n'])).replace('#', "")
                }));
                let fit =
                    tags.as_slice().iter().filter(|tag| tag.chars().count() <= limits::TAG_CHARS);
                self.tags = fit.take(MAX_TAGS).cloned().collect();
                self.tags.len() == tags.as_slice().len()
            }
            ("date" | "created", [date]) if self.date.is_none() => {
                self.date = date_of(date);
                if self.date.is_none() && date.contains(|c: char| c.is_ascii_digit()) {
                    let date = String::from_iter(date.chars().take(40));
                    self.warning =
                        Some(format!("its date {date:?} is not clear; write it as 2024-03-15"));
                }
                self.date.is_some()
            }
            (name, _) => is_among(PRESENTATION, name) && values.iter().all(|it| !it.contains(' ')),
        }
    }
}

/// It must be the same on every device, so no zone or clock counts. A day is taken at noon in UTC,
/// which is that day nearly everywhere.
fn date_of(text: &str) -> Option<Time> {
    // Jekyll leaves a space before the offset.
    let text = text.replace(" +", "+").replace(" -", "-");
    let as_written = Calendar::new(Time::default(), TimeZone::UTC).exact(&text);
    let at_noon = || {
        let days = DAY_FORMATS.iter().filter_map(|format| Date::strptime(format, &text).ok());
        let days = BTreeSet::from_iter(days.filter(|day| day.year() > 999));
        let only = days.first().filter(|_| days.len() == 1)?;
        Some(TimeZone::UTC.to_timestamp(only.at(12, 0, 0, 0)).ok()?.into())
    };
    as_written.filter(|_| text.contains(':')).or_else(at_noon)
}

/// Each is parsed alone, since templates and typists leave many that are no valid YAML.
fn yaml_properties(text: &str) -> Vec<Property> {
    let lines = Vec::from_iter(text.lines());
    let entries =
        lines.chunk_by(|_, next| next.is_empty() || next.starts_with([' ', '\t', '-', ']']));
    entries.map(|lines| yaml_property(&lines.join("\n"))).collect()
}

fn yaml_property(entry: &str) -> Property {
    let is_name = |name: &&str| !name.contains('\n') && !name.starts_with('#');
    let Some((name, written)) = entry.split_once(':').filter(|(name, _)| is_name(name)) else {
        return (None, vec![entry.into()]);
    };
    let one = || {
        let parsed: BTreeMap<String, Option<String>> = serde_saphyr::from_str(entry).ok()?;
        Some(Vec::from_iter(parsed.into_values().flatten()))
    };
    let several = || {
        let parsed: BTreeMap<String, Vec<Option<String>>> = serde_saphyr::from_str(entry).ok()?;
        Some(Vec::from_iter(parsed.into_values().flatten().flatten()))
    };
    // To YAML, a tag or a number with its hash sign starts a comment.
    let has_comment = entry.contains(" #") && !written.contains(['"', '\'']);
    let is_parsed = entry.len() <= PARSED_BYTES && !has_comment;
    let values = is_parsed.then(|| one().or_else(several)).flatten();
    (
        Some(name.trim_matches([' ', '"']).into()),
        values.unwrap_or_else(|| vec![written.trim().into()]),
    )
}

fn toml_properties(text: &str) -> Option<Vec<Property>> {
    let plain = |value: &toml::Value| match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Datetime(date) => date.to_string(),
        other => other.to_string(),
    };
    let values = |value: &toml::Value| match value.as_array() {
        Some(items) => items.iter().map(plain).collect(),
        None => vec![plain(value)],
    };
    let table: toml::Table = text.parse().ok()?;
    Some(table.iter().map(|(name, value)| (Some(name.clone()), values(value))).collect())
}
