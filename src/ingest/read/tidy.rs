//! Removes the differences that depend on how a text was saved, so that its chunks keep their keys.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

static TERMINAL_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));

/// Stands around text that is struck out, as in Markdown.
pub(super) const STRUCK: &str = "~~";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shift {
    Raised,
    Lowered,
}

impl Shift {
    /// What keeps a `shifted` figure apart from the text `before` it: 10^6 is not 106.
    pub(super) fn sign(self, before: &str, shifted: &str) -> &'static str {
        let is_figure = shifted.starts_with(|it: char| it.is_ascii_digit() || "+-−".contains(it));
        let is_letter = shifted.chars().count() == 1 && shifted.starts_with(char::is_alphabetic);
        match (self, before.chars().next_back()) {
            (Self::Raised, Some(last)) if !last.is_whitespace() && (is_figure || is_letter) => "^",
            (Self::Lowered, Some('0'..='9')) if is_figure => "_",
            _ => "",
        }
    }
}

/// Leaves out files that are spelled in base64. They hold no words, and would fill many chunks.
pub(super) fn without_encoded_data(text: &str) -> Cow<'_, str> {
    static DATA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:;base64,[A-Za-z0-9+/]{40}|[A-Za-z0-9+/]{200})[A-Za-z0-9+/]*=*")
            .expect("the pattern is valid")
    });
    DATA.replace_all(text, |found: &Captures<'_>| {
        // A sequence of genes or of digits is not mixed so.
        let kinds = [char::is_lowercase, char::is_uppercase, char::is_numeric];
        let is_data = found[0].starts_with(';') || kinds.iter().all(|kind| found[0].contains(kind));
        if is_data { "…".to_owned() } else { found[0].to_owned() }
    })
}

pub(super) fn line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Composed letters, no invisible characters, no space at a line's end, and single blank lines.
pub(super) fn text(text: &str) -> String {
    let plain = TERMINAL_CODE.replace_all(text, "");
    let mut tidy = String::with_capacity(plain.len());
    let mut line_breaks = 0;
    for line in plain.split(['\n', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}']) {
        let line: String = line.chars().filter_map(visible).nfc().collect();
        let line = line.trim_end();
        line_breaks += 1;
        if !line.is_empty() {
            if !tidy.is_empty() {
                tidy.push_str(if line_breaks > 1 { "\n\n" } else { "\n" });
            }
            tidy.push_str(line);
            line_breaks = 0;
        }
    }
    tidy
}

/// The words of a text, with one space between them.
pub(super) fn one_line(words: &str) -> String {
    text(words).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn visible(letter: char) -> Option<char> {
    match letter {
        '\t' => Some('\t'),
        '\r' | '\u{a0}' | '\u{202f}' => Some(' '),
        '\u{ad}' | '\u{200b}' | '\u{feff}' => None,
        _ => Some(letter).filter(|letter| !letter.is_control()),
    }
}
