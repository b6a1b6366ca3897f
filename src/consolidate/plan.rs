//! A run's changes, in an order in which it can be cut off anywhere without harm.

use super::{Consolidation, is_protected};
use crate::model::{Author, Key, Link, Memory, Time};
use crate::store::{BATCH, Flags, Store, Transaction};
use crate::{Progress, Result};

/// The metadata key with the time of the run that wrote a summary.
pub(super) const RUN_STAMP: &str = "consolidated_at";

pub(super) fn source_link(summary: Key, source: Key, since: Time) -> Link {
    Link::new(summary, source, "derived_from".into(), since).made_by_a_run(1.0)
}

pub(super) enum Step {
    /// Stores a summary, or takes it out of the trash.
    Summarize(Box<Memory>),
    /// Links a summary to one of its sources.
    Cite {
        summary: Key,
        source: Key,
        since: Time,
    },
    Associate(Box<Link>),
    /// Takes back a link that a run made.
    Dissociate(Key),
    /// Archives a memory, provided that the summary, if one is named, is there.
    Archive {
        key: Key,
        under: Option<Key>,
    },
    Unarchive(Key),
    /// Moves a summary to the trash, provided that the one that replaces it, if any, is there.
    Retire {
        key: Key,
        replaced_by: Option<Key>,
    },
    Reinstate(Key),
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(crate) report: Consolidation,
}

impl Plan {
    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Equal for plans that make the same changes, whenever they were made.
    pub(crate) fn digest(&self) -> String {
        let keys = self.steps.iter().flat_map(|step| match step {
            Step::Summarize(summary) => ["summarize", summary.key.as_str(), ""],
            Step::Cite { summary, source, .. } => ["cite", summary.as_str(), source.as_str()],
            Step::Associate(link) => ["associate", link.from.as_str(), link.to.as_str()],
            Step::Archive { key, .. } | Step::Retire { key, .. } => ["hide", key.as_str(), ""],
            Step::Dissociate(key) | Step::Unarchive(key) | Step::Reinstate(key) => {
                ["undo", key.as_str(), ""]
            }
        });
        Key::of_parts([&*Vec::from_iter(keys).join(" ")]).to_string()
    }

    /// Makes the changes, each marked with `run`. Others may have written since the plan was made,
    /// so each step checks what it relies on.
    pub(crate) fn apply(
        self,
        store: &Store,
        run: Time,
        author: &Author,
        progress: &dyn Progress,
    ) -> Result<Consolidation> {
        let total = self.steps.len();
        let between = |done| progress.step("Consolidating", done, Some(total));
        let write =
            || store.write_each(self.steps, |tx, step| step.apply(tx, run, author), between);
        if total > BATCH { store.in_bulk(write) } else { write() }?;
        Ok(Consolidation { run: (total > 0).then_some(run), ..self.report })
    }
}

impl Step {
    fn apply(self, tx: &Transaction<'_>, run: Time, author: &Author) -> Result<()> {
        let is_there =
            |key: &Key| tx.flags(key).map(|it| it.is_some_and(|it| !it.intersects(Flags::DELETED)));
        let are_there = |keys: &[&Key]| {
            keys.iter().try_fold(true, |all, key| Result::<_>::Ok(all && is_there(key)?))
        };
        let edit = |key: &Key, change: &dyn Fn(&mut Memory)| {
            if tx.memory_id(key)?.is_none() {
                return Ok(());
            }
            let edited = tx.edit_memory(key, |editor, before| {
                let mut after = before.clone();
                change(&mut after);
                if after != *before {
                    editor.change(before, &after);
                    editor.touch();
                }
            });
            edited.map(drop)
        };
        match self {
            Self::Summarize(mut summary) if are_there(&Vec::from_iter(&summary.sources))? => {
                summary.metadata.entry(RUN_STAMP).or_insert_with(|| run.to_string().into());
                (summary.updated_at, summary.origin) = (tx.now(), author.origin.kept());
                tx.put_summary(&summary)
            }
            Self::Cite { summary, source, since } if are_there(&[&summary, &source])? => tx
                .put_link(&Link { recorded_at: run, ..source_link(summary, source, since) })
                .map(drop),
            Self::Associate(link) if are_there(&[&link.from, &link.to])? => {
                tx.put_link(&Link { recorded_at: run, ..*link }).map(drop)
            }
            Self::Dissociate(id) => tx.edit_link(&id, |editor| editor.remove()).map(drop),
            Self::Archive { key, under } if are_there(&Vec::from_iter(&under))? => {
                if tx.memory(&key)?.is_some_and(|it| it.archived_at.is_none() && !is_protected(&it))
                {
                    tx.edit_memory(&key, |editor, _| {
                        editor.set_archived(Some(run), Some(under.is_some()));
                        editor.touch();
                    })?;
                }
                Ok(())
            }
            Self::Unarchive(key) => edit(&key, &|memory| memory.archived_at = None),
            Self::Retire { key, replaced_by } if are_there(&Vec::from_iter(&replaced_by))? => {
                edit(&key, &|memory| memory.trashed_at = memory.trashed_at.or(Some(run)))
            }
            Self::Reinstate(key) => edit(&key, &|memory| memory.trashed_at = None),
            _ => Ok(()),
        }
    }
}
