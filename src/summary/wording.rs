//! The text, tags and metadata of a summary, which depend on its sources alone.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::gist::gist;
use super::lessons::lessons;
use super::{GroupId, Kind, SOURCE_COUNT};
use crate::model::{Key, Memory, Time, limits, query_terms};

/// The summary of `sources`, which are in order and not empty.
pub(crate) fn write(group: &GroupId, sources: &[Memory], part: Option<usize>) -> Memory {
    let date = |time: Time, format| Timestamp::from(time).strftime(format).to_string();
    let dated = |format| {
        sources.iter().map(|it| format!("{}: {}", date(it.created_at, format), gist(it))).collect()
    };
    let (last, count) = (sources[sources.len() - 1].created_at, sources.len());
    let (subject, unit, lines): (_, _, Vec<String>) = match group.kind {
        Kind::Decisions => {
            (format!("Decisions of {}", date(last, "%B %Y")), "decisions", dated("%-d %b"))
        }
        Kind::Reflexions => {
            (format!("What we learned in {}", date(last, "%B %Y")), "reflexions", lessons(sources))
        }
        Kind::Cluster => (format!("Notes on {}", theme(sources)), "memories", dated("%-d %b %Y")),
    };
    let qualifiers = [
        ("project", group.project.clone()),
        ("store", group.store.clone()),
        ("part", part.map(|it| it.to_string())),
    ];
    let qualifiers: String = qualifiers
        .iter()
        .filter_map(|(name, value)| Some(format!(", {name} {}", value.as_ref()?)))
        .collect();
    let content = format!("{subject}{qualifiers} ({count} {unit})\n\n- {}", lines.join("\n- "));

    let mut summary = Memory::new(Key::of_content(&content), content, last);
    summary.memory_type = Some(Memory::SUMMARY_TYPE.into());
    summary.sources = sources.iter().map(|source| source.key.clone()).collect();
    summary.tags = commonest(sources.iter().flat_map(|it| it.tags.iter().cloned()), limits::TAGS);
    summary.tags.sort_unstable();
    let texts = [("month", &group.month), ("project", &group.project), ("store", &group.store)];
    summary.metadata.extend(
        texts.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?.into()))),
    );
    summary.metadata.insert(Memory::SUMMARY_OF.into(), <&str>::from(group.kind).into());
    summary.metadata.insert(SOURCE_COUNT.into(), count.into());
    summary
}

/// The three words that most of the sources' gists have.
fn theme(sources: &[Memory]) -> String {
    let mut spellings = HashMap::new();
    let mut terms = Vec::new();
    for gist in sources.iter().map(gist) {
        let wanted = query_terms(&gist);
        let words = gist.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2);
        let spelled = words.filter_map(|word| {
            Some((query_terms(word).pop().filter(|it| wanted.contains(it))?, word))
        });
        for (term, word) in spelled.collect::<BTreeMap<_, _>>() {
            spellings.entry(term.clone()).or_insert_with(|| word.to_lowercase());
            terms.push(term);
        }
    }
    let words: Vec<&str> =
        commonest(terms.into_iter(), 3).iter().map(|term| &*spellings[term]).collect();
    if words.is_empty() { "one subject".into() } else { words.join(", ") }
}

fn commonest(items: impl Iterator<Item = String>, limit: usize) -> Vec<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(limit).map(|(item, _)| item).collect()
}
