//! What a term that no memory has may stand for: a whole hash, or a word that was mistyped.

use std::ops::RangeInclusive;

use crate::Result;
use crate::model::Language;
use crate::store::Lexicon;

/// Git shortens a hash to seven digits, and people to six.
const SHORTEST_HASH: usize = 6;
const SHORT_HASHES: RangeInclusive<usize> = 7..=12;
/// Most shorter words are one letter away from another word.
const SHORTEST_WORD: usize = 5;
const LONGEST_ENDING: usize = 2;
const MOST_READINGS: usize = 3;
const CERTAINTY_OF_A_SLIP: f32 = 0.8;

/// The terms that are other forms of a word in one of the book's languages. A text of a word or
/// two does not show its language, and so has no stems.
pub(super) fn forms(
    lexicon: &Lexicon<'_>,
    word: &str,
    languages: &[Language],
) -> Result<Vec<String>> {
    let mut forms = Vec::new();
    for language in languages {
        let Some(root) = language.root(word).filter(|it| it.len() >= SHORTEST_WORD) else {
            continue;
        };
        let is_form = |term: &String| language.root(term).as_ref() == Some(&root);
        forms.extend(lexicon.terms_starting(&root)?.into_iter().filter(is_form));
    }
    forms.sort_unstable();
    forms.dedup();
    Ok(forms)
}

/// The terms that `term` may stand for, and how sure that is.
pub(super) fn readings(lexicon: &Lexicon<'_>, term: &str) -> Result<(Vec<String>, f32)> {
    let bytes = term.as_bytes();
    let is_hash = bytes.iter().all(u8::is_ascii_hexdigit) && bytes.iter().any(u8::is_ascii_digit);
    if is_hash && term.len() >= SHORTEST_HASH {
        let mut whole = lexicon.terms_starting(term)?;
        // A memory may also have the short form of a hash that is asked for in full.
        whole
            .extend(SHORT_HASHES.filter(|&end| end < term.len()).map(|end| term[..end].to_owned()));
        // One number is no short form of another.
        let has_letters = |term: &str| term.bytes().any(|it| it.is_ascii_alphabetic());
        whole.retain(|known| has_letters(known) || has_letters(term));
        return Ok((whole, 1.0));
    }
    if term.len() < SHORTEST_WORD || !bytes.iter().all(u8::is_ascii_lowercase) {
        return Ok((Vec::new(), 0.0));
    }
    // People seldom mistype the first letter. The second may be astray, or swapped with the third.
    let mut near = lexicon.terms_starting(&term[..2])?;
    if bytes[1] != bytes[2] {
        near.extend(lexicon.terms_starting(&[&term[..1], &term[2..3]].concat())?);
    }
    // The start of a word is no slip: it may be meant to end in any way.
    near.retain(|known| !known.starts_with(term) && is_one_slip_from(known, term));
    near.truncate(MOST_READINGS);
    Ok((near, CERTAINTY_OF_A_SLIP))
}

/// A mistyped word may keep an ending that the stem of the right one has lost.
fn is_one_slip_from(stem: &str, term: &str) -> bool {
    let longest_ending = if stem.len() >= SHORTEST_WORD { LONGEST_ENDING } else { 0 };
    let mut ends = term.len() - longest_ending..=term.len();
    ends.any(|end| {
        // Or else the slip could be only in where the word was cut.
        let ends_alike =
            end == term.len() || stem.as_bytes().last() == term.as_bytes().get(end - 1);
        ends_alike && end.abs_diff(stem.len()) <= 1 && strsim::osa_distance(stem, &term[..end]) <= 1
    })
}
