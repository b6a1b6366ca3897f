//! Merges a stream of rows into a store, in short transactions, and counts what became of them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};

use derive_setters::Setters;
use serde::Serialize;

use super::reconcile::{Outcome, reconcile};
use super::{Item, Job, Row, Sink};
use crate::Result;
use crate::error::AtPath;
use crate::model::{Key, Link, Memory, ProjectOf, Tags};
use crate::store::{Store, Transaction};

/// A batch of long texts is cut short, to keep memory use and the transaction small.
const BATCH_BYTES: usize = 1 << 20;

/// A file of nonsense has as many faults as lines. All are counted.
const LISTED_REJECTIONS: usize = 1000;

/// What to import. The default takes everything.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct ImportOptions {
    /// Reports what would happen, and changes nothing.
    pub dry_run: bool,
    /// Takes only memories with one of these tags, and the links among them.
    pub tags: Tags,
    /// Takes only this project's memories, and the links among them.
    pub project: Option<String>,
    /// For a source that knows only folders. Without it, a project is named after its folder.
    #[setters(into = false)]
    pub project_of: Option<ProjectOf>,
}

impl ImportOptions {
    fn takes_all(&self) -> bool {
        self.tags.is_empty() && self.project.is_none()
    }

    fn takes(&self, memory: &Memory) -> bool {
        // MemoryGraph's users know a project by its path.
        let path = memory.metadata.get("context").and_then(|it| it["project_path"].as_str());
        let is_in = |project| {
            path == Some(project)
                || memory.all_places().iter().any(|it| it.project.as_deref() == Some(project))
        };
        (self.tags.is_empty() || memory.tags.iter().any(|tag| self.tags.contains(tag)))
            && self.project.as_deref().is_none_or(is_in)
    }
}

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
    /// Exchanges of chats that were taken.
    pub exchanges: usize,
    /// Those of all three that changed nothing, since the replica had them.
    pub unchanged: usize,
    /// Those that were odd, and were put right.
    pub repaired: usize,
    /// New memories that seem to hold a credential.
    pub credentials: Vec<Key>,
    /// Rows that the tags or the project left out.
    pub skipped: usize,
    /// Rows that could not be taken.
    pub rejected: usize,
    /// The first thousand of those.
    pub rejections: Vec<Rejection>,
}

impl ImportReport {
    pub(super) fn reject(&mut self, place: String, reason: String) {
        self.rejected += 1;
        if self.rejections.len() < LISTED_REJECTIONS {
            self.rejections.push(Rejection { place, reason });
        }
    }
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

/// Merges all that `read` gives into `store`. `read` returns the name of its format.
pub(super) fn merge(
    job: Job<'_>,
    store: &Store,
    options: &ImportOptions,
    read: impl FnOnce(Sink<'_>) -> Result<&'static str>,
) -> Result<ImportReport> {
    let merger = Merger {
        job,
        store,
        options,
        selected: HashSet::new(),
        batch: Vec::new(),
        batch_bytes: 0,
        report: ImportReport::default(),
    };
    store.in_bulk(|| merger.take_all(read))
}

struct Merger<'a> {
    job: Job<'a>,
    store: &'a Store,
    options: &'a ImportOptions,
    /// The memories that were taken, where not all are.
    selected: HashSet<Key>,
    batch: Vec<Row>,
    batch_bytes: usize,
    report: ImportReport,
}

impl Merger<'_> {
    fn take_all(
        mut self,
        read: impl FnOnce(Sink<'_>) -> Result<&'static str>,
    ) -> Result<ImportReport> {
        // Links go last, whatever the source's order, so that they find their memories.
        let folder = self.job.folder;
        let mut links = WaitingLinks(BufWriter::new(tempfile::tempfile_in(folder).at(folder)?));
        let format = read(&mut |row| match &row.item {
            Ok(Item::Link(link)) if link.check_limits().is_ok() => links.add(&row, link).at(folder),
            _ => self.take(row),
        });
        // What came before a fault in the source is kept, and reading the mended source adds the rest.
        self.flush()?;
        let format = format?;
        for row in links.into_rows().at(folder)? {
            self.take(row.at(folder)?)?;
        }
        self.flush()?;
        Ok(ImportReport { format, ..self.report })
    }

    fn take(&mut self, row: Row) -> Result<()> {
        self.report.read += 1;
        if row.item.as_ref().is_ok_and(|item| !self.selects(item)) {
            self.report.skipped += 1;
        } else {
            self.batch_bytes += match &row.item {
                Ok(Item::Memory(memory)) => memory.content.len(),
                Ok(Item::Exchange(exchange)) => exchange.talk_bytes(),
                _ => 0,
            };
            self.batch.push(row);
        }
        if self.report.read.is_multiple_of(self.store.batch_size())
            || self.batch_bytes >= BATCH_BYTES
        {
            self.flush()?;
            self.job.progress.step("Merging", self.report.read, None)?;
        }
        Ok(())
    }

    fn selects(&mut self, item: &Item) -> bool {
        match item {
            _ if self.options.takes_all() => true,
            Item::Memory(memory) if self.options.takes(memory) => {
                self.selected.insert(memory.key.clone());
                true
            }
            Item::Exchange(it) => {
                self.options.tags.is_empty() && it.project == self.options.project
            }
            Item::Memory(_) | Item::Forgotten(_) => false,
            Item::Link(it) => self.selected.contains(&it.from) && self.selected.contains(&it.to),
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (batch, report) = (std::mem::take(&mut self.batch), &mut self.report);
        self.batch_bytes = 0;
        let merge = |tx: &Transaction<'_>, Row { place, item, notes, is_repaired, is_undated }| {
            let count: Option<fn(&mut ImportReport) -> &mut usize> = match item {
                Ok(Item::Memory(_)) => Some(|it| &mut it.memories),
                Ok(Item::Link(_)) => Some(|it| &mut it.links),
                Ok(Item::Exchange(_)) => Some(|it| &mut it.exchanges),
                Ok(Item::Forgotten(_)) | Err(_) => None,
            };
            let suspect = match &item {
                Ok(Item::Memory(it)) => it.credential().map(|_| it.key.clone()),
                _ => None,
            };
            let outcome = match item {
                Ok(item) => reconcile(tx, item, &notes, is_undated)?,
                Err(reason) => Outcome::Rejected(reason),
            };
            if let Outcome::Rejected(reason) = outcome {
                report.reject(place, reason);
            } else if let Some(count) = count {
                *count(report) += 1;
                report.unchanged += usize::from(outcome == Outcome::Unchanged);
                report.credentials.extend(suspect.filter(|_| outcome == Outcome::Changed));
                report.repaired += usize::from(is_repaired);
            }
            Ok(())
        };
        self.store.write_each(batch, merge, |_| Ok(()))
    }
}

/// A queue in a nameless file.
struct WaitingLinks(BufWriter<File>);

impl WaitingLinks {
    fn add(&mut self, row: &Row, link: &Link) -> io::Result<()> {
        let waiting = (&row.place, link, row.is_repaired, row.is_undated);
        Ok(serde_json::to_writer(&mut self.0, &waiting)?)
    }

    fn into_rows(mut self) -> io::Result<impl Iterator<Item = io::Result<Row>>> {
        self.0.flush()?;
        let mut file = self.0.into_inner()?;
        file.rewind()?;
        let waiting = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
        Ok(waiting.map(|waiting| {
            let (place, link, is_repaired, is_undated) = waiting?;
            Ok(Row { is_repaired, is_undated, ..Row::new(place, Ok(Item::Link(link))) })
        }))
    }
}
