//! Turns a month's reflexions into a list of points: like ones merged, the most frequent first.
//!
//! Likeness goes by words, not vectors, so that every device writes the same list.

use std::collections::HashMap;

use super::gist::{gist, one_line, points, shortened};
use crate::model::{Memory, query_terms};

const POINTS_PER_REFLEXION: usize = 6;
/// The share of their terms that two points need in common.
const LIKE_POINTS: f32 = 0.66;
/// A term that this many points have no longer helps to find a like one.
const COMMON_TERM: usize = 100;

/// The fields in which Metis keeps a reflexion's points.
const FIELDS: [(&str, &str); 4] = [
    ("went_well", "Went well"),
    ("could_improve", "Could improve"),
    ("missing_context", "Missing context"),
    ("tool_wishes", "Tool wish"),
];

struct Lesson {
    text: String,
    terms: Vec<String>,
    /// Whether it is negated, and its numbers. Points that differ in these say different things.
    specifics: (bool, Vec<String>),
    /// The reflexions that make the point.
    makers: Vec<usize>,
    /// What the merged points say beyond the first, so that they can still be found.
    further_words: Vec<String>,
}

#[derive(Default)]
struct Lessons {
    list: Vec<Lesson>,
    by_term: HashMap<String, Vec<usize>>,
}

/// The lines of the list, without their bullets.
pub(super) fn lessons(reflexions: &[Memory]) -> Vec<String> {
    let mut lessons = Lessons::default();
    for (number, reflexion) in reflexions.iter().enumerate() {
        points_of(reflexion).for_each(|point| lessons.add(point, number));
    }
    lessons.list.sort_by_key(|lesson| std::cmp::Reverse(lesson.makers.len()));
    let line = |Lesson { text, makers, further_words, .. }: Lesson| match makers.len() {
        count if !further_words.is_empty() => {
            format!("{text} ({count} times; also: {})", further_words.join(", "))
        }
        1 => text,
        count => format!("{text} ({count} times)"),
    };
    lessons.list.into_iter().map(line).collect()
}

fn points_of(reflexion: &Memory) -> impl Iterator<Item = String> {
    let mut own = points(&reflexion.content);
    own.retain(|point| !point.ends_with(':'));
    own.truncate(POINTS_PER_REFLEXION);
    if own.is_empty() {
        own.push(gist(reflexion));
    }
    let fields = FIELDS.into_iter().filter_map(|(field, label)| {
        let text =
            reflexion.metadata_text(field).filter(|text| !reflexion.content.contains(text))?;
        Some(format!("{label}: {}", one_line(text)))
    });
    own.into_iter().chain(fields).map(|point| shortened(&point))
}

impl Lessons {
    fn add(&mut self, text: String, maker: usize) {
        let terms = query_terms(&text);
        let specifics = specifics(&text);
        let Some(index) = self.most_alike(&text, &terms, &specifics) else {
            for term in &terms {
                self.by_term.entry(term.clone()).or_default().push(self.list.len());
            }
            let (makers, further_words) = (vec![maker], Vec::new());
            return self.list.push(Lesson { text, terms, specifics, makers, further_words });
        };
        let lesson = &mut self.list[index];
        if lesson.makers.last() != Some(&maker) {
            lesson.makers.push(maker);
        }
        for word in words(&text) {
            let is_new = |term: &String| terms.contains(term) && !lesson.terms.contains(term);
            if query_terms(word).iter().any(is_new)
                && !lesson.further_words.iter().any(|it| it == word)
            {
                lesson.further_words.push(word.into());
            }
        }
    }

    fn most_alike(
        &self,
        text: &str,
        terms: &[String],
        specifics: &(bool, Vec<String>),
    ) -> Option<usize> {
        let holders = terms.iter().filter_map(|term| self.by_term.get(term));
        let mut candidates: Vec<usize> =
            holders.flat_map(|it| it.iter().take(COMMON_TERM)).copied().collect();
        candidates.sort_unstable();
        let likeness = |repeats: &[usize]| {
            let lesson = &self.list[repeats[0]];
            let shared =
                terms.iter().filter(|term| lesson.terms.binary_search(term).is_ok()).count();
            let likeness = 2.0 * shared as f32 / (terms.len() + lesson.terms.len()) as f32;
            let is_alike =
                lesson.text == text || (likeness >= LIKE_POINTS && lesson.specifics == *specifics);
            is_alike.then_some((likeness, repeats[0]))
        };
        let alike = candidates.chunk_by(|a, b| a == b).filter_map(likeness);
        alike.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map(|(_, index)| index)
    }
}

fn specifics(text: &str) -> (bool, Vec<String>) {
    let text = text.to_lowercase().replace('’', "'");
    let negates = |word: &str| {
        matches!(word, "no" | "not" | "never" | "avoid" | "cannot") || word.ends_with("n't")
    };
    let numbers = words(&text).filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    (words(&text).any(negates), numbers.map(str::to_owned).collect())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
}
