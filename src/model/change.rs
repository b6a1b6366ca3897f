//! Tells a text that reports a change from one that states a fact.

use std::sync::LazyLock;

use regex::Regex;

use super::{indexed_terms, query_terms};

/// A report of a change says so at its start, while any long text has one of the words somewhere.
const OPENING_BYTES: usize = 200;
const SUBJECT_TERMS: usize = 2;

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

/// Whether `later` names what `fact` is about, which most facts start with. "Refresh tokens now last
/// a month" is much like "Access tokens last an hour", and changes nothing of it.
pub(crate) fn names_subject_of(later: &str, fact: &str) -> bool {
    static VAGUE: LazyLock<Vec<String>> =
        LazyLock::new(|| query_terms("always decided go keep never prefer run through use"));
    let (telling, named) = (query_terms(fact), query_terms(later));
    let terms =
        indexed_terms(fact).into_iter().filter(|it| telling.contains(it) && !VAGUE.contains(it));
    terms.take(SUBJECT_TERMS).all(|term| named.contains(&term))
}
