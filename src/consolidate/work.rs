//! Condenses an agent's work into a note that quotes it.

use std::collections::HashSet;
use std::sync::LazyLock;

use derive_setters::Setters;
use regex::Regex;

use crate::model::without_credentials;
use crate::summary::{one_line, points, shortened};

/// After the first request, this many of the last are quoted.
const LATER_REQUESTS: usize = 3;
const OUTCOME_POINTS: usize = 4;
const FINDINGS: usize = 3;
const BARE_OUTCOME_BYTES: usize = 100;
const FILES: usize = 8;
/// A shorter request, such as "go on" or "yes please", says nothing about the work.
const MIN_REQUEST_WORDS: usize = 3;
/// Nor does a shorter sentence, such as "Excellent, thank you!"
const MIN_SENTENCE_WORDS: usize = 4;
const GUESSES: [&str; 5] = [" likely", " might ", " may be", " probably", " if "];
/// Only a text's start is quoted, so no more than this is searched for credentials.
const READ_BYTES: usize = 16 << 10;

/// What an agent was asked, and what it did.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Work {
    /// Stays the same when the work is resumed.
    pub id: String,
    /// The project that it was done in.
    pub project: Option<String>,
    /// What the user wrote, in order.
    pub requests: Vec<String>,
    /// The agent's last answer.
    pub outcome: String,
    /// What it said before that, in order.
    pub answers: Vec<String>,
    /// The files that it changed.
    pub files: Vec<String>,
}

impl Work {
    pub(crate) fn note(&self) -> Option<String> {
        let requests =
            Vec::from_iter(self.requests.iter().filter(|it| says_something(it, MIN_REQUEST_WORDS)));
        let only_short = self.requests.first().filter(|_| {
            !self.answers.is_empty() || says_something(&self.outcome, MIN_SENTENCE_WORDS)
        });
        let (first, later) = requests
            .split_first()
            .map(|(first, later)| (*first, later))
            .or(only_short.map(|it| (it, &[][..])))?;
        let later = &later[later.len().saturating_sub(LATER_REQUESTS)..];
        let files = self.files.iter().take(FILES).map(|file| one_line(file)).collect::<Vec<_>>();

        let mut lines = vec![("Worked on", request(first, 2))];
        lines.extend(later.iter().map(|text| ("Then", request(text, 1))));
        let outcome = quoted(&self.outcome, OUTCOME_POINTS);
        lines.extend(self.findings(&outcome).into_iter().map(|finding| ("Found", finding)));
        lines.push(("Outcome", outcome));
        lines.push(("Changed", shortened(&without_credentials(&files.join(", ")))));
        lines.retain(|(_, text)| !text.is_empty());
        let lines: Vec<String> = lines.iter().map(|(label, it)| format!("{label}: {it}")).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The last sentences that name a cause or a discovery. Without any, a last answer that says no
    /// more than "done" gets the start of the longest before it.
    fn findings(&self, outcome: &str) -> Vec<String> {
        static FINDING: LazyLock<Regex> = LazyLock::new(|| {
            let words = "because|cause[ds]?|culprit|due to|found (that|out)|turn(s|ed) out|discovered|\
                         (bug|fix|issue|problem) (is|was)";
            Regex::new(&format!(r"(?i-u)\b({words})\b")).expect("the pattern is valid")
        });
        let answers =
            self.answers.iter().chain([&self.outcome]).rev().filter(|it| FINDING.is_match(it));
        let mut seen = HashSet::new();
        let is_news = |it: &String| {
            FINDING.is_match(it)
                && !GUESSES.iter().any(|guess| it.contains(guess))
                && !outcome.contains(it)
                && seen.insert(it.clone())
        };
        let mut found = Vec::from_iter(
            answers.flat_map(|it| sentences(it).into_iter().rev()).filter(is_news).take(FINDINGS),
        );
        found.reverse();
        let longest = self
            .answers
            .iter()
            .max_by_key(|it| it.len())
            .filter(|it| it.len() > 2 * self.outcome.len());
        let is_bare = found.is_empty() && outcome.len() < BARE_OUTCOME_BYTES;
        found.extend(longest.filter(|_| is_bare).map(|it| quoted(it, FINDINGS)));
        found
    }
}

/// Some scripts have no spaces, and a slash starts a command.
fn says_something(text: &str, words: usize) -> bool {
    let has_other_script = text.contains(|it: char| it.is_alphabetic() && it > '\u{2e7f}');
    let counted = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    counted.count() >= words || has_other_script || text.starts_with('/')
}

/// Its last sentence too: people paste or explain first, and then ask.
fn request(text: &str, count: usize) -> String {
    let mut kept = sentences(text);
    let last = (kept.len() > count).then(|| kept.pop()).flatten();
    let gap = (kept.len() > count).then(|| "…".to_owned());
    Vec::from_iter(kept.into_iter().take(count).chain(gap).chain(last)).join(" ")
}

fn quoted(text: &str, count: usize) -> String {
    Vec::from_iter(sentences(text).into_iter().take(count)).join(" ")
}

/// Those at a text's start, without its blocks of code, and without cheers and headings if it has more.
fn sentences(text: &str) -> Vec<String> {
    let start = &text[..text.floor_char_boundary(READ_BYTES)];
    let lines = start.split("```").step_by(2).flat_map(str::lines);
    let prose: Vec<&str> =
        lines.filter(|it| !it.starts_with("    ") && !it.starts_with('\t')).collect();
    // A backslash continues a line in Claude Code.
    let mut points = points(&without_credentials(&prose.join("\n").replace("\\\n", "\n")));
    let has_substance = |it: &String| says_something(it, MIN_SENTENCE_WORDS) && !it.ends_with(':');
    if points.iter().any(has_substance) {
        points.retain(has_substance);
    }
    points.iter().map(|point| shortened(point)).collect()
}
