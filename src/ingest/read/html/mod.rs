//! The content of a page, as a browser would show it. Tags are streamed, so their depth costs nothing.

mod content;
mod table;

use std::sync::LazyLock;

use content::{Extent, Layout};
use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use regex::bytes::Regex;
use table::Table;

use super::math::Math;
use super::outline::Outline;
use super::tidy::Shift;
use super::{Document, tidy};
use crate::ingest::chunk::CELL_GAP;
use crate::ingest::format::is_among;
use crate::ingest::problem::Problem;

const LINES: &[&str] = &["dd", "dt", "li", "option", "tr"];
const BLOCKS: &str = "address article aside blockquote body caption details div dl fieldset \
    figcaption figure footer form header hr main nav ol p pre section summary table ul";

pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)<(?:meta|\?xml)\b[^>]*(?:charset|encoding)\s*=\s*["']?([\w-]+)"#)
            .expect("the pattern is valid")
    });
    Encoding::for_label(&DECLARATION.captures(&bytes[..bytes.len().min(4096)])?[1])
}

/// Of the extents, the narrowest that holds any text counts.
pub(super) fn read(html: &str) -> Result<Document, Problem> {
    let layout = Layout::of(tokens(html));
    let outline = |extent| outline_of(html, layout.shown(extent));
    let mut narrower = [Extent::Main, Extent::Unmarked].into_iter().map(outline);
    narrower.find(Outline::has_body).unwrap_or_else(|| outline(Extent::Whole)).finish()
}

fn tokens(html: &str) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

