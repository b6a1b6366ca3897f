//! The replica's libSQL file: records, and the tables that are derived from them.
//!
//! A record, its derived rows and its mark "not yet pushed" always commit together.

mod catalog;
mod chats;
mod editing;
mod embeddings;
mod erasure;
mod exchanges;
mod forgetting;
mod integrity;
mod keywords;
mod label;
mod labels;
mod lines;
mod links;
mod memories;
mod outbox;
mod projects;
mod reading;
mod rebuild;
mod records;
mod saved_index;
mod schema;
mod scrubbing;
mod selection;
mod settings;
mod sharing;
mod succession;
mod texts;
mod usage;
mod versions;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub use catalog::Counts;
pub(crate) use catalog::{CatalogEntry, Flags, MemoryId, REBUILT, Revision};
pub(crate) use erasure::Reach;
pub(crate) use exchanges::{ExchangeEntry, ExchangeId, MESSAGES, Taken};
pub use integrity::Integrity;
pub(crate) use keywords::Lexicon;
pub(crate) use label::Label;
pub(crate) use lines::LastVersions;
pub(crate) use outbox::{MAX_PUSHED_BYTES, Obstacle, Queue, SetAside};
use parking_lot::{Mutex, MutexGuard};
pub(crate) use settings::Setting;
pub(crate) use texts::Texts;
pub(crate) use usage::Usage;
pub(crate) use versions::Derived;
use waybook_sql::{Connection, Database, params};

use crate::ambient::Ambient;
use crate::files::{FileIdentity, touch_private, write_atomically};
use crate::model::Time;
use crate::record::RecordId;
use crate::{Error, Result};

/// A long job commits after this many items or this much time, and soon once another writer waits.
pub(crate) const BATCH: usize = 250;
const BATCH_TIME: Duration = Duration::from_millis(80);
const AWAITED_BATCH_TIME: Duration = Duration::from_millis(5);
/// Nobody waits for a draft. Each commit writes a page for nearly every item in each index, until
/// its items outnumber the pages.
const DRAFT_BATCH: usize = 4000;

/// Longer than a writer that is at work keeps another waiting.
const PASSING_PATIENCE: Duration = Duration::from_secs(1);

/// In KiB: SQLite's own, and one that holds the indexes that a large import writes all over.
const USUAL_CACHE: u32 = 2000;
const BULK_CACHE: u32 = 24_000;

pub(crate) struct Store {
    path: PathBuf,
    identity: FileIdentity,
    backups: PathBuf,
    /// The most items, and the most time, in one transaction of a long job.
    batch: (usize, Duration),
    ambient: Ambient,
    writer: Mutex<Database>,
    /// This process's threads that wait for the writer.
    waiting: AtomicUsize,
    idle_readers: Mutex<Vec<Database>>,
    /// SQLite's count of commits means something only on the connection that gave it.
    watcher: Mutex<Option<Database>>,
    has_failed_to_save: AtomicBool,
}

/// A consistent view of the replica.
pub(crate) struct Snapshot<'a> {
    sql: &'a Connection,
}

/// A write transaction. It holds the file lock, so nothing slow belongs inside one.
pub(crate) struct Transaction<'a> {
    snapshot: Snapshot<'a>,
    ambient: &'a Ambient,
    now: Time,
    is_awaited: &'a dyn Fn() -> bool,
    /// Summaries whose sources have changed. Each is read again once, before the commit.
    stale_summaries: RefCell<BTreeSet<MemoryId>>,
    /// The records that it has edited, which are pushed before any backlog.
    fresh: RefCell<Vec<RecordId>>,
    follows_others: Cell<bool>,
}

impl<'a> Deref for Transaction<'a> {
    type Target = Snapshot<'a>;

    fn deref(&self) -> &Snapshot<'a> {
        &self.snapshot
    }
}

impl Transaction<'_> {
    fn run<T>(
        sql: &Connection,
        ambient: &Ambient,
        is_awaited: &dyn Fn() -> bool,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let (snapshot, now) = (Snapshot { sql }, ambient.now());
        let (stale_summaries, fresh, follows_others) = Default::default();
        let tx = Transaction {
            snapshot,
            ambient,
            now,
            is_awaited,
            stale_summaries,
            fresh,
            follows_others,
        };
        let outcome = work(&tx)?;
        tx.reread_stale_summaries()?;
        tx.note_as_fresh(&tx.fresh.take()).map(|()| outcome)
    }

    pub(crate) fn now(&self) -> Time {
        self.now
    }
}

impl Store {
    pub(crate) fn open(path: &Path, backups: &Path, ambient: Ambient) -> Result<Self> {
        touch_private(path)?;
        let mut writer = Database::open(path)?;
        let identity = FileIdentity::of(path)?;
        schema::migrate(&mut writer, schema::MIGRATIONS, backups, |sql| {
            Transaction::run(sql, &ambient, &|| false, |tx| {
                tx.follow_others();
                tx.stamp_if_empty()?;
                tx.derive_memories().and_then(|()| tx.derive_marks())
            })
        })?;
        let (waiting, idle_readers, watcher, has_failed_to_save) = Default::default();
        Ok(Self {
            path: path.into(),
            identity,
            backups: backups.into(),
            batch: (BATCH, BATCH_TIME),
            ambient,
            writer: writer.into(),
            waiting,
            idle_readers,
            watcher,
            has_failed_to_save,
        })
    }

    /// For a working copy, which no other process uses and which need not survive a crash.
    pub(crate) fn into_draft(mut self) -> Result<Self> {
        self.writer.get_mut().locked(|sql| sql.execute_script("PRAGMA synchronous = OFF"))?;
        self.batch = (DRAFT_BATCH, Duration::MAX);
        Ok(self)
    }

