//! Merges a stream of items into a replica, so that merging them again changes nothing.

use serde::Serialize;

use super::{Item, Row};
use crate::model::{Key, Link, Memory};
use crate::record::MemoryEditor;
use crate::store::{BATCH, Store, Transaction};
use crate::{Progress, Result};

/// A batch of long texts is cut short, to keep memory use and the transaction small.
const BATCH_BYTES: usize = 1 << 20;

/// A file of nonsense has as many faults as lines. All are counted.
const LISTED_REJECTIONS: usize = 1000;

/// What an import did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// The format that was detected.
    pub format: &'static str,
    /// Rows that were read.
    pub read: usize,
    /// Memories that were taken.
    pub memories: usize,
    /// Links that were taken.
    pub links: usize,
    /// Those of both that the replica already had as they are.
    pub unchanged: usize,
    /// Those of both that were odd, and were put right.
    pub repaired: usize,
    /// Rows that could not be taken.
    pub rejected: usize,
    /// The first thousand of those.
    pub rejections: Vec<Rejection>,
}

/// A row that could not be taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// Where it is, such as "line 7".
    pub place: String,
    /// What is wrong with it.
    pub reason: String,
}

pub(super) struct Merger<'a> {
    store: &'a Store,
    progress: &'a dyn Progress,
    batch: Vec<Row>,
    batch_bytes: usize,
    report: ImportReport,
}

impl<'a> Merger<'a> {
    pub(super) fn new(store: &'a Store, progress: &'a dyn Progress) -> Self {
        Self { store, progress, batch: Vec::new(), batch_bytes: 0, report: <_>::default() }
    }

    pub(super) fn take(&mut self, row: Row) -> Result<()> {
        if let Ok(Item::Memory(memory)) = &row.item {
            self.batch_bytes += memory.content.len();
        }
        self.batch.push(row);
        if self.batch.len() == BATCH || self.batch_bytes >= BATCH_BYTES {
            self.flush()?;
            self.progress.step("Importing", self.report.read, None)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<ImportReport> {
        self.flush().map(|()| self.report)
    }

    fn flush(&mut self) -> Result<()> {
        let (batch, report) = (std::mem::take(&mut self.batch), &mut self.report);
        self.batch_bytes = 0;
        let merge = |tx: &Transaction<'_>, Row { place, item, is_repaired }| {
            let is_link = matches!(item, Ok(Item::Link(_)));
            let outcome = match item {
                Ok(Item::Memory(memory)) => merge_memory(tx, &memory)?,
                Ok(Item::Link(link)) => merge_link(tx, &link)?,
                Err(reason) => Outcome::Rejected(reason),
            };
            report.read += 1;
            if let Outcome::Rejected(reason) = outcome {
                report.rejected += 1;
                if report.rejections.len() < LISTED_REJECTIONS {
                    report.rejections.push(Rejection { place, reason });
                }
            } else {
                *(if is_link { &mut report.links } else { &mut report.memories }) += 1;
                report.unchanged += usize::from(outcome == Outcome::Unchanged);
                report.repaired += usize::from(is_repaired);
            }
            Ok(())
        };
        self.store.write_each(batch, merge, |_| Ok(()))
    }
}

#[derive(PartialEq)]
enum Outcome {
    Changed,
    Unchanged,
    Rejected(String),
}

impl Outcome {
    fn comparing<T: PartialEq>(before: &T, after: &T) -> Self {
        if before == after { Self::Unchanged } else { Self::Changed }
    }
}

fn merge_memory(tx: &Transaction<'_>, incoming: &Memory) -> Result<Outcome> {
    if let Err(error) = incoming.check_limits() {
        return Ok(Outcome::Rejected(error.to_string()));
    }
    let Some(existing) = tx.memory(&incoming.key)? else {
        return tx.create_memory(incoming).map(|_| Outcome::Changed);
    };
    if Key::of_content(&existing.content) != Key::of_content(&incoming.content) {
        return Ok(Outcome::Rejected(format!("another text has the key {}", incoming.key)));
    }
    if existing == *incoming {
        return Ok(Outcome::Unchanged);
    }
    let is_later_copy =
        incoming.created_at == existing.created_at && incoming.updated_at > existing.updated_at;
    let mut refusal = None;
    let merged = tx.edit_memory_as_of(&incoming.key, incoming.updated_at, |editor, before| {
        let after = if is_later_copy { incoming.clone() } else { filled(editor, before, incoming) };
        match after.check_limits() {
            Ok(()) => editor.change(before, &after),
            Err(error) => refusal = Some(Outcome::Rejected(format!("once merged, {error}"))),
        }
        editor.lower_birth(incoming.created_at);
    })?;
    Ok(refusal.unwrap_or_else(|| Outcome::comparing(&existing, &merged)))
}

/// Adds what the memory never had. What the user removed or changed here stays that way.
fn filled(editor: &MemoryEditor<'_>, ours: &Memory, theirs: &Memory) -> Memory {
    let mut filled = ours.clone();
    filled.tags.extend(theirs.tags.iter().filter(|tag| !editor.knows_tag(tag)).cloned());
    let new_keys = theirs.metadata.iter().filter(|(key, _)| !editor.knows_metadata(key));
    filled.metadata.extend(new_keys.map(|(key, value)| (key.clone(), value.clone())));
    let last_rated = ours.ratings.last().map(|rating| rating.at);
    filled.ratings.extend(theirs.ratings.iter().filter(|it| Some(it.at) > last_rated).cloned());
    filled.memory_type = filled.memory_type.or_else(|| theirs.memory_type.clone());
    filled.updated_at = ours.updated_at.max(theirs.updated_at);
    filled.last_used = ours.last_used.max(theirs.last_used);
    filled
}

fn merge_link(tx: &Transaction<'_>, incoming: &Link) -> Result<Outcome> {
    if let Err(error) = incoming.check_limits() {
        return Ok(Outcome::Rejected(error.to_string()));
    }
    let Some(existing) = tx.link(&incoming.id)? else {
        return tx.put_link(incoming).map(|_| Outcome::Changed);
    };
    let ends = |link: &Link| (link.from.clone(), link.to.clone(), link.link_type.clone());
    if ends(&existing) != ends(incoming) {
        return Ok(Outcome::Rejected(format!("another link has the id {}", incoming.id)));
    }
    // Links have no time of last edit, so only an end is news for certain.
    let (valid_until, invalidated_at) = (incoming.valid_until, incoming.invalidated_at);
    let merged = tx.put_link(&Link { valid_until, invalidated_at, ..existing.clone() })?;
    Ok(Outcome::comparing(&existing, &merged))
}
