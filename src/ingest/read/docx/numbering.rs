//! The numbers that Word puts before the items of lists and before headings.

use std::collections::HashMap;

use super::xml::{Node, attribute, number, walk};
use crate::ingest::problem::Problem;

const LEVELS: usize = 9;
/// A longer pattern is no number, and would be repeated for every item.
const PATTERN_BYTES: usize = 100;

/// The list that a paragraph or a style is in, and how deep, as far as it says so.
#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    pub(super) list: Option<usize>,
    pub(super) level: Option<usize>,
}

#[derive(Clone, Default)]
struct Level {
    start: usize,
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
}

#[derive(Clone, Default)]
struct List {
    /// Lists with one definition go on counting from one another.
    definition: usize,
    levels: [Level; LEVELS],
    /// The levels that begin anew with its first item.
    restarts: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Numbering {
    lists: HashMap<usize, List>,
    counts: HashMap<usize, [Option<usize>; LEVELS]>,
}

impl Item {
    pub(super) fn visit(&mut self, node: &Node<'_>) {
        match node {
            Node::Open("numId", tag) => self.list = number(tag, "val"),
            Node::Open("ilvl", tag) => self.level = number(tag, "val"),
            _ => {}
        }
    }

    pub(super) fn or(self, inherited: Self) -> Self {
        Self { list: self.list.or(inherited.list), level: self.level.or(inherited.level) }
    }
}

impl Numbering {
    pub(super) fn read(xml: &str) -> Result<Self, Problem> {
        let (mut definitions, mut lists) = (HashMap::<usize, List>::new(), HashMap::new());
        let (mut id, mut list, mut depth) = (0, List::default(), 0);
        walk(xml, |node| match node {
            Node::Open("abstractNum", tag) => id = number(tag, "abstractNumId").unwrap_or(0),
            Node::Close("abstractNum") => drop(definitions.insert(id, std::mem::take(&mut list))),
            Node::Open("num", tag) => id = number(tag, "numId").unwrap_or(0),
            Node::Close("num") => drop(lists.insert(id, std::mem::take(&mut list))),
            Node::Open("abstractNumId", tag) => {
                let definition = number(tag, "val").unwrap_or(0);
                list = List {
                    definition,
                    ..definitions.get(&definition).cloned().unwrap_or_default()
                };
            }
            Node::Open("lvl" | "lvlOverride", tag) => {
                depth = number(tag, "ilvl").unwrap_or(0).min(LEVELS - 1)
            }
            Node::Open(name @ ("start" | "startOverride"), tag) => {
                list.levels[depth].start = number(tag, "val").unwrap_or(1);
                list.restarts.extend(
                    (name == "startOverride" && list.restarts.len() < LEVELS).then_some(depth),
                );
            }
            Node::Open(name @ ("numFmt" | "lvlText"), tag) => {
                let Level { format, pattern, .. } = &mut list.levels[depth];
                *(if name == "numFmt" { format } else { pattern }) = attribute(tag, "val")
                    .filter(|it| it.len() <= PATTERN_BYTES)
                    .unwrap_or_default();
            }
            _ => {}
        })?;
        Ok(Self { lists, counts: HashMap::new() })
    }

    /// Counts the item, and returns what stands before it.
    pub(super) fn next(&mut self, item: Item) -> Option<String> {
        let (list, depth) = (self.lists.get_mut(&item.list?)?, item.level.unwrap_or(0));
        let level = list.levels.get(depth)?;
        let counts = self.counts.entry(list.definition).or_default();
        list.restarts.drain(..).for_each(|depth| counts[depth] = None);
        counts[depth] = Some(counts[depth].map_or(level.start, |count| count.saturating_add(1)));
        counts[depth + 1..].fill(None);
        let mut label = if level.format == "bullet" { "-".into() } else { level.pattern.clone() };
        for (place, (level, count)) in (1..).zip(list.levels.iter().zip(counts)) {
            label = label.replace(&format!("%{place}"), &level.spell(count.unwrap_or(level.start)));
        }
        Some(label)
    }
}

impl Level {
    fn spell(&self, count: usize) -> String {
        let spelled = match (self.format.as_str(), count) {
            ("none", _) => String::new(),
            ("decimalZero", _) => format!("{count:02}"),
            ("lowerLetter" | "upperLetter", 1..=780) => {
                char::from(b'a' + ((count - 1) % 26) as u8).to_string().repeat(count.div_ceil(26))
            }
            ("lowerRoman" | "upperRoman", 1..4000) => roman(count),
            _ => count.to_string(),
        };
        if self.format.starts_with("upper") { spelled.to_uppercase() } else { spelled }
    }
}

fn roman(mut count: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let spell = |(value, letters): (usize, &str)| {
        let times = count / value;
        count %= value;
        letters.repeat(times)
    };
    values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')).map(spell).collect()
}
