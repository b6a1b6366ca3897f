//! Merges memories whose text is the same but for spacing or Unicode form.
//!
//! Near duplicates are only listed: "port 80" and "port 8080" are different facts.

use std::collections::HashMap;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::neighbourhood::{Neighbourhood, pairs};
use crate::model::{Key, Memory, ModelId, Place, Scale, Time};
use crate::search::{Reach, are_alike};
use crate::store::{Store, Transaction};
use crate::summary::one_line;
use crate::{Progress, Result};

const NEIGHBOURS: usize = 3;
const LISTED_PAIRS: usize = 50;

/// What a clean-up merged and found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CleanupReport {
    /// Whether it only looked.
    pub dry_run: bool,
    /// The groups of equal texts.
    pub merges: Vec<Merge>,
    /// The closest fifty pairs that say nearly the same. They are left as they are.
    pub near_duplicates: Vec<NearDuplicate>,
}

/// Memories with one text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Merge {
    /// The oldest, which gets the others' tags, metadata, ratings and links.
    pub kept: Key,
    /// The others, which go to the trash as its earlier versions.
    pub removed: Vec<Key>,
}

/// Two memories that say nearly the same.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NearDuplicate {
    /// The two.
    pub memories: [Memory; 2],
    /// The cosine of their vectors.
    pub similarity: f32,
}

pub(crate) fn clean_up(
    store: &Store,
    model: Option<ModelId>,
    scale: Scale,
    dry_run: bool,
    progress: &dyn Progress,
) -> Result<CleanupReport> {
    let (mut by_text, mut neighbourhood) = (HashMap::<_, Vec<_>>::new(), Neighbourhood::default());
    store.read(|db| {
        db.for_each_memory(|id, memory| {
            if !memory.is_current() {
                return Ok(());
            }
            progress.step("Comparing", by_text.len(), None)?;
            let store = Place::named_in(&memory.metadata).store;
            let same = by_text.entry((plain_form(&memory.content), store)).or_default();
            same.push((memory.created_at, memory.key.clone()));
            model
                .filter(|_| same.len() == 1)
                .map_or(Ok(()), |it| neighbourhood.admit(db, id, &memory, it))
        })
    })?;
    let mut merges = Vec::new();
    for mut same in by_text.into_values().filter(|same| same.len() > 1) {
        same.sort_unstable();
        let (_, kept) = same.remove(0);
        merges.push(Merge { kept, removed: same.into_iter().map(|(_, key)| key).collect() });
    }
    merges.sort_by(|a, b| a.kept.cmp(&b.kept));

    let near_duplicates = near_duplicates(store, &neighbourhood, scale, progress)?;
    if !dry_run {
        let each =
            merges.iter().flat_map(|it| it.removed.iter().map(|removed| (&it.kept, removed)));
        store.write_each(each, merge, |done| progress.step("Merging", done, None))?;
    }
    Ok(CleanupReport { dry_run, merges, near_duplicates })
}

/// Whether a clean-up takes two memories for one.
pub(crate) fn are_copies(one: &Memory, other: &Memory) -> bool {
    plain_form(&one.content) == plain_form(&other.content)
}

/// Equal for texts that differ in nothing but spacing of any kind, case or Unicode form.
pub(crate) fn without_spacing(text: &str) -> Key {
    Key::of_content(&one_line(&text.nfc().collect::<String>()))
}

/// Likewise, but for the spacing that can mean something: indentation, and what is in quotes.
fn plain_form(text: &str) -> Key {
    let text = text.trim().nfc().collect::<String>();
    let lines = Vec::from_iter(text.lines().map(str::trim_end));
    if lines.iter().any(|line| line.starts_with([' ', '\t']) || line.starts_with("```")) {
        return Key::of_content(&lines.join("\n"));
    }
    let text = lines.join("\n");
    let parts = text.split_inclusive(['"', '`']).enumerate();
    let plain =
        parts.map(|(index, part)| if index % 2 == 1 { part.into() } else { one_line(part) });
    Key::of_content(&Vec::from_iter(plain).join(" "))
}

fn near_duplicates(
    store: &Store,
    neighbourhood: &Neighbourhood,
    scale: Scale,
    progress: &dyn Progress,
) -> Result<Vec<NearDuplicate>> {
    let reach = Reach { count: NEIGHBOURS, min_cosine: scale.related };
    let pairs = pairs(&neighbourhood.survey(Time::MIN, reach, progress)?);
    store.read(|db| {
        let mut found = Vec::new();
        for (one, other, similarity) in pairs {
            let [one, other] = [one, other].map(|it| db.memory(&neighbourhood.residents[it].key));
            let pair = one?
                .zip(other?)
                .filter(|(one, other)| are_alike(&one.content, &other.content, similarity, scale));
            found.extend(pair.map(|pair| NearDuplicate { memories: pair.into(), similarity }));
            if found.len() == LISTED_PAIRS {
                break;
            }
        }
        Ok(found)
    })
}

fn merge(tx: &Transaction<'_>, (kept, removed): (&Key, &Key)) -> Result<()> {
    let current = |key| Result::<_>::Ok(tx.memory(key)?.filter(Memory::is_current));
    let Some((mut merged, other)) = current(kept)?.zip(current(removed)?) else { return Ok(()) };
    merged.gain_from(&other);
    merged.set_places([merged.all_places(), other.all_places()].concat());
    merged.ratings.extend(other.ratings);
    merged.last_used = merged.last_used.max(other.last_used);
    // It keeps its own archiving, which says whether that ends with a summary, or has none.
    let is_summarized = |key| tx.version(key)?.map_or(Ok(false), |it| tx.is_summarized(&it));
    if other.archived_at.is_none() || is_summarized(removed)? && !is_summarized(kept)? {
        merged.archived_at = None;
    }
    // Two memories are better than one that has lost tags to a limit.
    if merged.check_limits().is_err() {
        return Ok(());
    }
    tx.edit_memory(kept, |editor, before| {
        editor.change(before, &merged);
        editor.touch();
    })?;
    tx.add_successor(removed, kept, |editor| {
        editor.set_trashed(Some(tx.now()));
        editor.yield_to(std::slice::from_ref(kept));
        editor.touch();
    })
}
