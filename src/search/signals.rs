//! What speaks for one memory, apart from all others. `docs/benchmarks.md` shows what each is worth.
//!
//! A signal is made once for a query, and gives each memory one of its [`ScoreParts`].

use std::collections::BTreeSet;
use std::time::Duration;

use super::ScoreParts;
use super::belonging::{Belonging, Belongings};
use super::hits::Question;
use super::index::{Index, Scope};
use super::keywords::{Matches, Total};
use super::meaning::Meaning;
use super::vectors::Probe;
use super::yardstick::Yardstick;
use crate::model::{Calendar, Time, TimeWindow, Verdict, is_address, subject_code};
use crate::store::{CatalogEntry, MemoryId};

/// A chunk of a document must be clearly better than a memory.
const DOCUMENT: f32 = -3.0;

pub(super) struct Signals<'a> {
    index: &'a Index,
    pub(super) probe: Option<Probe>,
    meaning: Meaning,
    yardstick: Option<&'a Yardstick>,
    pub(super) keywords: Keywords<'a>,
    subject: Subject,
    date: Date,
    project: Project,
    heeds_ratings: bool,
}

impl<'a> Signals<'a> {
    pub(super) fn new(
        index: &'a Index,
        scope: &Scope,
        question: &Question<'_>,
        matches: &'a Matches,
        calendar: &Calendar,
    ) -> Self {
        let probe = question.vector.map(|vector| index.vectors.probe(&vector.unit, scope.size()));
        let typical = index.belongings.typical(&index.timeline, Meaning::SAMPLE).into_iter();
        Self {
            index,
            meaning: Meaning::new(&index.vectors, probe.as_ref(), typical),
            probe,
            yardstick: None,
            keywords: Keywords::new(question, matches, index.entries.len()),
            subject: Subject(question.terms.iter().map(|term| subject_code(term)).collect()),
            date: Date::named_in(&question.search.query, calendar),
            project: Project::new(index, question),
            heeds_ratings: question.search.heeds_ratings,
        }
    }

    pub(super) fn measured_by(self, yardstick: Option<&'a Yardstick>) -> Self {
        Self { yardstick, ..self }
    }

    /// For the few that are worth it: exact, and comparable with those of other books.
    pub(super) fn final_parts(&self, id: MemoryId) -> Option<ScoreParts> {
        let parts = self.parts(self.probe.as_ref(), id)?;
        let common = self.yardstick.and_then(|it| it.meaning_of(&self.index.vectors, id));
        Some(ScoreParts { meaning: common.unwrap_or(parts.meaning), ..parts })
    }

    /// A memory has no score if neither vectors nor terms reach it. `probe` may be a rough one.
    #[inline(always)]
    pub(super) fn parts(&self, probe: Option<&Probe>, id: MemoryId) -> Option<ScoreParts> {
        let meaning = probe.and_then(|probe| self.meaning.of(&self.index.vectors, probe, id));
        let (entry, belonging) = (&self.index.entries[id], self.index.belongings.of(id));
        Some(ScoreParts {
            meaning: meaning.or_else(|| self.keywords.reach(id).then_some(Meaning::UNKNOWN))?,
            keywords: self.keywords.of(id),
            // A chunk's first word is no label.
            subject: if belonging.is_document { 0.0 } else { self.subject.of(entry) },
            date: if belonging.is_undated { 0.0 } else { self.date.of(entry.created_at) },
            project: self.project.of(belonging),
            kind: bonus(belonging.is_document, DOCUMENT),
            rating: rating(belonging.verdict.filter(|_| self.heeds_ratings)),
            ..ScoreParts::default()
        })
    }
}

/// The query's words in it.
pub(super) struct Keywords<'a> {
    pub(super) matches: &'a Matches,
    totals: Vec<Total>,
    /// Whether the query is one number, hash or name from code, of whose meaning a model knows little.
    is_identifier: bool,
}

impl<'a> Keywords<'a> {
    const WEIGHT: f32 = 1.5;
    /// For having every term, so that a name or an identifier finds the memory that holds it.
    const ALL_TERMS_WEIGHT: f32 = 3.0;

    const IDENTIFIER_BONUS: f32 = 4.0;

    pub(super) fn new(question: &Question<'_>, matches: &'a Matches, memories: usize) -> Self {
        let query = question.search.query.trim();
        let is_coded = question.terms.len() > 1 || query.contains(|c: char| c.is_ascii_digit());
        let is_identifier = is_coded && query.is_ascii() && !query.contains(char::is_whitespace);
        Self { matches, totals: matches.totals(memories), is_identifier }
    }

