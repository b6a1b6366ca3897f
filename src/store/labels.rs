//! One index for everything by which memories are looked up, and filters in terms of it.

use std::collections::BTreeSet;

use waybook_sql::{Value, params};

use super::memories::Reading;
use super::{Flags, Label, MemoryId, Snapshot, Transaction, to_json};
use crate::Result;
use crate::model::{Filter, Key, Memory, Place, Source, TagMatch, limits};

/// Memories without tags are filed under this one, as mcp-memory-service's users expect.
const UNTAGGED: &str = "untagged";

pub(super) fn labels(
    Reading { shown: memory, version, .. }: &Reading,
) -> BTreeSet<(Label, String)> {
    let mut labels = BTreeSet::new();
    let mut add = |label, value: Option<&str>| labels.extend(value.map(|it| (label, it.into())));
    for tag in &memory.tags {
        add(Label::Tag, Some(&tag.to_lowercase()));
    }
    add(Label::Tag, memory.tags.is_empty().then_some(UNTAGGED));
    add(Label::Type, memory.memory_type.as_deref().map(str::to_lowercase).as_deref());
    let places = memory.all_places();
    let has_project = places.iter().any(|place| place.project.is_some());
    let has_store = places.iter().any(|place| place.store.is_some());
    for Place { project, store } in &places {
        add(Label::Project, project.as_deref());
        add(Label::Global, (project.is_none() && has_project).then_some(""));
        add(Label::Store, store.as_deref().or(has_store.then_some(Filter::DEFAULT_STORE)));
    }
    add(Label::Agent, memory.metadata_text("agent_id"));
    memory.spots().iter().for_each(|spot| add(Label::Document, Some(&spot.name())));
    add(Label::Dated, memory.is_dated_document().then_some(""));
    version.notes.aliases.iter().for_each(|alias| add(Label::Alias, Some(&to_json(alias))));
    add(Label::Rating, memory.verdict().map(|it| (it as i64).to_string()).as_deref());
    let hash = Key::of_content(&memory.content);
    add(Label::ContentHash, (hash != memory.key).then_some(hash.as_str()));
    for (label, keys) in [
        (Label::Successor, &version.memory.superseded_by),
        (Label::Source, &memory.sources),
        (Label::WrittenFrom, &version.memory.sources),
        (Label::YieldedTo, &version.notes.yielded_to),
    ] {
        keys.iter().for_each(|key| add(label, Some(key.as_str())));
    }
    labels
}

/// A set of memories that a filter requires or excludes, as a query for a column `memory`.
pub(super) struct Criterion {
    pub(super) query: String,
    pub(super) values: Vec<Value>,
    pub(super) excludes: bool,
}

/// All of a filter but its time window, which the catalog answers.
pub(super) fn criteria(db: &Snapshot<'_>, filter: &Filter) -> Result<Vec<Criterion>> {
    let any_of = |label: Label, values: &[String]| {
        let places = vec!["?"; values.len()].join(", ");
        let query = format!("SELECT memory FROM labels WHERE label = ? AND value IN ({places})");
        let values = values.iter().map(|value| value.as_str().into());
        let values = params![label as i64].into_iter().chain(values).collect();
        Criterion { query, values, excludes: false }
    };
    limits::check_tags(filter.tags.as_slice())?;
    let tags = filter.tags.as_slice();
    let group = if filter.tag_match == TagMatch::All { 1 } else { tags.len().max(1) };
    let mut criteria: Vec<_> = tags.chunks(group).map(|tags| any_of(Label::Tag, tags)).collect();

    let named_store = filter.store.clone().filter(|store| store != Filter::DEFAULT_STORE);
    if filter.store.is_some() && named_store.is_none() {
        let query = "SELECT memory FROM labels WHERE label = ?
                     EXCEPT SELECT memory FROM labels WHERE label = ? AND value = ?";
        let values = params![Label::Store as i64, Label::Store as i64, Filter::DEFAULT_STORE];
        criteria.push(Criterion { query: query.into(), values, excludes: true });
    }
    for (label, value) in [
        (Label::Type, filter.memory_type.as_deref().map(str::to_lowercase)),
        (Label::Store, named_store),
        (Label::Agent, filter.agent_id.clone()),
    ] {
        criteria.extend(value.map(|value| any_of(label, &[value])));
    }
    if filter.project.is_some() {
        criteria.push(any_of(Label::Project, &Vec::from_iter(db.project_names(filter)?)));
    }
    criteria.extend(filter.source.map(|source| match source {
        Source::Chats => any_of(Label::Document, &[]),
        Source::Documents | Source::Memories => Criterion {
            query: "SELECT memory FROM labels WHERE label = ?".into(),
            values: params![Label::Document as i64],
            excludes: source == Source::Memories,
        },
    }));
    criteria.extend(filter.unused_since.map(|since| {
        Criterion {
            query: "SELECT memory FROM usage WHERE last_at >= ?
                UNION ALL SELECT id FROM catalog WHERE used_at >= ?"
                .into(),
            values: params![since.micros(), since.micros()],
            excludes: true,
        }
    }));
    Ok(criteria)
}

