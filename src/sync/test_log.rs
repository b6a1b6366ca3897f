//! The real SQL log on a local file, with the faults of a network and of a careless operator.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use waybook_protocol::{
    Appended, DEFAULT_SPACE, Entry, EntryId, Known, Log, LogError, MAX_PAGE_BYTES, Mark, NewEntry,
    Page, Portions, SqlLog, Store,
};
use waybook_sql::{Database, params};

use crate::record::RecordId;

/// What happens to the next request.
pub(crate) enum Fault<'a> {
    None,
    Unreachable,
    /// It is carried out, but its answer is lost.
    LostAnswer,
    /// Something else happens while the request is on its way.
    Meanwhile(Event<'a>),
    /// Something else happens while the answer is on its way, or its process is stopped.
    Afterwards(Event<'a>),
}

type Event<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A rule of the log to leave out, to see that the simulation notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sabotage {
    UnconditionalAppend,
    UnwitnessedAppend,
    UncheckedHead,
    ForgottenIds,
}

pub(crate) struct TestLog {
    log: Mutex<Option<SqlLog>>,
    folder: TempDir,
    quota: u64,
    pub(crate) sabotage: Option<Sabotage>,
    /// How often a device was told that this is not the log that it knew.
    pub(crate) disagreements: Mutex<usize>,
    /// Each body that was dropped, with the one that took its place.
    pub(crate) replacements: Mutex<Vec<(RecordId, [Vec<u8>; 2])>>,
}

impl TestLog {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (log, sabotage, disagreements, replacements) = Default::default();
        let log = Self { log, folder, quota: u64::MAX, sabotage, disagreements, replacements };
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
        *self.log.lock() =
            Some(Store::open_file(&self.path()).unwrap().log(DEFAULT_SPACE, self.quota));
    }

    /// Leaves room for this many more bytes.
    pub(crate) fn limit(&mut self, room: u64) {
        let query = "SELECT used FROM waybook_spaces";
        let used =
            Database::open(&self.path()).unwrap().read(|sql| sql.value::<u64>(query, params![]));
        self.quota = used.unwrap() + room;
        self.backup();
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
        let faults = Mutex::new(faults.into_iter().collect());
        let (before_answer, traffic) = Default::default();
        Faulty {
            log: self,
            faults,
            before_answer,
            portion: MAX_PAGE_BYTES,
            has_only_version_1: false,
            traffic,
        }
    }

    fn replacing(
        &self,
        entries: &[NewEntry],
        append: impl FnOnce(&SqlLog) -> Result<Appended, LogError>,
    ) -> Result<Appended, LogError> {
        let (before, appended) = (self.entries(), self.with(append)?);
        for old in before.into_iter().filter(|_| appended != Appended::Behind) {
            if let Some(new) = entries.iter().find(|it| it.record == old.record) {
                self.replacements.lock().push((old.record, [old.body, new.body.clone()]));
            }
        }
        Ok(appended)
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
        self.read_unknown(&Known { after, ahead: Vec::new(), head: witness }, usize::MAX)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        self.replacing(entries, |log| log.append(head, entries))
    }

    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError> {
        self.with(|log| log.wait(head, patience))
    }

    fn read_unknown(&self, known: &Known, max_bytes: usize) -> Result<Page, LogError> {
        let head = known.head.filter(|_| self.sabotage != Some(Sabotage::UncheckedHead));
        let mut page =
            self.with(|log| log.read_unknown(&Known { head, ..known.clone() }, max_bytes))?;
        if let Some(mark) = head.filter(|_| self.sabotage == Some(Sabotage::ForgottenIds)) {
            page.agrees &= self.entries().iter().any(|entry| entry.position == mark.position);
        }
        *self.disagreements.lock() += usize::from(!page.agrees);
        Ok(page)
    }

    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let known = match self.sabotage {
            Some(Sabotage::UnconditionalAppend) => Known { after: u64::MAX, ..known.clone() },
            Some(Sabotage::UnwitnessedAppend) => Known { head: None, ..known.clone() },
            _ => known.clone(),
        };
        self.replacing(entries, |log| log.append_if_known(&known, entries))
    }
}

pub(crate) struct Faulty<'a> {
    log: &'a TestLog,
    faults: Mutex<VecDeque<Fault<'a>>>,
    before_answer: Mutex<Option<Event<'a>>>,
    /// How many bytes it carries at a time. With none, entries travel one by one.
    pub(crate) portion: usize,
    /// Whether the server is the first release's.
    pub(crate) has_only_version_1: bool,
    /// The bytes of bodies that were sent, and that were received.
    pub(crate) traffic: Mutex<(usize, usize)>,
}

impl Faulty<'_> {
    /// Returns whether the answer will arrive.
    fn travel(&self) -> Result<bool, LogError> {
        let fault = self.faults.lock().pop_front();
        match fault {
            Some(Fault::Unreachable) => return Err(unreachable()),
            Some(Fault::LostAnswer) => return Ok(false),
            Some(Fault::Meanwhile(event)) => event(),
            Some(Fault::Afterwards(event)) => *self.before_answer.lock() = Some(event),
            Some(Fault::None) | None => {}
        }
        Ok(true)
    }

    fn call<T>(&self, request: impl FnOnce() -> Result<T, LogError>) -> Result<T, LogError> {
        let is_answered = self.travel()?;
        let answer = request()?;
        let event = self.before_answer.lock().take();
        event.into_iter().for_each(|event| event());
        is_answered.then_some(answer).ok_or_else(unreachable)
    }

    fn receive(&self, read: impl FnOnce() -> Result<Page, LogError>) -> Result<Page, LogError> {
        let page = self.call(read)?;
        self.traffic.lock().1 += page.entries.iter().map(|it| it.body.len()).sum::<usize>();
        Ok(page)
    }

    fn count_sent(&self, entries: &[NewEntry]) {
        self.traffic.lock().0 += entries.iter().map(|it| it.body.len()).sum::<usize>();
    }
}

fn unreachable() -> LogError {
    LogError::Unreachable("the test cut the line".into())
}

impl Log for Faulty<'_> {
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError> {
        self.receive(|| self.log.read(after, witness))
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        self.count_sent(entries);
        self.call(|| self.log.append(head, entries))
    }

    fn wait(&self, head: Option<Mark>, patience: Duration) -> Result<bool, LogError> {
        self.call(|| self.log.wait(head, patience))
    }

    fn read_unknown(&self, known: &Known, max_bytes: usize) -> Result<Page, LogError> {
        if self.has_only_version_1 {
            return self.read(known.after, known.head);
        }
        self.receive(|| self.log.read_unknown(known, max_bytes))
    }

    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        if self.has_only_version_1 {
            return if known.is_whole() {
                self.append(known.head, entries)
            } else {
                Ok(Appended::Behind)
            };
        }
        self.count_sent(entries);
        self.call(|| self.log.append_if_known(known, entries))
    }

    fn portions(&self) -> Portions {
        Portions { read: self.portion, append: self.portion }
    }
}
