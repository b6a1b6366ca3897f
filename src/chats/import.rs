//! Reads the histories that have changed, and writes what is new in them.

use std::collections::HashSet;
use std::path::Path;

use super::exclusions::Exclusions;
use super::read::{self, Sink};
use super::{ChatImport, ChatReport, Transcript, exchanges, files};
use crate::ingest::FileNote;
use crate::model::{Exchange, Key, Time, Title, without_credentials};
use crate::store::{Store, Taken, Transaction};
use crate::{Error, Progress, Result};

/// Raising it has every file read again, as better readers need.
const READERS: &str = "1";

const BATCH_BYTES: usize = 1 << 20;

pub(crate) fn import(
    store: &Store,
    job: &ChatImport,
    progress: &dyn Progress,
) -> Result<ChatReport> {
    let projects = store.read(|db| db.projects())?;
    let mut run = Run {
        store,
        job,
        excluded: Exclusions::new(&job.excluded, &projects),
        file: (String::new(), Time::default()),
        chat_state: None,
        waiting: Vec::new(),
        waiting_bytes: 0,
        changed_chats: HashSet::new(),
        report: ChatReport::default(),
    };
    let mut found = Vec::new();
    for root in &job.paths {
        match root.canonicalize() {
            Ok(root) => found.extend(files::under(&root).map(|it| (it, root.clone()))),
            Err(error) => run.report.failed.push(FileNote::new(root, error)),
        }
    }
    let total = found.len();
    for (done, (path, root)) in found.into_iter().enumerate() {
        progress.step("Reading chats", done, Some(total))?;
        match path.and_then(|path| run.take_file(&path, path == root)) {
            Err(Error::Unreadable { path, problem }) => {
                run.report.failed.push(FileNote::new(&path, problem))
            }
            Err(Error::Io { path, reason }) => run.report.failed.push(FileNote::new(&path, reason)),
            outcome => outcome?,
        }
    }
    run.flush()?;
    Ok(ChatReport { chats: run.changed_chats.len(), ..run.report })
}

/// A file's state is written after its exchanges, so an interrupted import goes on where it was.
enum Write {
    Exchange(Box<Exchange>),
    State(State),
}

/// Of a file, or of one chat in a file of many. Paths name chats, so both parts are hashes.
struct State {
    name: Key,
    value: Key,
}

struct Run<'a> {
    store: &'a Store,
    job: &'a ChatImport,
    excluded: Exclusions,
    /// The one that is being read, and when it was written.
    file: (String, Time),
    chat_state: Option<State>,
    waiting: Vec<Write>,
    waiting_bytes: usize,
    changed_chats: HashSet<String>,
    report: ChatReport,
}

impl Run<'_> {
    fn take_file(&mut self, path: &Path, is_named: bool) -> Result<()> {
        let now = self.store.ambient().now();
        self.file = (path.to_string_lossy().into(), crate::files::written_at(path, now));
        let Some(state) = self.changed("", &files::state(path)?)? else {
            self.report.unchanged_files += 1;
            return Ok(());
        };
        let tally = read::read(path, self)?;
        let is_by_lines = read::extension(path) == "jsonl";
        if tally.is_known {
            self.report.files += 1;
            self.report.unknown_rows += tally.unknown_rows;
            let note =
                format!("{} of its rows are broken, and were passed over", tally.broken_rows);
            self.report.warnings.extend((tally.broken_rows > 0).then(|| FileNote::new(path, note)));
        } else if tally.broken_rows > 0 && tally.unknown_rows == 0 && (is_named || is_by_lines) {
            return Err(Error::unreadable(path, "it is not JSON"));
        } else if is_named && (tally.unknown_rows > 0 || !read::extension(path).starts_with("json"))
        {
            return Err(Error::unreadable(path, "it is no history of a client that Waybook knows"));
        } else {
            self.report.other_files += 1;
        }
        self.waiting.push(Write::State(state));
        Ok(())
    }

    /// The state to note, unless it is noted already. Other exclusions let other chats in.
    fn changed(&self, chat: &str, state: &str) -> Result<Option<State>> {
        let rules = [READERS].into_iter().chain(self.job.excluded.iter().map(String::as_str));
        let (name, value) =
            (Key::of_parts([&self.file.0, chat]), Key::of_parts(rules.chain([state])));
        let noted = self.store.read(|db| db.chat_file_state(&name))?;
        Ok((noted.as_ref() != Some(&value)).then_some(State { name, value }))
    }

    /// A first title tells of the first exchange, and a later one of where the chat has got to.
    fn entitle(&self, chat: &str, title: &str, exchanges: &mut [Exchange]) -> Result<()> {
        let text = exchanges::short(&without_credentials(title));
        let holder = match self.store.read(|db| db.chat_title(&exchanges::short(chat)))? {
            None => exchanges.first_mut(),
            Some(known) => exchanges.last_mut().filter(|_| known != text),
        };
        if let Some(seat) = holder.and_then(|it| it.chats.first_mut()) {
            seat.title = Some(Title { seen_at: self.store.ambient().now(), text });
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let (report, changed_chats) = (&mut self.report, &mut self.changed_chats);
        let write = |tx: &Transaction<'_>, write| {
            let exchange = match write {
                Write::State(State { name, value }) => {
                    return tx.set_chat_file_state(&name, &value);
                }
                Write::Exchange(exchange) => exchange,
            };
            let chats = Vec::from_iter(exchange.chats.iter().map(|seat| seat.id.clone()));
            let taken = tx.take_exchange(*exchange)?;
            *match taken {
                Taken::New => &mut report.exchanges,
                Taken::Changed => &mut report.updated,
                Taken::Unchanged => &mut report.unchanged,
                Taken::Forgotten => &mut report.forgotten,
            } += 1;
            changed_chats
                .extend(chats.into_iter().filter(|_| matches!(taken, Taken::New | Taken::Changed)));
            Ok(())
        };
        self.waiting_bytes = 0;
        self.store.write_each(std::mem::take(&mut self.waiting), write, |_| Ok(()))
    }
}

impl Sink for Run<'_> {
    fn is_new(&mut self, chat: &str, state: &str) -> Result<bool> {
        self.chat_state = self.changed(chat, state)?;
        Ok(self.chat_state.is_some())
    }

    fn take(&mut self, mut chat: Transcript) -> Result<()> {
        let project = (self.job.project_of)(chat.folder.as_deref(), chat.remote.as_deref());
        if self.excluded.cover(&chat, project.as_deref()) {
            self.report.excluded += 1;
            return Ok(());
        }
        let mut exchanges = exchanges::of(&mut chat, project.as_deref(), self.file.1);
        if let Some(title) = &chat.title {
            self.entitle(&chat.id, title, &mut exchanges)?;
        }
        self.waiting_bytes += exchanges.iter().map(Exchange::talk_bytes).sum::<usize>();
        self.waiting.extend(exchanges.into_iter().map(|it| Write::Exchange(it.into())));
        self.waiting.extend(self.chat_state.take().map(Write::State));
        let is_full =
            self.waiting_bytes >= BATCH_BYTES || self.waiting.len() >= self.store.batch_size();
        if is_full { self.flush() } else { Ok(()) }
    }
}
