//! Markdown is kept as it was written, and cut at its headings.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Document;
use super::outline::Outline;
use crate::ingest::problem::Problem;

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
        | Options::ENABLE_TABLES;
    let mut outline = Outline::default();
    let (mut taken, mut depth) = (0, 0);
    let mut title: Option<String> = None;
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        match &event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        match (event, &mut title) {
            // A heading inside a quote or a list starts no section.
            (Event::Start(Tag::Heading { .. }), _) if depth == 1 => title = Some(String::new()),
            (Event::Text(words) | Event::Code(words), Some(title)) => title.push_str(&words),
            (Event::SoftBreak | Event::HardBreak, Some(title)) => title.push(' '),
            (Event::End(TagEnd::Heading(level)), Some(words)) => {
                if !words.trim().is_empty() {
                    outline.body(&text[taken..span.start]);
                    outline.heading(level as usize, words, &text[span.clone()]);
                    taken = span.end;
                }
                title = None;
            }
            _ => {}
        }
    }
    outline.body(&text[taken..]);
    outline.finish()
}
