//! Turns text into the terms of keyword search, the same way for memories and for queries.
//!
//! A term is made of letters and digits only, so nothing in it can be read as query syntax.
//!
//! Every word has one term whatever the language, so a name or an identifier always matches itself.
//! In a text that is not English, it has its stem in that language too. A query is too short to
//! tell its language by, so it asks for its words' stems in all.

mod language;

use std::collections::HashSet;
use std::sync::LazyLock;

pub(crate) use language::Language;
use language::{is_cyrillic, is_stem};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_TERM_CHARS: usize = 64;
const MAX_SUBJECT_BYTES: usize = 40;
/// One word may be another language's by chance.
const CONVINCING_WORDS: usize = 2;

/// They are indexed like other words, but a query uses them only if it has no others.
const STOP_WORDS: &str = "\
    a about after all also am an and any are as at be because been before being both but by can \
    could d did do does doing during each for from had has have having he her here hers him his \
    how i if in into is it its just ll m me might more most my no nor not of on or other our \
    ours re s she should so some such t than that the their them then there these they this \
    those to too us ve very was we were what when where which while who whom whose why will with \
    would you your yours yourself yourselves";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Word,
    StopWord,
    /// One character of a longer run in a script without spaces. Queries use pairs instead.
    Character,
}

/// A term, with what it was made from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word {
    pub(crate) term: String,
    /// In lowercase, unless it is a number, an abbreviation or part of an identifier.
    pub(crate) prose: Option<String>,
    role: Role,
}

/// Every term under which `text` can be found, with repeats.
pub(crate) fn indexed_terms(text: &str) -> Vec<String> {
    let words = analyse(text);
    let language = language_of(&words, 1);
    let stems = words.iter().filter_map(|word| {
        let (word, language) = word.in_language(language)?;
        (!language.has_stop_word(word)).then(|| language.stem(word))
    });
    let stems = Vec::from_iter(stems);
    words.into_iter().map(|word| word.term).chain(stems).collect()
}

/// The length of a text with these terms, which its stems do not add to.
pub(crate) fn length_in_terms(terms: &[String]) -> usize {
    terms.iter().filter(|term| !is_stem(term)).count()
}

/// The words that a query asks for, in the order of their terms, which are distinct.
pub(crate) fn query_words(text: &str) -> Vec<Word> {
    let mut words = analyse(text);
    let language = language_of(&words, CONVINCING_WORDS);
    for word in &mut words {
        if word.in_language(language).is_some_and(|(word, language)| language.has_stop_word(word)) {
            word.role = Role::StopWord;
        }
    }
    let has_words = words.iter().any(|word| word.role == Role::Word);
    words.retain(|word| word.role == if has_words { Role::Word } else { Role::StopWord });
    words.sort_unstable();
    words.dedup_by(|one, other| one.term == other.term);
    words
}

pub(crate) fn query_terms(text: &str) -> Vec<String> {
    query_words(text).into_iter().map(|word| word.term).collect()
}

pub(crate) fn has_more_than_stop_words(text: &str) -> bool {
    query_words(text).iter().any(|word| word.role == Role::Word)
}

/// Whether it is plainly in another language than English.
pub(crate) fn is_foreign(text: &str) -> bool {
    let letters = || text.chars().filter(|it| it.is_alphabetic());
    let in_other_scripts = letters().filter(|&it| it > '\u{24f}').count();
    4 * in_other_scripts > letters().count()
        || language_of(&analyse(text), CONVINCING_WORDS).is_some()
}

/// The language that at least so many words speak for, and more than for English.
fn language_of(words: &[Word], least: usize) -> Option<Language> {
    let is_english = |word: &&Word| word.role == Role::StopWord && word.term.len() > 1;
    let english = words.iter().filter(is_english).count();
    let (language, votes) = Language::likeliest(words.iter().filter_map(|it| it.prose.as_deref()))?;
    (votes >= least && votes > english).then_some(language)
}

impl Word {
    fn new(term: String, role: Role) -> Self {
        Self { term, prose: None, role }
    }

    fn in_language(&self, of_its_text: Option<Language>) -> Option<(&str, Language)> {
        let word = self.prose.as_deref()?;
        Some((word, if is_cyrillic(word) { Language::RUSSIAN } else { of_its_text? }))
    }
}

/// The code of the label that a text starts with, as in `auth: …` or `[user] …`, or 0 for none.
pub(crate) fn subject_of(text: &str) -> u32 {
    let text = text.trim_start();
    let (text, closer) = text.strip_prefix('[').map_or((text, ":"), |rest| (rest, "]"));
    let start = &text[..text.floor_char_boundary(MAX_SUBJECT_BYTES)];
    let label = start.split_once(closer).filter(|(label, rest)| {
        label.split(' ').count() <= 2 && rest.starts_with(char::is_whitespace)
    });
    let words = analyse(label.map_or("", |(label, _)| label));
    words.iter().find(|word| word.role == Role::Word).map_or(0, |word| subject_code(&word.term))
}

/// FNV-1a. The codes are kept in the replica, so the function must not change.
pub(crate) fn subject_code(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn analyse(text: &str) -> Vec<Word> {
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
                terms.list.push(Word::new(first.into(), Role::Word));
            }
            1
        };
        rest = &rest[length..];
    }
    terms.list
}