    pub(crate) fn batch_size(&self) -> usize {
        self.batch.0
    }

    /// Runs a job that writes many items, with a larger cache meanwhile.
    pub(crate) fn in_bulk<T>(&self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        let set_cache = |size| {
            let pragma = format!("PRAGMA cache_size = -{size}");
            Result::<_>::Ok(
                self.writer(Database::PATIENCE)?.locked(|sql| sql.execute_script(&pragma))?,
            )
        };
        set_cache(BULK_CACHE)?;
        let outcome = job();
        let _only_memory_is_at_stake = set_cache(USUAL_CACHE);
        outcome
    }

    pub(crate) fn ambient(&self) -> &Ambient {
        &self.ambient
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Snapshot<'_>) -> Result<T>) -> Result<T> {
        self.with_reader(|reader| {
            reader.read(|sql| schema::check_not_newer(sql).and_then(|()| work(&Snapshot { sql })))
        })
    }

    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_within(Database::PATIENCE, work)
    }

    /// For a call that only reads, and has something to note. It does not wait long.
    pub(crate) fn write_in_passing<T>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.write_within(PASSING_PATIENCE, work)
    }

    fn write_within<T>(
        &self,
        patience: Duration,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = self.writer(patience)?;
        self.check_path()?;
        let outcome = writer.write_politely(|sql, is_awaited_elsewhere| {
            schema::check_not_newer(sql)?;
            let is_awaited = || self.waiting.load(Ordering::Relaxed) > 0 || is_awaited_elsewhere();
            Transaction::run(sql, &self.ambient, &is_awaited, work)
        })?;
        self.check_path().map(|()| outcome)
    }

    /// A number that differs from the last one if any process has committed since.
    pub(crate) fn stamp(&self) -> Result<u64> {
        let mut watcher = self.watcher.lock();
        let database = watcher.take().map_or_else(|| Database::open_read_only(&self.path), Ok)?;
        watcher.insert(database).read(|sql| Ok(sql.value("PRAGMA data_version", params![])?))
    }

    /// Gives back the memory of the connections that nobody is using.
    pub(crate) fn rest(&self) {
        let mut readers = self.idle_readers.lock();
        readers.truncate(1);
        readers.iter_mut().chain(self.writer.try_lock().as_deref_mut()).for_each(Database::shrink);
    }

    /// Writes many items in short transactions. `between` hears how many are done, and may stop it.
    pub(crate) fn write_each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&Transaction<'_>, T) -> Result<()>,
        mut between: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let (mut items, mut batch, mut done) = (items.into_iter(), VecDeque::new(), 0);
        loop {
            // Gathered outside the lock, since items may be slow to come.
            batch.extend(items.by_ref().take(self.batch.0 - batch.len()));
            if batch.is_empty() {
                return Ok(());
            }
            between(done)?;
            self.write(|tx| {
                let started = Instant::now();
                let time = || if (tx.is_awaited)() { AWAITED_BATCH_TIME } else { self.batch.1 };
                while started.elapsed() < time()
                    && let Some(item) = batch.pop_front()
                {
                    work(tx, item)?;
                    done += 1;
                }
                // A long job makes a backlog.
                tx.fresh.take();
                Ok(())
            })?;
        }
    }

    /// Writes a consistent copy, while others go on writing.
    pub(crate) fn copy_to(&self, target: &Path) -> Result<()> {
        write_atomically(target, |file| self.with_reader(|it| Ok(it.copy_to(file.path())?)))
    }

    /// Fails if the file was moved, deleted or replaced. Nobody would read what is written to it.
    pub(crate) fn check_path(&self) -> Result<()> {
        match FileIdentity::of(&self.path) {
            Ok(identity) if identity == self.identity => Ok(()),
            _ => Err(Error::Moved(self.path.clone())),
        }
    }

    /// Waiting for this process's threads and for other processes takes `patience` between them.
    fn writer(&self, patience: Duration) -> Result<MutexGuard<'_, Database>> {
        let started = Instant::now();
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let writer = self.writer.try_lock_for(patience);
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        let busy = || waybook_sql::Error::Busy { process: Database::last_writer(&self.path) };
        let mut writer = writer.ok_or_else(busy)?;
        writer.set_patience(patience.saturating_sub(started.elapsed()));
        Ok(writer)
    }

    fn with_reader<T>(&self, work: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        self.check_path()?;
        let idle = self.idle_readers.lock().pop();
        // Read-only connections never checkpoint, so they need no lock.
        let mut reader = idle.map_or_else(|| Database::open_read_only(&self.path), Ok)?;
        let outcome = work(&mut reader);
        self.idle_readers.lock().push(reader);
        outcome
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // The last connection to close removes the write-ahead log, and only the writer can.
        self.idle_readers.get_mut().clear();
        self.watcher.get_mut().take();
    }
}

impl Snapshot<'_> {
    pub(crate) fn size_in_bytes(&self) -> Result<u64> {
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(self.sql.value(size, params![])?)
    }

    /// Reads a `group_concat` of ids, which is far quicker than a row for each.
    fn id_list(&self, sql: &str, params: Vec<waybook_sql::Value>) -> Result<Vec<MemoryId>> {
        let list = self.sql.value::<Option<String>>(sql, params)?.unwrap_or_default();
        Ok(list.split(',').filter_map(|id| id.parse().ok()).collect())
    }
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored types are plain JSON")
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::damaged("a row of the replica", error))
}
