//! Cuts a section into chunks, at places that depend on the text around them.
//!
//! Filling each chunk to the brim would let one added word move every later cut. Instead, a chunk
//! ends at the strongest break within reach, and a hash of what follows decides between equals.
//! Two versions of a text therefore soon cut at the same places again.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::{Error, Result};

/// Stands between the cells of a table's row.
pub(super) const CELL_GAP: &str = " | ";

const MIN_SIZE: usize = 50;
/// This many characters always fit one memory.
const MAX_SIZE: usize = crate::limits::CONTENT_BYTES / 4;
const HASHED_BYTES: usize = 64;

/// Sizes in characters. A chunk's size includes its overlap.
#[derive(Clone, Copy)]
pub(super) struct Chunker {
    size: usize,
    overlap: usize,
}

/// What lies before a place in the text, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    None,
    Letter,
    Word,
    Sentence,
    /// Within a row that is too long for one chunk.
    Cell,
    Line,
    SentenceAndLine,
    /// A blank line within something indented, such as a function.
    InnerParagraph,
    Paragraph,
}

impl Chunker {
    pub(super) fn new(size: usize, overlap: Option<usize>) -> Result<Self> {
        if !(MIN_SIZE..=MAX_SIZE).contains(&size) {
            let problem = format!("give from {MIN_SIZE} to {MAX_SIZE} characters, not {size}");
            return Err(Error::invalid("chunk_size", problem));
        }
        let (overlap, most) = (overlap.unwrap_or((size / 5).min(200)), size * 4 / 5);
        if overlap > most {
            let problem = format!("give at most {most} with a chunk_size of {size}, not {overlap}");
            return Err(Error::invalid("chunk_overlap", problem));
        }
        Ok(Self { size, overlap })
    }

    pub(super) fn split(self, text: &str) -> Vec<&str> {
        let mut chunks = Vec::new();
        // A chunk repeats the text from `start`, and is new from `fresh`.
        let (mut start, mut fresh) = (0, 0);
        while fresh < text.len() {
            let fits = advance(text, start, self.size) == text.len();
            let mut end = if fits { text.len() } else { self.cut(text, fresh) };
            if let Some(row) = self.row_around(text, end) {
                let is_first = text[fresh..row.start.max(fresh)].trim().is_empty();
                // A row that is first gets the whole chunk, without an overlap.
                (start, end) = if is_first { (row.start, row.end) } else { (start, row.start) };
            }
            if !text[fresh..end].trim().is_empty() {
                chunks.push(text[start..end].trim_start_matches('\n').trim_end());
            }
            start = self.overlap_start(text, fresh, end);
            (start, fresh) =
                (self.row_around(text, start).map_or(start, |row| row.end.min(end)), end);
        }
        chunks
    }

    /// The row of a table that a cut at `at` would break, if a chunk can hold it.
    fn row_around(self, text: &str, at: usize) -> Option<Range<usize>> {
        let mut before = text[..at].char_indices().rev().take(self.size);
        let start = before.find(|&(_, letter)| letter == '\n').map_or(0, |(at, _)| at + 1);
        let reach = &text[start..advance(text, start, self.size)];
        let end = start + reach.find('\n').unwrap_or(reach.len());
        let is_whole = text[end..].chars().next().is_none_or(|next| next == '\n');
        (is_whole && start < at && at < end && text[start..end].contains(CELL_GAP))
            .then_some(start..end)
    }

    fn cut(self, text: &str, from: usize) -> usize {
        let reach = self.size - self.overlap;
        let (nearest, furthest) = (advance(text, from, reach / 3), advance(text, from, reach));
        let breaks = breaks(text, nearest, furthest);
        let strongest = breaks.clone().map(|(_, kind)| kind).max();
        let equals = breaks.filter(|&(_, kind)| Some(kind) == strongest);
        equals.map(|(at, _)| at).max_by_key(|&at| hash(&text.as_bytes()[at..])).unwrap_or(furthest)
    }

