//! BM25 over the keyword index, in units of one term that only one memory has.
//!
//! That unit keeps one shared common word from outweighing meaning, as it does when keyword scores
//! are standardised: most memories score 0, so any match looks like an outlier.

use std::collections::HashMap;

use super::spelling;
use crate::Result;
use crate::model::{Language, Word};
use crate::store::{Lexicon, MemoryId, Snapshot, Texts};

/// How soon repeats of a term stop counting.
const SATURATION: f32 = 1.2;
/// How much a long text is held against its matches.
const LENGTH_PENALTY: f32 = 0.75;

/// A pasted page has hundreds of terms, and its longest are as good a guess at the rarest as any.
const MAX_TERMS: usize = 64;

/// So many of the terms that no memory has are looked for in other spellings.
const MAX_GUESSES: usize = 6;

/// In a store smaller than this, even a common word may be in one memory only.
const TELLING_STORE: f32 = 1000.0;
/// About this much of a memory's weight may be one word that it shares with the query by chance.
const CHANCE_WEIGHT: f32 = 1.0;

/// The rows of a keyword index: memories, or the messages of chats.
pub(super) trait Corpus {
    const TEXTS: Texts;

    /// In rows, and in terms.
    fn size(&self) -> (usize, u64);

    /// In terms.
    fn length(&self, row: usize) -> Option<u32>;
}

/// A row's sum of weights, and how many of the terms it has.
pub(super) type Total = (f32, u8);

pub(super) struct Matches {
    /// Where each of a query's terms occurs, with its weight there.
    terms: Vec<Vec<(u32, f32)>>,
    /// From 0 to 1: how much being rare in this store says about a term.
    trust: f32,
}

impl Matches {
    pub(super) fn find<C: Corpus>(db: &Snapshot<'_>, corpus: &C, words: &[Word]) -> Result<Self> {
        Ok(Self::find_among(&[(db, corpus)], words)?.remove(0))
    }

    /// Those in each of several books. A word is as rare as it is in all together.
    pub(super) fn find_among<C: Corpus>(
        books: &[(&Snapshot<'_>, &C)],
        words: &[Word],
    ) -> Result<Vec<Self>> {
        let mut words: Vec<&Word> = words.iter().collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.term.len()));
        let (rows, terms) = (books.iter().map(|(_, corpus)| corpus.size()))
            .fold((0, 0), |sums, (rows, terms)| (sums.0 + rows, sums.1 + terms));
        let (total, mean_length) = (rows as f32, (terms as f32 / rows.max(1) as f32).max(1.0));
        let unit = (2.0 + total).ln();
        let trust = (unit / TELLING_STORE.ln()).min(1.0);
        let mut all = Vec::from_iter(books.iter().map(|_| Self { terms: Vec::new(), trust }));
        if words.is_empty() {
            return Ok(all);
        }
        let vocabularies = books.iter().map(|(db, _)| Vocabulary::of(db.lexicon(C::TEXTS)));
        let (vocabularies, mut guesses) = (vocabularies.collect::<Result<Vec<_>>>()?, 0);
        for word in words.into_iter().take(MAX_TERMS) {
            let exact = vocabularies.iter().map(|it| Ok((it.occurrences(word)?, 1.0)));
            let mut found = exact.collect::<Result<Vec<_>>>()?;
            if found.iter().all(|it| it.0.is_empty()) && guesses < MAX_GUESSES {
                guesses += 1;
                found = vocabularies.iter().map(|it| it.guess(word)).collect::<Result<_>>()?;
            }
            let holders = found.iter().flat_map(|it| it.0.chunk_by(|a, b| a == b)).count();
            let holders = (holders as f32).min(total);
            let rarity = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln() / unit;
            for ((matches, (_, corpus)), (occurrences, certainty)) in
                all.iter_mut().zip(books).zip(found)
            {
                let weights = occurrences.chunk_by(|a, b| a == b).filter_map(|repeats| {
                    let length = corpus.length(repeats[0])? as f32 / mean_length;
                    let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
                    let count = repeats.len() as f32;
                    let weight =
                        certainty * rarity * count * (SATURATION + 1.0) / (count + damping);
                    Some((repeats[0] as u32, weight))
                });
                matches.terms.push(weights.collect());
            }
        }
        Ok(all)
    }

    /// What a sum of weights says beyond chance. It keeps their order, and tends to the sum less
    /// the weight of chance.
    pub(super) fn evidence(&self, weight: f32) -> f32 {
        let weight = weight * self.trust;
        weight * weight / (weight + CHANCE_WEIGHT)
    }

    pub(super) fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// By memory.
    pub(super) fn totals(&self, memories: usize) -> Vec<Total> {
        let mut totals = vec![(0.0, 0); memories];
        for &(id, weight) in self.terms.iter().flatten() {
            // A rebuild may have numbered the memories anew since the terms were found.
            if let Some((sum, count)) = totals.get_mut(id as usize) {
                (*sum, *count) = (*sum + weight, *count + 1);
            }
        }
        totals
    }

    /// Of the rows that have any of the terms.
    pub(super) fn sparse_totals(&self) -> HashMap<usize, Total> {
        let mut totals = HashMap::<_, Total>::new();
        for &(row, weight) in self.terms.iter().flatten() {
            let (sum, count) = totals.entry(row as usize).or_default();
            (*sum, *count) = (*sum + weight, *count + 1);
        }
        totals
    }

    /// The weight of each term in one memory.
    pub(super) fn weights(&self, id: MemoryId) -> impl Iterator<Item = f32> {
        self.terms.iter().map(move |holders| {
            let found = holders.binary_search_by_key(&(id as u32), |(holder, _)| *holder);
            found.map_or(0.0, |at| holders[at].1)
        })
    }
}

/// A book's terms, and the languages that it has stems of.
struct Vocabulary<'a> {
    lexicon: Lexicon<'a>,
    languages: Vec<Language>,
}

impl<'a> Vocabulary<'a> {
    fn of(lexicon: Lexicon<'a>) -> Result<Self> {
        Ok(Self { languages: lexicon.languages()?, lexicon })
    }

    /// The memories that hold a word in any form, in order, each as often as it holds it.
    fn occurrences(&self, word: &Word) -> Result<Vec<MemoryId>> {
        let (Self { lexicon, languages }, mut by_stem) = (self, Vec::new());
        let stems =
            word.prose.iter().flat_map(|word| languages.iter().flat_map(|it| it.readings(word)));
        for stem in stems {
            by_stem.extend(lexicon.occurrences(&stem)?);
        }
        by_stem.sort_unstable();
        let mut all = lexicon.occurrences(&word.term)?;
        if !by_stem.is_empty() {
            // Where the word has a stem, that has counted it already.
            all.retain(|id| by_stem.binary_search(id).is_err());
            all.extend(by_stem);
            all.sort_unstable();
        }
        Ok(all)
    }

    /// The same for its other spellings, and how sure it is that they are meant.
    fn guess(&self, word: &Word) -> Result<(Vec<MemoryId>, f32)> {
        let (Self { lexicon, languages }, mut certainty) = (self, 1.0);
        let mut readings =
            spelling::forms(lexicon, word.prose.as_deref().unwrap_or(""), languages)?;
        if readings.is_empty() {
            (readings, certainty) = spelling::readings(lexicon, &word.term)?;
        }
        let mut occurrences = Vec::new();
        for reading in readings {
            occurrences.extend(lexicon.occurrences(&reading)?);
        }
        occurrences.sort_unstable();
        Ok((occurrences, certainty))
    }
}
