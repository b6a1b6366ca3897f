//! Markdown is cut at its headings, and kept as it was written, but for its front matter, long
//! tables and embedded files.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::front_matter::FrontMatter;
use super::outline::Outline;
use super::{Document, table, tidy};
use crate::ingest::problem::Problem;

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    let (block, text) = split_front_matter(text);
    let mut front_matter = FrontMatter::read(block);
    let mut outline = Outline::default();
    outline.preface(&front_matter.others);
    read_into(&mut outline, text);
    if outline.is_empty() {
        outline.body(front_matter.title.as_deref().unwrap_or_default());
    }
    let warnings = Vec::from_iter(front_matter.warning.take());
    Ok(Document { front_matter, warnings, ..outline.finish()? })
}

pub(super) fn read_into(outline: &mut Outline, text: &str) {
    let text = &without_embedded_files(text);
    let (mut taken, mut depth) = (0, 0);
    let mut title: Option<String> = None;
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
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
            // The parser leaves out the cells past the last column, and so must not split rows.
            (Event::Start(Tag::TableHead | Tag::TableRow), _) => rows.push(cells(&text[span])),
            (Event::End(TagEnd::Table), _) => {
                let rows = std::mem::take(&mut rows);
                if table::is_long(&rows) {
                    outline.body(&text[taken..span.start]);
                    outline.table(&rows, true);
                    taken = span.end;
                }
            }
            _ => {}
        }
    }
    outline.body(&text[taken..]);
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace(r"\|", "\0");
    let cells = row.strip_prefix('|').unwrap_or(&row).split('|');
    cells.map(|cell| tidy::one_line(&cell.replace('\0', "|"))).collect()
}

fn split_front_matter(text: &str) -> (&str, &str) {
    // Without a property at its start, the first line is a rule.
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let yaml = r"---\n(?:\n?(?:#.*\n)*[^\s:][^:\n]*:(?s:.*?)\n)?(?:---|\.\.\.)";
        Regex::new(&format!(r"\A(?:{yaml}|\+\+\+\n(?s:.*?)\n\+\+\+)(?:\n+|\z)"))
            .expect("the pattern is valid")
    });
    text.split_at(BLOCK.find(text).map_or(0, |block| block.end()))
}

/// An image that is spelled out leaves its description, and one that a vault embeds nothing.
fn without_embedded_files(text: &str) -> String {
    static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"!\[([^\]\n]*)\]\(<?data:[^)\n]*(?:\n[A-Za-z0-9+/=]+)*\)",
            r"(?m)^\[[^\]\n]+\]: *<?data:.*",
            r"(?mi)^!\[\[[^\]\n]+\.(?:base|canvas|gif|jpe?g|png|svg|webp)(?:[#|][^\]\n]*)?\]\]$",
        ];
        Regex::new(&patterns.join("|")).expect("the pattern is valid")
    });
    EMBEDDED.replace_all(text, "$1").into_owned()
}