    /// The earliest sentence or line that the overlap can hold, or else the earliest word.
    fn overlap_start(self, text: &str, from: usize, end: usize) -> usize {
        let before = text[from..end].char_indices().rev().take(self.overlap).last();
        let earliest = before.map_or(end, |(at, _)| from + at);
        let first = |least| breaks(text, earliest, end).find(|&(_, kind)| kind >= least);
        let found = [Break::Sentence, Break::Word, Break::Letter].into_iter().find_map(first);
        found.map_or(end, |(at, _)| at)
    }
}

fn advance(text: &str, from: usize, letters: usize) -> usize {
    text[from..].char_indices().nth(letters).map_or(text.len(), |(at, _)| from + at)
}

fn breaks(text: &str, from: usize, to: usize) -> impl Iterator<Item = (usize, Break)> + Clone {
    text[from..to].char_indices().map(move |(at, next)| (from + at, kind(&text[..from + at], next)))
}

fn kind(before: &str, next: char) -> Break {
    let ends_sentence = |text: &str| {
        let text = text.strip_suffix(['"', ')', '”']).unwrap_or(text);
        text.ends_with(['.', '!', '?', '。', '！', '？'])
    };
    if next == '\n' {
        Break::None
    } else if before.ends_with("\n\n") {
        if next.is_whitespace() { Break::InnerParagraph } else { Break::Paragraph }
    } else if let Some(line) = before.strip_suffix('\n') {
        if ends_sentence(line) { Break::SentenceAndLine } else { Break::Line }
    } else if next.is_whitespace() || is_combining_mark(next) {
        Break::None
    } else if before.ends_with(CELL_GAP) {
        Break::Cell
    } else if let Some(words) = before.strip_suffix(char::is_whitespace) {
        if ends_sentence(words) { Break::Sentence } else { Break::Word }
    } else if before.ends_with(['。', '！', '？']) {
        Break::Sentence
    } else {
        Break::Letter
    }
}

/// FNV-1a. It must never change, or every file would be cut anew.
fn hash(following: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    following.iter().take(HASHED_BYTES).fold(0xcbf2_9ce4_8422_2325, mix)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sentences(separator: &str) -> String {
        let sentence =
            |n| format!("Buoy {n} lies {} cables off the pier.{separator}", n * 37 % 101);
        (0..2000).map(sentence).collect()
    }

    #[test]
    fn an_edit_near_the_top_leaves_later_chunks_alone() {
        let chunker = Chunker::new(1000, None).unwrap();
        let unbroken = sentences("").replace([' ', '.'], "");
        for text in [sentences("\n\n"), sentences("\n"), sentences(" "), unbroken] {
            let before = chunker.split(&text);
            assert!(before.len() > 50);
            for added in 1..30 {
                let edited = "A new remark goes here. ".repeat(added) + &text;
                let after = chunker.split(&edited);
                let lost = before.iter().filter(|chunk| !after.contains(chunk)).count();
                assert!(lost <= 6, "{lost} chunks changed after adding {added} sentences");
            }
        }
    }

    #[test]
    fn a_chunk_repeats_whole_sentences_of_the_one_before() {
        let text = sentences(" ");
        for pair in Chunker::new(400, Some(100)).unwrap().split(&text).windows(2) {
            let first_sentence = pair[1].split_inclusive('.').next().unwrap();
            assert!(first_sentence.starts_with("Buoy") && pair[0].contains(first_sentence));
        }
    }

    #[test]
    fn sizes_that_cannot_work_name_their_argument() {
        let problem = |size, overlap| Chunker::new(size, overlap).err().unwrap().to_string();
        assert!(problem(0, None).starts_with("chunk_size"));
        assert!(problem(usize::MAX, None).starts_with("chunk_size"));
        assert!(problem(100, Some(100)).starts_with("chunk_overlap"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn chunks_are_bounded_and_hold_all_of_the_text(
            text in "(([a-zé]{1,9} ){1,60}[.\n] ?|杭{1,300}|\u{301}{1,90}| {0,200}|\n\n){1,9}",
            size in 50..300_usize,
            overlap in 0..40_usize,
        ) {
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            let apart = Chunker::new(size, Some(0)).unwrap().split(&text);
            prop_assert_eq!(letters(&apart.concat()), letters(&text));
            for chunk in Chunker::new(size, Some(overlap)).unwrap().split(&text) {
                prop_assert!(chunk.chars().count() <= size && !chunk.trim().is_empty());
            }
        }
    }
}