struct Terms {
    list: Vec<Word>,
    stemmer: Stemmer,
}

impl Terms {
    /// Adds the run that starts `text`, and returns its length. Pairs find two-character words.
    fn add_unspaced(&mut self, text: &[char]) -> usize {
        let run = &text[..text.iter().take_while(|&&c| is_unspaced(c)).count()];
        let role = if run.len() == 1 { Role::Word } else { Role::Character };
        self.list.extend(run.iter().map(|&c| Word::new(c.into(), role)));
        self.list.extend(run.windows(2).map(|pair| Word::new(pair.iter().collect(), Role::Word)));
        run.len()
    }

    /// Adds a word, or `OPS-417` and `getUser` both whole and in parts. Returns the length.
    fn add_compound(&mut self, text: &[char]) -> usize {
        let continues = |at: usize| match text[at] {
            '-' | '_' | '.' | '/' => text.get(at + 1).is_some_and(|&next| is_letter(next)),
            ',' => {
                let digits = text[at + 1..].iter().take(4).take_while(|c| c.is_ascii_digit());
                text[at - 1].is_ascii_digit() && digits.count() == 3
            }
            letter => is_letter(letter),
        };
        let length = (0..text.len()).take_while(|&at| continues(at)).count();
        let compound = &text[..length];
        let is_hump = |before: &char, after: &char| before.is_lowercase() && after.is_uppercase();
        let parts = compound.split(|&c| !is_letter(c));
        let parts = parts.flat_map(|word| word.chunk_by(|before, after| !is_hump(before, after)));
        let parts: Vec<String> = parts.map(String::from_iter).collect();
        if parts.len() > 1 {
            self.add_word(&parts.concat(), false);
        }
        match text[length..] {
            ['+', '+', ..] => self.add_word(&format!("{}plusplus", parts.concat()), false),
            ['#', ..] if length == 1 => self.add_word(&format!("{}sharp", parts.concat()), false),
            _ => {}
        }
        let is_prose = compound.iter().all(|&c| c.is_alphabetic() || c == '-')
            && !compound.windows(2).any(|pair| pair[1].is_uppercase() && pair[0] != '-');
        parts.iter().for_each(|part| self.add_word(part, is_prose));
        length
    }

    fn add_word(&mut self, word: &str, is_prose: bool) {
        static STOPS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
        let lowercase = word.to_lowercase();
        let folded = fold(&lowercase);
        let end = folded.char_indices().nth(MAX_TERM_CHARS).map_or(folded.len(), |(end, _)| end);
        if end > 0 {
            self.list.push(Word {
                term: self.stemmer.stem(&folded[..end]).into_owned(),
                prose: (is_prose && end == folded.len()).then_some(lowercase),
                role: if STOPS.contains(&*folded) { Role::StopWord } else { Role::Word },
            });
        }
    }
}

/// Removes from a lowercase word the accents that people leave out when they type a query.
fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.into();
    }
    let mut folded = String::new();
    for c in word.nfd() {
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

    fn finds(query: &str, text: &str) -> bool {
        let indexed = indexed_terms(text);
        query_words(query).into_iter().all(|Word { term, prose, .. }| {
            let stems =
                prose.iter().flat_map(|word| Language::all().flat_map(|it| it.readings(word)));
            stems.chain([term]).any(|term| indexed.contains(&term))
        })
    }

    #[test]
    fn a_word_finds_its_other_forms_in_the_language_of_the_text() {
        for (query, text) in [
            ("Haus", "Die Häuser werden gestrichen"),
            ("Rechnung", "Rechnungen bitte an die Buchhaltung"),
            ("configuracion", "La configuración está en el repositorio"),
            ("desplegar", "Desplegamos los viernes"),
            ("cheval", "Les chevaux sont dans le pré"),
            ("riunione", "Le riunioni sono di lunedì"),
            ("servidor", "Os servidores não respondem"),
            ("fiets", "De fietsen staan in het hok"),
            ("bil", "Bilarna står på gården"),
            ("паромы", "Ticket: билеты на пароме"),
            ("елка", "Купить ёлку"),
        ] {
            assert!(finds(query, text), "{query} in {:?}", indexed_terms(text));
        }
    }

    #[test]
    fn english_and_identifiers_get_no_foreign_stems() {
        for text in ["The rates of the old van", "CI per commit, os min var", "MIT license"] {
            assert!(!indexed_terms(text).iter().any(|term| is_stem(term)), "{text}");
            assert!(!is_foreign(text), "{text}");
        }
        let text = "Die Werte stehen in user_daten, getKunden und der DATEN";
        assert!(finds("Wert", text) && finds("user_daten", text) && is_foreign(text));
        assert!(!finds("dat", text) && !finds("Kunde", text));
    }

    #[test]
    fn a_query_drops_the_stop_words_of_its_own_language_only() {
        assert_eq!(query_terms("Wo ist die MIT Lizenz?"), ["lizenz", "mit"]);
        assert_eq!(query_terms("Где же паром?"), ["паром"]);
        assert_eq!(query_terms("mit license"), ["licens", "mit"]);
        assert_eq!(query_terms("ci per commit"), ["ci", "commit", "per"]);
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
            ("3799", "It costs 3,799 crowns"),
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
