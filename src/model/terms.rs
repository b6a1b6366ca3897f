//! Turns text into the terms of keyword search, the same way for memories and for queries.
//!
//! A term is made of letters and digits only, so nothing in it can be read as query syntax.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_TERM_CHARS: usize = 64;
const MAX_SUBJECT_BYTES: usize = 40;

/// Sorted. They are indexed like other words, but a query uses them only if it has no others.
const STOP_WORDS: &[&str] = &[
    "a",
    "about",
    "after",
    "all",
    "also",
    "am",
    "an",
    "and",
    "any",
    "are",
    "as",
    "at",
    "be",
    "because",
    "been",
    "before",
    "being",
    "both",
    "but",
    "by",
    "can",
    "could",
    "d",
    "did",
    "do",
    "does",
    "doing",
    "during",
    "each",
    "for",
    "from",
    "had",
    "has",
    "have",
    "having",
    "he",
    "her",
    "here",
    "hers",
    "him",
    "his",
    "how",
    "i",
    "if",
    "in",
    "into",
    "is",
    "it",
    "its",
    "just",
    "ll",
    "m",
    "me",
    "might",
    "more",
    "most",
    "my",
    "no",
    "nor",
    "not",
    "of",
    "on",
    "or",
    "other",
    "our",
    "ours",
    "re",
    "s",
    "she",
    "should",
    "so",
    "some",
    "such",
    "t",
    "than",
    "that",
    "the",
    "their",
    "them",
    "then",
    "there",
    "these",
    "they",
    "this",
    "those",
    "to",
    "too",
    "us",
    "ve",
    "very",
    "was",
    "we",
    "were",
    "what",
    "when",
    "where",
    "which",
    "while",
    "who",
    "whom",
    "whose",
    "why",
    "will",
    "with",
    "would",
    "you",
    "your",
    "yours",
    "yourself",
    "yourselves",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Word,
    StopWord,
    /// One character of a longer run in a script without spaces. Queries use pairs instead.
    Character,
}

/// Every term under which `text` can be found, with repeats.
pub(crate) fn indexed_terms(text: &str) -> Vec<String> {
    analyse(text).into_iter().map(|(term, _)| term).collect()
}

