//! Migration between any two backends.
//!
//! A backend has two jobs: to show what it holds as a store, and to take on what was changed in
//! that store. All merging and comparing happens between stores, so no pair has code of its own.

mod backend;
#[cfg(feature = "bolt")]
mod bolt;
mod file;
mod log;
mod pairs;
mod validate;

use std::path::{Path, PathBuf};
use std::time::Instant;

use backend::Location;
pub use backend::{Backend, BoltLogin};
use derive_setters::Setters;
use pairs::{Pair, for_each_pair};
use serde::Serialize;
pub(crate) use validate::validate;
pub use validate::{Validation, ValidationDetails};

use super::merge::{ImportOptions, ImportReport, Rejection, merge};
use super::scratch::Draft;
use super::{Job, read_store};
use crate::store::{BATCH, Counts, Store, Transaction};
use crate::sync::Keyring;
use crate::{Error, Result};

/// What a migration needs of the replica that runs it.
pub(crate) trait Home {
    /// The replica's own file, or that of the replica in another folder.
    fn file_in(&self, folder: &Path) -> PathBuf;
    /// The replica's keys, if it has any.
    fn keys(&self) -> Result<Option<Keyring>>;
    /// Makes `keys` the replica's own, before anything is sealed with them.
    fn keep_keys(&self, keys: &Keyring) -> Result<()>;
    /// The folder for backups, which may not exist yet.
    fn backups_folder(&self) -> PathBuf;
    /// Copies a store into that folder.
    fn back_up(&self, store: &Store) -> Result<PathBuf>;
}

trait Place {
    /// A private copy of all that it holds. Nothing is written to it.
    fn fetch(&mut self) -> Result<Draft>;

    /// The store in which to change what it holds. For a dry run, that is always a copy.
    fn open(&mut self, _dry_run: bool) -> Result<Draft> {
        self.fetch()
    }

    /// Takes on the changes to the store that [`Self::open`] gave, and returns any warnings.
    fn publish(&mut self, store: &Store) -> Result<Vec<String>>;
}

fn place<'a>(job: Job<'a>, home: &'a dyn Home, backend: &Backend) -> Result<Box<dyn Place + 'a>> {
    Ok(match &backend.0 {
        Location::ThisReplica => Box::new(file::File::new(job, home, job.folder)),
        Location::File(path) => Box::new(file::File::new(job, home, path)),
        Location::Log(remote, invite) => {
            let key = invite.as_ref().map(|it| it.key.clone());
            Box::new(log::SealedLog::new(job, home, remote, key)?)
        }
        #[cfg(not(feature = "bolt"))]
        Location::Bolt(_, url, _) => {
            return Err(Error::backend(url, "this program was built without the feature `bolt`"));
        }
        #[cfg(feature = "bolt")]
        Location::Bolt(dialect, url, login) => {
            Box::new(bolt::Graph::connect(job, *dialect, url, login)?)
        }
    })
}

/// How to migrate. The default merges.
#[derive(Clone, Copy, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct MigrationOptions {
    /// Connects and counts, and writes nothing.
    pub dry_run: bool,
    /// Leaves the target with what the source holds and nothing else, after a backup of it.
    pub replace: bool,
}

/// What a migration did, or would do.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MigrationReport {
    /// Whether all that the source holds was taken.
    pub success: bool,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The source's memories that the target now has, those in the trash included.
    pub memories_migrated: usize,
    /// Likewise its links, ended ones included.
    pub relationships_migrated: usize,
    /// Likewise the exchanges of its chats.
    pub exchanges_migrated: usize,
    /// Those of all three that changed nothing, since the target had them.
    pub unchanged: usize,
    /// Memories and links that `replace` removed from the target, or overwrote.
    pub replaced: usize,
    /// The copy of the target that `replace` made first.
    pub backup: Option<PathBuf>,
    /// What could not be taken.
    pub errors: Vec<String>,
    /// What is worth knowing, though nothing was lost.
    pub warnings: Vec<String>,
    /// How long it took.
    pub duration_seconds: f64,
}

