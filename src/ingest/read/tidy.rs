//! Removes the differences that depend on how a text was saved, so that its chunks keep their keys.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

static TERMINAL_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));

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