/// The distinct terms that a query asks for.
pub(crate) fn query_terms(text: &str) -> Vec<String> {
    let all = analyse(text);
    let has_words = all.iter().any(|(_, role)| *role == Role::Word);
    let wanted = if has_words { Role::Word } else { Role::StopWord };
    let mut terms: Vec<_> = all.into_iter().filter(|it| it.1 == wanted).map(|it| it.0).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The code of the label that a text starts with, as in `auth: …` or `[user] …`, or 0 for none.
pub(crate) fn subject_of(text: &str) -> u32 {
    let text = text.trim_start();
    let (text, closer) = text.strip_prefix('[').map_or((text, ":"), |rest| (rest, "]"));
    let start = &text[..text.floor_char_boundary(MAX_SUBJECT_BYTES)];
    let label = start.split_once(closer).filter(|(label, rest)| {
        label.split(' ').count() <= 2 && rest.starts_with(char::is_whitespace)
    });
    let terms = analyse(label.map_or("", |(label, _)| label));
    terms.iter().find(|(_, role)| *role == Role::Word).map_or(0, |(term, _)| subject_code(term))
}

/// FNV-1a. The codes are kept in the replica, so the function must not change.
pub(crate) fn subject_code(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn analyse(text: &str) -> Vec<(String, Role)> {
    let chars: Vec<char> =
        if text.is_ascii() { text.chars().collect() } else { text.nfkc().collect() };
    let mut terms = Terms { list: Vec::new(), stemmer: Stemmer::create(Algorithm::English) };
    let mut rest = &chars[..];
    while let Some(&first) = rest.first() {
        let length = if is_unspaced(first) {
            terms.add_unspaced(rest)
        } else if is_letter(first) {
            terms.add_compound(rest)
        } else {
            if is_emoji(first) {
                terms.list.push((first.into(), Role::Word));
            }
            1
        };
        rest = &rest[length..];
    }
    terms.list
}

struct Terms {
    list: Vec<(String, Role)>,
    stemmer: Stemmer,
}

impl Terms {
    /// Adds the run that starts `text`, and returns its length. Pairs find two-character words.
    fn add_unspaced(&mut self, text: &[char]) -> usize {
        let run = &text[..text.iter().take_while(|&&c| is_unspaced(c)).count()];
        let role = if run.len() == 1 { Role::Word } else { Role::Character };
        self.list.extend(run.iter().map(|&c| (c.into(), role)));
        self.list.extend(run.windows(2).map(|pair| (pair.iter().collect(), Role::Word)));
        run.len()
    }

    /// Adds a word, or `OPS-417` and `getUser` both whole and in parts. Returns the length.
    fn add_compound(&mut self, text: &[char]) -> usize {
        let continues = |at: usize| {
            let next_is_letter = text.get(at + 1).is_some_and(|&next| is_letter(next));
            is_letter(text[at]) || (matches!(text[at], '-' | '_' | '.' | '/') && next_is_letter)
        };
        let length = (0..text.len()).take_while(|&at| continues(at)).count();
        let compound = &text[..length];
        let parts = compound.split(|&c| !is_letter(c)).flat_map(|word| {
            word.chunk_by(|before, after| !(before.is_lowercase() && after.is_uppercase()))
        });
        let parts: Vec<String> = parts.map(fold).collect();
        if parts.len() > 1 {
            self.add_word(&parts.concat());
        }
        match text[length..] {
            ['+', '+', ..] => self.add_word(&format!("{}plusplus", parts.concat())),
            ['#', ..] if length == 1 => self.add_word(&format!("{}sharp", parts.concat())),
            _ => {}
        }
        parts.iter().for_each(|part| self.add_word(part));
        length
    }

    fn add_word(&mut self, word: &str) {
        let end = word.char_indices().nth(MAX_TERM_CHARS).map_or(word.len(), |(end, _)| end);
        if end > 0 {
            let is_stop_word = STOP_WORDS.binary_search(&word).is_ok();
            let role = if is_stop_word { Role::StopWord } else { Role::Word };
            self.list.push((self.stemmer.stem(&word[..end]).into_owned(), role));
        }
    }
}

/// Lowercases, and removes the accents that people leave out when they type a query.
fn fold(word: &[char]) -> String {
    if word.iter().all(char::is_ascii) {
        return word.iter().map(char::to_ascii_lowercase).collect();
    }
    let mut folded = String::new();
    for c in word.iter().flat_map(|c| c.to_lowercase()).nfd() {
        match c {
            '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            other => folded.push(other),
        }
    }
    folded
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c))
}

/// Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, which joins particles to its words.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{323af}')
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stop_words_are_sorted() {
        assert!(STOP_WORDS.is_sorted());
    }

    #[test]
    fn a_query_matches_as_a_person_expects() {
        for (query, text) in [
            ("杭州", "周五在杭州部署redis集群"),
            ("redis", "周五在杭州部署redis集群"),
            ("猫", "私の猫です"),
            ("서울", "서울에서 만나요"),
            ("cafe", "Le CAFÉ du coin"),
            ("strasse", "Hauptstraße Straße"),
            ("deploying", "We deployed it"),
            ("get_user_name", "calls getUserName()"),
            ("user name", "calls getUserName()"),
            ("ops417", "see OPS-417."),
            ("Mina's", "Mina left"),
            ("C++", "written in c++"),
            ("ＡＢＣ", "abc"),
            ("NOT", "it is not so"),
            ("🍕", "vegan pizza🍕"),
        ] {
            let (wanted, indexed) = (query_terms(query), indexed_terms(text));
            assert!(!wanted.is_empty(), "{query}");
            assert!(wanted.iter().all(|term| indexed.contains(term)), "{wanted:?} in {indexed:?}");
        }
    }

    #[test]
    fn a_subject_is_a_short_label_at_the_start() {
        for text in ["Auth: tokens expire", "[auth] tokens expire", "auth service:\ntokens expire"]
        {
            assert_eq!(subject_of(text), subject_code("auth"), "{text}");
        }
        for text in ["Auth tokens expire", "https://example.com", "What we learned of auth: little"]
        {
            assert_eq!(subject_of(text), 0, "{text}");
        }
    }

    #[test]
    fn a_query_drops_stop_words_and_punctuation() {
        assert_eq!(query_terms("What is the \"tide\" doing?"), ["tide"]);
        assert!(query_terms("\" * ^ ()").is_empty());
    }
}