pub(crate) fn migrate(
    job: Job<'_>,
    home: &dyn Home,
    [source, target]: [&Backend; 2],
    MigrationOptions { dry_run, replace }: MigrationOptions,
) -> Result<MigrationReport> {
    let started = Instant::now();
    // Both ends are reached, and the source is read to its end, before anything is written.
    let mut place_of_target = place(job, home, target)?;
    let from = place(job, home, source)?.fetch()?;
    if replace {
        require_whole(source, &from)?;
    }
    let to = place_of_target.open(dry_run)?;
    require_whole(target, &to)?;
    check_not_shared(job, [source, target], &to.store)?;
    let was_empty =
        to.store.read(|db| Ok(db.counts()? == Counts::default() && !db.has_exchanges()?))?;

    let mut report = MigrationReport { dry_run, ..MigrationReport::default() };
    if replace {
        report.replaced =
            count_pairs(job, &from, &to, |pair| pair.right.is_some() && pair.differs())?;
        report.backup = (!dry_run).then(|| home.back_up(&to.store)).transpose()?;
    }
    let mut carry_over = |warnings: &mut Vec<String>| -> Result<ImportReport> {
        let all = ImportOptions::default();
        let merged = merge(job, &to.store, &all, |sink| read_store(&from.store, sink))?;
        if !dry_run {
            warnings.extend(place_of_target.publish(&to.store)?);
        }
        Ok(merged)
    };
    // Even a replacement adds first, so that nothing goes until the target has taken the rest.
    let mut merged = carry_over(&mut report.warnings)?;
    if report.replaced > 0 {
        let outcome = erase_what_differs(job, &from.store, &to.store)
            .and_then(|()| carry_over(&mut report.warnings));
        let again =
            outcome.map_err(|error| naming_backup(error, target, report.backup.as_deref()))?;
        merged = ImportReport { unchanged: merged.unchanged, ..again };
    }

    let was_merged = |it: &Pair| it.left.is_some() && it.right.is_some() && it.differs();
    let kept = if was_empty { 0 } else { count_pairs(job, &from, &to, was_merged)? };
    if kept > 0 {
        report.warnings.push(format!(
            "{kept} memories or links were merged with other versions in the target, and so \
             differ from the source; validation names them"
        ));
    }
    if from.reading.repaired > 0 {
        report.warnings.push(format!("{} odd rows were repaired", from.reading.repaired));
    }
    report.errors = [&from.reading, &merged].into_iter().flat_map(rejections).collect();
    Ok(MigrationReport {
        success: report.errors.is_empty(),
        memories_migrated: merged.memories,
        relationships_migrated: merged.links,
        exchanges_migrated: merged.exchanges,
        unchanged: merged.unchanged,
        duration_seconds: started.elapsed().as_secs_f64(),
        ..report
    })
}

/// A team's log or replica takes only what has been written to its book by name.
fn check_not_shared(job: Job<'_>, [source, target]: [&Backend; 2], into: &Store) -> Result<()> {
    let is_shared = |store: &Store| store.read(|db| db.is_shared());
    let is_own_move = is_shared(job.store)? && matches!(source.0, Location::ThisReplica);
    let is_for_a_team = match &target.0 {
        Location::ThisReplica => return into.read(|db| db.check_not_read_only()),
        Location::Log(_, Some(invite)) => invite.shared_book().is_some(),
        Location::Log(_, None) => is_shared(job.store)?,
        Location::File(_) | Location::Bolt(..) => is_shared(into)?,
    };
    let problem = "it is a shared book's; share memories with that book, or import them into it";
    if is_for_a_team && !is_own_move { Err(Error::backend(target, problem)) } else { Ok(()) }
}

fn rejections(report: &ImportReport) -> Vec<String> {
    let describe = |Rejection { place, reason }: &Rejection| format!("{place}: {reason}");
    let unlisted = report.rejected - report.rejections.len();
    let more = (unlisted > 0).then(|| format!("{unlisted} more rows cannot be taken"));
    report.rejections.iter().map(describe).chain(more).collect()
}

/// What cannot be read can be neither merged with nor backed up, so it must not be overwritten.
fn require_whole(backend: &Backend, draft: &Draft) -> Result<()> {
    let Some(first) = rejections(&draft.reading).into_iter().next() else { return Ok(()) };
    let problem = format!("nothing was written, since not all of it can be read: {first}");
    Err(Error::backend(backend, problem))
}

fn naming_backup(error: Error, target: &Backend, backup: Option<&Path>) -> Error {
    let Some(backup) = backup.map(Path::display) else { return error };
    let problem = format!("it is partly replaced ({error}); run it again, or restore {backup}");
    Error::backend(target, problem)
}

fn count_pairs(job: Job<'_>, from: &Draft, to: &Draft, counts: fn(&Pair) -> bool) -> Result<usize> {
    let mut count = 0;
    for_each_pair(job, &from.store, &to.store, |pair| {
        count += usize::from(counts(&pair));
        Ok(())
    })?;
    Ok(count)
}

/// Erases all that `target` holds unlike `source`. Other devices follow only a tombstone.
fn erase_what_differs(job: Job<'_>, source: &Store, target: &Store) -> Result<()> {
    let erase = |tx: &Transaction<'_>, pair: Pair| tx.erase(pair.kind, &pair.key);
    let mut batch = Vec::new();
    for_each_pair(job, source, target, |pair| {
        if pair.differs() {
            batch.push(Pair { left: None, right: None, ..pair });
        }
        if batch.len() == BATCH {
            target.write_each(batch.drain(..), erase, |_| Ok(()))
        } else {
            Ok(())
        }
    })?;
    target.write_each(batch, erase, |_| Ok(()))
}