fn outline_of(html: &str, shown: Vec<bool>) -> Outline {
    let mut page = Page::default();
    for (token, _) in tokens(html).zip(shown).filter(|&(_, is_shown)| is_shown) {
        match token {
            Token::StartTag(tag) => page.open(&String::from_utf8_lossy(&tag.name), &tag),
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.end_table();
    page.end_block();
    page.outline
}

#[derive(Default)]
struct Page {
    outline: Outline,
    block: String,
    heading_level: Option<usize>,
    last_heading: String,
    open_pictures: usize,
    is_preformatted: bool,
    /// Set until the raised or lowered text begins.
    shift: Option<Shift>,
    math: Math,
    /// The open lists, each with its last number if it has numbers.
    lists: Vec<Option<i64>>,
    /// An item's number waits for its text, which may be in a paragraph of its own.
    label: Option<String>,
    is_at_table_start: bool,
    /// Only one that starts with a header. Others may be a page's layout.
    table: Option<Table>,
}

impl Page {
    fn open(&mut self, name: &str, tag: &StartTag<()>) {
        if name == "math" || self.math.is_open() && name.starts_with('m') {
            self.math.open(name, None, &mut self.block);
            if tag.self_closing {
                self.math.close(&mut self.block);
            }
            return;
        }
        if self.is_at_table_start && matches!(name, "thead" | "th" | "td") {
            self.is_at_table_start = false;
            if name != "td" {
                self.end_block();
                self.table = Some(Table::default());
            }
        }
        let is_at_line_start = self.is_at_line_start();
        match (name, &mut self.table) {
            ("table", Some(table)) => table.inner_tables += 1,
            ("tr" | "td" | "th", Some(table)) if table.inner_tables == 0 => {
                let span = |key| number_in(tag, key).and_then(|it| it.try_into().ok()).unwrap_or(1);
                table.open(name, (span("colspan"), span("rowspan")), &mut self.block)
            }
            ("td" | "th", _) if !is_at_line_start => self.write(CELL_GAP),
            ("svg", _) if !tag.self_closing => self.open_pictures += 1,
            ("br", _) => self.block.push('\n'),
            ("sup", _) => self.shift = Some(Shift::Raised),
            ("sub", _) => self.shift = Some(Shift::Lowered),
            ("s" | "strike", _) => self.write(tidy::STRUCK),
            ("img", _) => {
                if let Some(description) = tag.attributes.get(b"alt".as_slice()) {
                    self.write(&format!(" {} ", String::from_utf8_lossy(description)));
                }
            }
            (_, Some(_)) => self.break_at(name),
            (_, None) => {
                self.break_at(name);
                self.heading_level = self.level_of(name).or(self.heading_level);
                self.is_preformatted |= name == "pre";
                self.is_at_table_start |= name == "table";
                self.number(name, tag);
            }
        }
    }

    fn close(&mut self, name: &str) {
        match (name, &mut self.table) {
            ("table", Some(table)) if table.inner_tables > 0 => table.inner_tables -= 1,
            ("table", Some(_)) => self.end_table(),
            _ if self.math.is_open() && name.starts_with('m') => self.math.close(&mut self.block),
            ("svg", _) => self.open_pictures = self.open_pictures.saturating_sub(1),
            ("sup" | "sub", _) => self.shift = None,
            ("s" | "strike", _) => self.write(tidy::STRUCK),
            _ => {
                self.break_at(name);
                self.is_preformatted &= name != "pre";
                self.lists.pop_if(|_| matches!(name, "ol" | "ul") && self.table.is_none());
            }
        }
    }

    fn number(&mut self, name: &str, tag: &StartTag<()>) {
        let given = |key| number_in(tag, key);
        match (name, self.lists.last_mut()) {
            ("ul", _) => self.lists.push(None),
            ("ol", _) => self.lists.push(Some(i64::from(given("start").unwrap_or(1)) - 1)),
            ("li", Some(Some(number))) => {
                *number = given("value").map_or(*number + 1, i64::from);
                self.label = Some(format!("{number}. "));
            }
            _ => {}
        }
    }

    fn end_table(&mut self) {
        if let Some(table) = self.table.take() {
            let (rows, has_header) = table.finish(&mut self.block);
            self.outline.table(&rows, has_header);
        }
    }

    fn level_of(&self, name: &str) -> Option<usize> {
        match name.as_bytes() {
            // The title of an icon is its tooltip.
            b"title" if self.open_pictures == 0 => Some(1),
            [b'h', digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
            _ => None,
        }
    }

    fn break_at(&mut self, name: &str) {
        // Site generators wrap a heading's text and its anchor in blocks of their own.
        let is_within_heading = self.heading_level.is_some() && name == "div";
        let is_block = !is_within_heading && is_among(BLOCKS, name);
        let is_break = is_block || self.level_of(name).is_some();
        if self.table.is_some() {
            self.block.extend((is_break || LINES.contains(&name)).then_some(' '));
        } else if is_break {
            self.end_block();
        } else if LINES.contains(&name) && !self.is_at_line_start() {
            self.block.push('\n');
        } else if self.open_pictures > 0 {
            self.write(" ");
        }
    }

    fn write(&mut self, text: &str) {
        self.block.extend(self.label.take_if(|_| !text.trim().is_empty()));
        self.block.extend(self.shift.take().map(|shift| shift.sign(&self.block, text)));
        for letter in text.chars() {
            if self.is_preformatted || !letter.is_whitespace() {
                self.block.push(letter);
            } else if !self.is_at_line_start() && !self.block.ends_with(' ') {
                self.block.push(' ');
            }
        }
    }

    fn is_at_line_start(&self) -> bool {
        self.block.is_empty() || self.block.ends_with('\n')
    }

    fn end_block(&mut self) {
        let block = std::mem::take(&mut self.block) + "\n\n";
        let Some(level) = self.heading_level.take() else { return self.outline.body(&block) };
        let title = tidy::one_line(&block);
        // Most pages repeat their title as their first heading.
        if level > 1 || title != self.last_heading {
            self.outline.heading(level, &title, &block);
        }
        self.last_heading = title;
    }
}

fn number_in(tag: &StartTag<()>, key: &str) -> Option<i32> {
    String::from_utf8_lossy(tag.attributes.get(key.as_bytes())?).trim().parse().ok()
}
