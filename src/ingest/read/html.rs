//! The text that a browser would show. Tags are streamed, so their depth costs nothing.

use std::sync::LazyLock;

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use regex::bytes::Regex;

use super::outline::Outline;
use super::{Document, tidy};
use crate::ingest::problem::Problem;

const UNSHOWN: &[&str] = &["iframe", "noembed", "noscript", "script", "style", "template"];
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

pub(super) fn read(html: &str) -> Result<Document, Problem> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => page.open(&String::from_utf8_lossy(&tag.name), &tag),
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.end_block();
    page.outline.finish()
}

#[derive(Default)]
struct Page {
    outline: Outline,
    block: String,
    heading_level: Option<usize>,
    last_heading: String,
    open_unshown: usize,
    open_pictures: usize,
    is_preformatted: bool,
}

impl Page {
    fn open(&mut self, name: &str, tag: &StartTag<()>) {
        match name {
            _ if UNSHOWN.contains(&name) => self.open_unshown += 1,
            _ if self.open_unshown > 0 => {}
            "svg" if !tag.self_closing => self.open_pictures += 1,
            "br" => self.block.push('\n'),
            "td" | "th" if !self.is_at_line_start() => self.write(" | "),
            "img" => {
                if let Some(description) = tag.attributes.get(b"alt".as_slice()) {
                    self.write(&format!(" {} ", String::from_utf8_lossy(description)));
                }
            }
            _ => {
                self.break_at(name);
                self.heading_level = self.level_of(name).or(self.heading_level);
                self.is_preformatted |= name == "pre";
            }
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            _ if UNSHOWN.contains(&name) => self.open_unshown = self.open_unshown.saturating_sub(1),
            _ if self.open_unshown > 0 => {}
            "svg" => self.open_pictures = self.open_pictures.saturating_sub(1),
            _ => {
                self.break_at(name);
                self.is_preformatted &= name != "pre";
            }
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
        let is_block = !is_within_heading && BLOCKS.split(' ').any(|block| block == name);
        if is_block || self.level_of(name).is_some() {
            self.end_block();
        } else if LINES.contains(&name) && !self.is_at_line_start() {
            self.block.push('\n');
        } else if self.open_pictures > 0 {
            self.write(" ");
        }
    }

    fn write(&mut self, text: &str) {
        if self.open_unshown > 0 {
            return;
        }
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
