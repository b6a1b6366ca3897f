//! The European languages besides English whose words are stemmed, and how a text's is told.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::fold;

/// The code, the stemmer and some letters that give a language away. The earlier wins a tie.
const LANGUAGES: [(&str, Algorithm, &str); 11] = [
    ("ru", Algorithm::Russian, ""),
    ("de", Algorithm::German, "äöüß"),
    ("es", Algorithm::Spanish, "áíóúñ"),
    ("fr", Algorithm::French, "éèêàçôû"),
    ("pt", Algorithm::Portuguese, "ãõçáêóé"),
    ("it", Algorithm::Italian, "àèìòù"),
    ("nl", Algorithm::Dutch, "ëï"),
    ("sv", Algorithm::Swedish, "åäö"),
    ("da", Algorithm::Danish, "åæø"),
    ("no", Algorithm::Norwegian, "åæø"),
    ("fi", Algorithm::Finnish, "äö"),
];

/// Stop words elsewhere, but also words of English or of its programmers. They prove nothing.
const AMBIGUOUS: &str = "ad ai al bin ci come con dir dog door end era es et ha ham hat id io ma \
    man men min op os per pro sin son ton var via want war";

/// The lists hold forms of verbs that are nouns too, such as "estado". Those are seldom this short.
const LONGEST_STOP_WORD: usize = 4;

/// The languages in which each is a stop word, as bits.
static STOP_WORDS: LazyLock<HashMap<&str, u16>> = LazyLock::new(|| {
    let mut languages = HashMap::new();
    for language in Language::all() {
        for word in stop_words::get(language.code()) {
            *languages.entry(*word).or_default() |= language.bit();
        }
    }
    languages
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Language(usize);

impl Language {
    /// Starts the term for a stem. It is no letter, so no word or identifier can be taken for one.
    pub(crate) const MARK: char = '§';
    /// Told by the script of each word, and so whatever the rest of a text is in.
    pub(super) const RUSSIAN: Self = Self(0);

    pub(crate) fn all() -> impl DoubleEndedIterator<Item = Self> {
        (0..LANGUAGES.len()).map(Self)
    }

    /// The one that most of the lowercase `words` speak for, with their number.
    pub(super) fn likeliest<'a>(words: impl Iterator<Item = &'a str>) -> Option<(Self, usize)> {
        let mut votes = [0; LANGUAGES.len()];
        for word in words.filter(|word| word.chars().nth(1).is_some() && !is_cyrillic(word)) {
            let is_ambiguous = || AMBIGUOUS.split(' ').any(|it| it == word);
            let stops_in = STOP_WORDS.get(word).filter(|_| !is_ambiguous()).copied().unwrap_or(0);
            if stops_in == 0 && word.is_ascii() {
                continue;
            }
            for language in Self::all() {
                let has_its_letter = word.contains(|it| LANGUAGES[language.0].2.contains(it));
                votes[language.0] += usize::from(stops_in & language.bit() != 0 || has_its_letter);
            }
        }
        Self::all().rev().map(|it| (it, votes[it.0])).max_by_key(|it| it.1).filter(|it| it.1 > 0)
    }

    pub(super) fn has_stop_word(self, word: &str) -> bool {
        word.chars().count() <= LONGEST_STOP_WORD
            && STOP_WORDS.get(word).is_some_and(|languages| languages & self.bit() != 0)
    }

    /// What the terms of all its stems start with.
    pub(crate) fn mark(self) -> String {
        format!("{}{}", Self::MARK, self.code())
    }

    /// The term that a lowercase word shares with its other forms.
    pub(super) fn stem(self, word: &str) -> String {
        self.mark() + &fold(&Stemmer::create(LANGUAGES[self.0].1).stem(&word.replace('ё', "е")))
    }

    /// The terms that a query's word asks for, if it can be of this language. It may be a stem
    /// itself: "fietsen" is cut to "fiets", but that to "fiet".
    pub(crate) fn readings(self, word: &str) -> Vec<String> {
        if is_cyrillic(word) != (self == Self::RUSSIAN) {
            return Vec::new();
        }
        let mut readings = vec![self.stem(word), self.mark() + &fold(word)];
        readings.dedup();
        readings
    }

    /// What the forms of a word start with, if they can be of this language.
    pub(crate) fn root(self, word: &str) -> Option<String> {
        self.readings(word).first()?.strip_prefix(&self.mark()).map(Into::into)
    }

    fn code(self) -> &'static str {
        LANGUAGES[self.0].0
    }

    fn bit(self) -> u16 {
        1 << self.0
    }
}

pub(super) fn is_stem(term: &str) -> bool {
    term.starts_with(Language::MARK)
}

pub(super) fn is_cyrillic(word: &str) -> bool {
    word.starts_with(|letter| matches!(letter, '\u{400}'..='\u{4ff}'))
}
