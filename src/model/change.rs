//! Tells a text that reports a change from one that states a fact.

use std::sync::LazyLock;

use regex::Regex;

/// A report of a change says so at its start, while any long text has one of the words somewhere.
const OPENING_BYTES: usize = 200;

static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        "now|no longer|any ?more|from (today|here) on|as of|going forward|previously|formerly|used to",
        "(switch|mov|migrat|upgrad|downgrad|chang|renam|rais|lower|bump|reduc|increas|extend|shorten)ed",
        "replac(ed|es|ing)|supersede[sd]|dropped|retired|deprecated|abandoned|reverted|took over",
    ];
    Regex::new(&format!(r"(?i-u)\b({})\b", phrases.join("|"))).expect("the pattern is valid")
});

/// It knows English only.
pub(crate) fn reports_change(text: &str) -> bool {
    CHANGE.is_match(&text[..text.floor_char_boundary(OPENING_BYTES)])
}
