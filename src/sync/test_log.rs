//! The real SQL log on a local file, with the faults of a network and of a careless operator.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use waybook_protocol::{Appended, Entry, EntryId, Log, LogError, Mark, NewEntry, Page, SqlLog};
use waybook_sql::{Database, params};

use crate::record::RecordId;

/// What happens to the next request.
pub(crate) enum Fault<'a> {
    None,
    Unreachable,
    /// An append commits, but its answer is lost.
    LostAnswer,
    /// A read returns only its first entry.
    ShortPage,
    /// Something else happens while the request is on its way.
    Meanwhile(Box<dyn FnOnce() + Send + 'a>),
}

/// A rule of the log to leave out, to see that the simulation notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sabotage {
    UnconditionalAppend,
    UncheckedHead,
    ForgottenIds,
}

pub(crate) struct TestLog {
    log: Mutex<Option<SqlLog>>,
    folder: TempDir,
    pub(crate) sabotage: Option<Sabotage>,
    /// How often a device was told that this is not the log that it knew.
    pub(crate) disagreements: Mutex<usize>,
}

impl TestLog {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = Self { log: None.into(), folder, sabotage: None, disagreements: 0.into() };
        log.restore(&[]);
        log
    }

    pub(crate) fn backup(&self) -> Vec<u8> {
        *self.log.lock() = None;
        let bytes = std::fs::read(self.path()).unwrap();
        self.restore(&bytes);
        bytes
    }

    /// An empty backup empties the log.
    pub(crate) fn restore(&self, backup: &[u8]) {
        *self.log.lock() = None;
        std::fs::write(self.path(), backup).unwrap();
        *self.log.lock() = Some(SqlLog::open_file(&self.path()).unwrap());
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            let page = self.read(entries.last().map_or(0, |it| it.position), None).unwrap();
            if page.entries.is_empty() {
                return entries;
            }
            entries.extend(page.entries);
        }
    }

    pub(crate) fn head(&self) -> Option<Mark> {
        self.with(|log| log.read(u64::MAX >> 1, None)).unwrap().head
    }

    /// Appends as a device that follows no rules might.
    pub(crate) fn inject(&self, record: RecordId, body: Vec<u8>) {
        let entry = NewEntry { id: EntryId(rand::random()), record, body };
        assert_ne!(self.append(self.head(), &[entry]).unwrap(), Appended::Behind);
    }

    /// Changes an entry where it lies, as a bad disk would.
    pub(crate) fn overwrite(&self, position: u64, body: &[u8]) {
        let update = "UPDATE waybook_bodies SET body = ? WHERE position = ?";
        let mut file = Database::open(&self.path()).unwrap();
        assert_eq!(file.write(|sql| sql.execute(update, params![body, position])).unwrap(), 1);
    }

    /// This log, as seen through a network that has these faults, one for each request.
    pub(crate) fn with_faults<'a>(
        &'a self,
        faults: impl IntoIterator<Item = Fault<'a>>,
    ) -> Faulty<'a> {
        Faulty { log: self, faults: Mutex::new(faults.into_iter().collect()) }
    }

    fn with<T>(&self, work: impl FnOnce(&SqlLog) -> T) -> T {
        work(self.log.lock().as_ref().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("log.db")
    }
}

impl Log for TestLog {
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError> {
        let witness = witness.filter(|_| self.sabotage != Some(Sabotage::UncheckedHead));
        let mut page = self.with(|log| log.read(after, witness))?;
        if let Some(mark) = witness.filter(|_| self.sabotage == Some(Sabotage::ForgottenIds)) {
            page.agrees &= self.entries().iter().any(|entry| entry.position == mark.position);
        }
        *self.disagreements.lock() += usize::from(!page.agrees);
        Ok(page)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let head =
            if self.sabotage == Some(Sabotage::UnconditionalAppend) { self.head() } else { head };
        self.with(|log| log.append(head, entries))
    }

    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError> {
        self.with(|log| log.wait(head, patience))
    }
}

pub(crate) struct Faulty<'a> {
    log: &'a TestLog,
    faults: Mutex<VecDeque<Fault<'a>>>,
}

impl Faulty<'_> {
    /// Returns the fault that is left to apply to the answer.
    fn travel(&self) -> Result<Fault<'_>, LogError> {
        let fault = self.faults.lock().pop_front();
        match fault {
            Some(Fault::Unreachable) => Err(unreachable()),
            Some(Fault::Meanwhile(event)) => {
                event();
                Ok(Fault::None)
            }
            other => Ok(other.unwrap_or(Fault::None)),
        }
    }
}

fn unreachable() -> LogError {
    LogError::Unreachable("the test cut the line".into())
}

impl Log for Faulty<'_> {
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError> {
        let fault = self.travel()?;
        let mut page = self.log.read(after, witness)?;
        if matches!(fault, Fault::ShortPage) {
            page.entries.truncate(1);
        }
        Ok(page)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let fault = self.travel()?;
        let answer = self.log.append(head, entries)?;
        if matches!(fault, Fault::LostAnswer) { Err(unreachable()) } else { Ok(answer) }
    }

    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError> {
        self.travel().and_then(|_| self.log.wait(head, patience))
    }
}