impl Snapshot<'_> {
    /// The memories with a label, trashed ones too.
    pub(crate) fn labelled(&self, label: Label, value: &str) -> Result<Vec<Memory>> {
        self.memories_by_id(&self.labelled_ids(label, value)?)
    }

    pub(crate) fn labelled_ids(&self, label: Label, value: &str) -> Result<Vec<MemoryId>> {
        let query = "SELECT memory FROM labels WHERE label = ? AND value = ?";
        Ok(self.sql.column(query, params![label as i64, value])?)
    }

    /// The keys of the memories whose records name `key` as a successor, or as a rival.
    pub(super) fn giving_way_to(&self, key: &Key) -> Result<Vec<Key>> {
        let query = "SELECT key FROM labels CROSS JOIN memories ON id = memory
                     WHERE label IN (?, ?) AND value = ?";
        let values = params![Label::Successor as i64, Label::YieldedTo as i64, key.as_str()];
        Ok(self.sql.rows(query, values, |row| row.get::<String>(0).map(Key::new))?)
    }

    /// The flags of each summary that has `key` under this label.
    pub(super) fn flags_of_summaries(&self, label: Label, key: &Key) -> Result<Vec<Flags>> {
        let query = "SELECT flags FROM labels CROSS JOIN catalog ON id = memory
                     WHERE label = ? AND value = ?";
        Ok(self.sql.rows(query, params![label as i64, key.as_str()], Flags::read)?)
    }

    /// Clears the places in `allowed` of the memories whose labels do not pass `filter`.
    pub(crate) fn mask_by_labels(&self, filter: &Filter, allowed: &mut [bool]) -> Result<()> {
        for Criterion { query, values, excludes } in criteria(self, filter)? {
            let ids =
                self.id_list(&format!("SELECT group_concat(memory) FROM ({query})"), values)?;
            if excludes && ids.is_empty() {
                continue;
            }
            let mut passes = vec![excludes; allowed.len()];
            ids.into_iter().filter(|&id| id < allowed.len()).for_each(|id| passes[id] = !excludes);
            allowed.iter_mut().zip(passes).for_each(|(allowed, passes)| *allowed &= passes);
        }
        Ok(())
    }

    /// Each value of a label, with the memories that have it.
    pub(crate) fn labelled_by_value(&self, label: Label) -> Result<Vec<(String, Vec<MemoryId>)>> {
        let query = "SELECT value, group_concat(memory) FROM labels WHERE label = ? GROUP BY value";
        let ids = |list: String| list.split(',').filter_map(|id| id.parse().ok()).collect();
        Ok(self
            .sql
            .rows(query, params![label as i64], |row| Ok((row.get(0)?, ids(row.get(1)?))))?)
    }

    /// Every value of a label, with how many current memories have it, commonest first.
    pub(crate) fn label_counts(&self, label: Label) -> Result<Vec<(String, usize)>> {
        Ok(self.sql.rows(
            "SELECT value, count(*) FROM labels JOIN catalog ON id = memory
             WHERE label = ? AND flags & ? = 0 GROUP BY value ORDER BY 2 DESC, 1",
            params![label as i64, Flags::DELETED | Flags::SUPERSEDED],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?)
    }

    /// The memories that have several successors, trashed ones too.
    pub(crate) fn forks(&self) -> Result<Vec<MemoryId>> {
        let query = "SELECT memory FROM labels WHERE label = ?
                     GROUP BY memory HAVING count(*) > 1 ORDER BY memory DESC";
        Ok(self.sql.column(query, params![Label::Successor as i64])?)
    }

    /// Each archived memory with a summary that quotes it.
    pub(crate) fn summaries_of_archived(&self) -> Result<Vec<(MemoryId, MemoryId)>> {
        Ok(self.sql.rows(
            "SELECT memories.id, labels.memory FROM labels
             CROSS JOIN memories ON key = value CROSS JOIN catalog ON catalog.id = memories.id
             WHERE label = ? AND flags & ? != 0",
            params![Label::Source as i64, Flags::ARCHIVED],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?)
    }
}

impl Transaction<'_> {
    /// An earlier format has fewer kinds of label, also for a memory that reads the same.
    pub(super) fn add_missing_labels(&self, key: &Key) -> Result<()> {
        let known = self.numbered_reading(key)?;
        known.map_or(Ok(()), |(id, reading)| self.relabel(id, None, Some(&reading)))
    }

    pub(super) fn relabel(
        &self,
        id: MemoryId,
        before: Option<&Reading>,
        after: Option<&Reading>,
    ) -> Result<()> {
        let [before, after] = [before, after].map(|it| it.map(labels).unwrap_or_default());
        for (statement, changed) in [
            ("DELETE FROM labels WHERE label = ? AND value = ? AND memory = ?", &before - &after),
            ("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", &after - &before),
        ] {
            for (label, value) in changed {
                self.sql.execute(statement, params![label as i64, value, id])?;
            }
        }
        Ok(())
    }
}
