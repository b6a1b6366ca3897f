//! Compares every memory and link of two backends, field by field.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::backend::Location;
use super::pairs::{Pair, for_each_pair};
use super::{Backend, Home, place, rejections};
use crate::Result;
use crate::record::Kind;
use crate::transfer::scratch::Draft;
use crate::transfer::{Item, Job};

/// An empty target has as many discrepancies as the source has items. All are counted.
const LISTED_DISCREPANCIES: usize = 1000;
const SHOWN_CHARS: usize = 80;

/// How a target compares with a source. The counts include the trash and ended links.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// Whether the two hold exactly the same.
    pub validation_passed: bool,
    /// Memories in the source.
    pub source_memory_count: usize,
    /// Memories in the target.
    pub target_memory_count: usize,
    /// Links in the source.
    pub source_relationship_count: usize,
    /// Links in the target.
    pub target_relationship_count: usize,
    /// How many discrepancies there are.
    pub discrepancy_count: usize,
    /// The first thousand, each with its key, and with its field and both values where it has any.
    pub discrepancies: Vec<String>,
    /// Which checks passed.
    pub details: ValidationDetails,
}

/// The checks of a [`Validation`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ValidationDetails {
    /// Both have the same memories' keys.
    pub memory_ids_matched: bool,
    /// Both have the same links' ids.
    pub relationship_ids_matched: bool,
    /// All could be read, and what both have is equal in every field.
    pub content_integrity: bool,
}

impl Default for ValidationDetails {
    fn default() -> Self {
        Self { memory_ids_matched: true, relationship_ids_matched: true, content_integrity: true }
    }
}

pub(crate) fn validate(
    job: Job<'_>,
    home: &dyn Home,
    [source, target]: [&Backend; 2],
) -> Result<Validation> {
    let from = place(job, home, source)?.fetch()?;
    let mut found = Validation::default();
    let to = match &target.0 {
        Location::File(path) if !path.exists() => {
            found.add(format!("the target {target} does not exist"));
            Draft::empty(job)?
        }
        _ => place(job, home, target)?.fetch()?,
    };
    for (side, draft) in [("source", &from), ("target", &to)] {
        for rejection in rejections(&draft.reading) {
            found.details.content_integrity = false;
            found.add(format!("the {side} cannot be read at {rejection}"));
        }
    }
    for_each_pair(job, &from.store, &to.store, |pair| {
        found.compare(pair);
        Ok(())
    })?;
    Ok(Validation { validation_passed: found.discrepancy_count == 0, ..found })
}

impl Validation {
    fn compare(&mut self, Pair { kind, key, left, right }: Pair) {
        let (mut uncounted, mut is_whole) = ([0; 2], true);
        let [of_source, of_target] = &mut uncounted;
        let (noun, in_source, in_target, ids_matched) = match kind {
            Kind::Memory => (
                "memory",
                &mut self.source_memory_count,
                &mut self.target_memory_count,
                &mut self.details.memory_ids_matched,
            ),
            Kind::Link => (
                "link",
                &mut self.source_relationship_count,
                &mut self.target_relationship_count,
                &mut self.details.relationship_ids_matched,
            ),
            Kind::Exchange => ("exchange", of_source, of_target, &mut is_whole),
        };
        *in_source += usize::from(left.is_some());
        *in_target += usize::from(right.is_some());
        *ids_matched &= left.is_some() && right.is_some();
        self.details.content_integrity &= is_whole;
        match (left, right) {
            (Some(left), Some(right)) if left == right => {}
            (Some(left), Some(right)) => {
                self.details.content_integrity = false;
                self.compare_fields(&format!("{noun} {key}: "), &fields(&left), &fields(&right));
            }
            (Some(_), None) => self.add(format!("{noun} {key} is missing from the target")),
            (None, _) => self.add(format!("{noun} {key} is only in the target")),
        }
    }

    fn compare_fields(&mut self, prefix: &str, source: &Value, target: &Value) {
        let objects = [source, target].into_iter().filter_map(Value::as_object);
        for name in objects.flat_map(|object| object.keys()).collect::<BTreeSet<_>>() {
            match (source.get(name), target.get(name)) {
                (source, target) if source == target => {}
                (Some(source @ Value::Object(_)), Some(target @ Value::Object(_))) => {
                    self.compare_fields(&format!("{prefix}{name}."), source, target);
                }
                (source, target) => {
                    let [source, target] = excerpts([source, target]);
                    self.add(format!(
                        "{prefix}{name} is {source} in the source, {target} in the target"
                    ));
                }
            }
        }
    }

    fn add(&mut self, discrepancy: String) {
        self.discrepancy_count += 1;
        if self.discrepancies.len() < LISTED_DISCREPANCIES {
            self.discrepancies.push(discrepancy);
        }
    }
}

fn fields(item: &Item) -> Value {
    match item {
        Item::Memory(memory) => json!(memory),
        Item::Link(link) => json!(link),
        Item::Exchange(exchange) => json!(exchange),
        Item::Forgotten(_) => json!({"forgotten": true}),
    }
}

/// Two values, cut to the part where they begin to differ.
fn excerpts(values: [Option<&Value>; 2]) -> [String; 2] {
    let texts = values.map(|value| value.map_or_else(|| "absent".into(), Value::to_string));
    let same = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let start = same.saturating_sub(SHOWN_CHARS / 2);
    texts.map(|text| {
        let mut rest = text.chars().skip(start);
        let shown: String = rest.by_ref().take(SHOWN_CHARS).collect();
        let [before, after] =
            [start > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
        format!("{before}{shown}{after}")
    })
}
