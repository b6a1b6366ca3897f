//! What a paragraph's style makes of it: a heading, or an item of a list.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::numbering::Item;
use super::xml::{Node, attribute, number, walk};
use crate::ingest::problem::Problem;

/// Styles can be based on one another in a circle.
const MOST_ANCESTORS: usize = 10;

#[derive(Default)]
pub(super) struct Styles(HashMap<String, Style>);

#[derive(Default)]
struct Style {
    heading_level: Option<usize>,
    item: Item,
    based_on: Option<String>,
}

impl Styles {
    pub(super) fn read(xml: &str) -> Result<Self, Problem> {
        let (mut styles, mut id, mut style) = (HashMap::new(), None, Style::default());
        // Ids are translated, but built-in names are not.
        let built_in = |name: String| match name.to_lowercase().as_str() {
            "title" => Some(0),
            name => name.strip_prefix("heading ")?.parse().ok().filter(|&level| level <= 9),
        };
        walk(xml, |node| match node {
            Node::Open("style", tag) => (id, style) = (attribute(tag, "styleId"), Style::default()),
            Node::Open("name", tag) => {
                style.heading_level = attribute(tag, "val").and_then(built_in)
            }
            Node::Open("outlineLvl", tag) => {
                style.heading_level = style.heading_level.or(outline_level(tag))
            }
            Node::Open("basedOn", tag) => style.based_on = attribute(tag, "val"),
            Node::Close("style") => {
                styles.extend(id.take().map(|id| (id, std::mem::take(&mut style))))
            }
            node => style.item.visit(&node),
        })?;
        Ok(Self(styles))
    }

    pub(super) fn heading_level(&self, id: &str) -> Option<usize> {
        self.0.get(id)?.heading_level
    }

    pub(super) fn item(&self, id: &str) -> Item {
        let line =
            std::iter::successors(self.0.get(id), |style| self.0.get(style.based_on.as_ref()?));
        line.take(MOST_ANCESTORS).map(|style| style.item).fold(Item::default(), Item::or)
    }
}

/// Outline levels count from 0, and 9 means body text.
pub(super) fn outline_level(tag: &BytesStart<'_>) -> Option<usize> {
    number(tag, "val").filter(|&level| level < 9).map(|level| level + 1)
}