    pub(super) fn has_all_terms(&self, id: MemoryId) -> bool {
        usize::from(self.totals[id].1) == self.matches.term_count()
    }

    fn reach(&self, id: MemoryId) -> bool {
        self.totals[id].1 > 0
    }

    #[inline(always)]
    fn of(&self, id: MemoryId) -> f32 {
        self.score(self.totals[id])
    }

    #[inline(always)]
    pub(super) fn score(&self, (weight, terms): Total) -> f32 {
        let has_all_terms = usize::from(terms) == self.matches.term_count();
        Self::WEIGHT * self.matches.evidence(weight)
            + bonus(has_all_terms, Self::ALL_TERMS_WEIGHT * weight.min(1.0))
            + bonus(has_all_terms && self.is_identifier, Self::IDENTIFIER_BONUS)
    }
}

/// It starts with a label, such as `auth:`, that the query names.
struct Subject(Vec<u32>);

impl Subject {
    const BONUS: f32 = 2.0;

    fn of(&self, entry: &CatalogEntry) -> f32 {
        bonus(entry.subject != 0 && self.0.contains(&entry.subject), Self::BONUS)
    }
}

/// It was stored at a time that the query names.
pub(super) struct Date(Option<TimeWindow>);

impl Date {
    const BONUS: f32 = 3.0;
    /// People tell of a day in the days after it.
    const TOLD_WITHIN: Duration = Duration::from_secs(3 * 24 * 3600);

    pub(super) fn named_in(query: &str, calendar: &Calendar) -> Self {
        let widened = |(window, _): (TimeWindow, _)| TimeWindow {
            before: window.before.map(|end| end.plus(Self::TOLD_WITHIN)),
            ..window
        };
        Self(calendar.find_window(query).map(widened))
    }

    pub(super) fn of(&self, time: Time) -> f32 {
        bonus(self.0.is_some_and(|window| window.contains(time)), Self::BONUS)
    }
}

/// It is of the project that the query names or the caller works in, or of another. The weights
/// are by home.
pub(super) struct Project(Vec<f32>);

impl Project {
    pub(super) const OWN: f32 = 0.5;
    pub(super) const OTHER: f32 = -3.0;
    /// For the caller's own, where the query names another.
    const PASSED_OVER: f32 = -1.5;

    fn new(index: &Index, question: &Question<'_>) -> Self {
        let Belongings { homes, projects, .. } = &index.belongings;
        let query = question.search.query.to_lowercase();
        let words = bare_words(&query);
        let named = projects.stored.iter().filter(|name| names_project(&words, name));
        let named = BTreeSet::from_iter(named.flat_map(|name| projects.names_of(name)));
        let own = index.belongings.names_of(question.project);
        let meant = if named.is_empty() { &own } else { &named };
        if meant.is_empty() || question.search.filter.project.is_some() {
            return Self(vec![0.0; homes.len()]);
        }
        let weight = |home: &Vec<String>| match home {
            _ if home.iter().any(|name| meant.contains(name)) => Self::OWN,
            _ if home.iter().any(|name| own.contains(name)) => Self::PASSED_OVER,
            _ if home.is_empty() => 0.0,
            _ => Self::OTHER,
        };
        Self(homes.iter().map(weight).collect())
    }

    pub(super) fn is_named_in(query: &str, project: &str) -> bool {
        names_project(&bare_words(&query.to_lowercase()), project)
    }

    #[inline(always)]
    fn of(&self, belonging: Belonging) -> f32 {
        let weight = self.0[belonging.home as usize];
        if belonging.is_general { weight.max(0.0) } else { weight }
    }
}

fn bare_words(query: &str) -> Vec<&str> {
    query.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric())).collect()
}

/// A short name is often a common word, so it counts only as in `shop/api` and `the api repo`.
fn names_project(words: &[&str], project: &str) -> bool {
    let project = project.to_lowercase();
    let is_ending = |word: &str| {
        project.strip_suffix(word).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let is_kind = |word: &&str| ["repo", "repository", "project"].contains(word);
    let is_marked = |at: usize| is_address(words[at]) || words.get(at + 1).is_some_and(is_kind);
    (0..words.len()).any(|at| is_ending(words[at]) && is_marked(at))
}

/// What misled should give way, while what helped once may not be what is asked for.
fn rating(verdict: Option<Verdict>) -> f32 {
    match verdict {
        Some(Verdict::Up) => 0.5,
        Some(Verdict::Down) => -2.0,
        Some(Verdict::Neutral) | None => 0.0,
    }
}

fn bonus(applies: bool, size: f32) -> f32 {
    if applies { size } else { 0.0 }
}
