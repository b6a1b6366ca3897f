//! Shared books as a call meets them: read along with its own, and changed only by name.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Error as Failure, Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use waybook_core::{Books, Error, Key, Memory, Metadata, Project, Replica, State, SyncReport};

use super::shelf::side_by_side;
use super::{Call, invalid, renamed};
use crate::form::is_blank;
use crate::settings::book_name;

/// Every tool and route takes it.
pub(crate) const BOOK_ARGUMENT: (&str, &str) = ("book", "Act on this shared book instead");

#[derive(Debug, thiserror::Error)]
#[error("memory not found: {key:.100} is in the shared book {book}; name that book to act on it")]
pub(crate) struct InSharedBook {
    key: String,
    book: String,
}

pub(super) struct Readers {
    pub(super) own: Replica,
    pub(super) books: Books,
    /// The shared ones that could not be opened, each with the reason.
    pub(super) unread: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Shared {
    pub(crate) content_hash: Key,
    /// False if the book had it already.
    pub(crate) is_new: bool,
    pub(crate) credential: Option<&'static str>,
}

impl Call {
    /// The call in the book that `arguments` name, if they name one, which is taken from them.
    pub(crate) fn as_asked(&self, arguments: &mut Metadata) -> Result<Self> {
        match arguments.remove(BOOK_ARGUMENT.0).filter(|it| !it.is_null() && !is_blank(it)) {
            None => Ok(self.clone()),
            Some(Value::String(name)) => self.in_book(&name),
            Some(other) => self.in_book(&other.to_string()),
        }
    }

    /// The caller's own or a shared one. Private books never see each other.
    pub(crate) fn in_book(&self, name: &str) -> Result<Self> {
        let settings = &self.shelf.settings;
        let is_open = |name: &String| *name == settings.book || settings.is_shared(name);
        let unknown = || {
            let shared = Some(settings.shared_books().join(", ")).filter(|it| !it.is_empty());
            let known = shared.unwrap_or_else(|| "none".into());
            invalid("book", &format!("no shared book has that name; this device has: {known}"))
        };
        Ok(self.in_any_book(book_name(name.trim()).ok().filter(is_open).ok_or_else(unknown)?))
    }

    pub(super) fn in_any_book(&self, name: String) -> Self {
        let mut call = self.clone();
        if name != self.caller.book || self.shelf.settings.is_shared(&name) {
            call.caller.hints.book = Some(name.clone());
        }
        (call.caller.book, call.caller.has_named_book) = (name, true);
        call
    }

    /// The name of the call's book, if that is a shared one.
    pub(crate) fn shared_book(&self) -> Option<&str> {
        Some(&*self.caller.book).filter(|name| self.shelf.settings.is_shared(name))
    }

    /// Says where a memory is that the caller's own book lacks.
    pub(crate) fn locate(&self, error: Failure) -> Failure {
        let Some(Error::NotFound(key)) = error.downcast_ref() else { return error };
        match self.in_shared_books(key).and_then(|memory| memory.book) {
            Some(book) => InSharedBook { key: key.clone(), book }.into(),
            None => error,
        }
    }

    /// Copies memories of the caller's book. Each is looked up before any is copied.
    pub(crate) fn share(&self, keys: &[String], to: &str) -> Result<Vec<Shared>> {
        let target = self.in_book(to).map_err(renamed("book", "to"))?;
        ensure!(target.shared_book().is_some(), invalid("to", "that book is private"));
        let mut memories =
            keys.iter().map(|key| self.get(key, false)).collect::<Result<Vec<_>>>()?;
        let (book, own, theirs) = (target.writer()?, self.projects()?, target.projects()?);
        memories.iter_mut().for_each(|memory| file_for_team(memory, &own, &theirs));
        self.await_model(&book);
        let share = |memory: &Memory| match book.share(memory).map(|it| target.embedded(&book, it))
        {
            Ok(it) => {
                Ok(Shared { content_hash: it.memory.key, is_new: true, credential: it.credential })
            }
            Err(Error::Duplicate(content_hash)) => {
                Ok(Shared { content_hash, is_new: false, credential: memory.credential() })
            }
            Err(error) => Err(error.into()),
        };
        memories.iter().map(share).collect()
    }

    /// Which shared books hold these memories' texts, or their earlier ones.
    pub(super) fn shared_copies(&self, keys: &[String]) -> Result<BTreeMap<String, Vec<Key>>> {
        let (Readers { own, books, .. }, mut copies) = (self.readers()?, BTreeMap::new());
        for (book, name) in books.iter().skip(1).filter_map(|it| Some((it, it.shared_name()?))) {
            let lines = keys.iter().filter_map(|key| own.get(key).ok().zip(own.versions(key).ok()));
            let texts = lines.flat_map(|(memory, it)| [memory].into_iter().chain(it.earlier));
            let mut held = Vec::from_iter(texts.map(|it| Key::of_content(&it.content)));
            held.retain(|key| book.get(key.as_str()).is_ok());
            copies.extend((!held.is_empty()).then(|| (name.into(), held)));
        }
        Ok(copies)
    }

    /// What keeps the shared books that are read with the caller's from being current.
    pub(crate) fn shared_problems(&self) -> Vec<String> {
        let problem = |name: String| {
            let call = self.in_any_book(name.clone());
            let (problem, remedy) = match call.sync_status() {
                Ok(status) => status.last_error.map(|it| (it.message, Some(it.remedy)))?,
                Err(error) => call.hints().explain(&error),
            };
            let remedy = remedy.map(|it| format!("; {it}")).unwrap_or_default();
            Some(format!("The shared book {name} is not up to date: {problem}{remedy}."))
        };
        self.shared_names().into_iter().filter_map(problem).collect()
    }

    /// Differs from the last if any of the books that are read together has been written since.
    pub(crate) fn change_stamp(&self) -> Result<String> {
        let Readers { own, books, .. } = self.readers()?;
        let shared = books.iter().skip(1).map(|it| it.change_stamp().unwrap_or_default());
        let stamps = [own.change_stamp()?].into_iter().chain(shared);
        Ok(Vec::from_iter(stamps.map(|it| it.to_string())).join("-"))
    }

    /// Syncs the caller's book and those that are read with it, and adds up what they did.
    pub(crate) fn sync_all(&self) -> Result<SyncReport> {
        let (own, shared) = (self.sync(), self.sync_shared());
        let mut sum = if lacks_remote(&own) && !shared.is_empty() { <_>::default() } else { own? };
        for (_, name, outcome) in shared {
            let done = outcome.with_context(|| format!("the book {name}"))?;
            (sum.pulled, sum.pushed) = (sum.pulled + done.pulled, sum.pushed + done.pushed);
        }
        Ok(sum)
    }

    /// Syncs each of the shared books that are read with the caller's, and that has a remote.
    pub(crate) fn sync_shared(&self) -> Vec<(Self, String, Result<SyncReport>)> {
        let sync = |name: String| {
            let call = self.in_any_book(name.clone());
            let outcome = call.sync();
            (!lacks_remote(&outcome)).then_some((call, name, outcome))
        };
        self.shared_names().into_iter().filter_map(sync).collect()
    }

    fn shared_names(&self) -> Vec<String> {
        if self.caller.has_named_book { Vec::new() } else { self.shelf.shared_names() }
    }

    /// Takes in what was written elsewhere, for as long as `patience` allows.
    pub(crate) fn pull_within(&self, patience: Duration) -> Result<()> {
        side_by_side(self.readers()?.books.iter(), |book| book.pull_within(patience));
        Ok(())
    }

    pub(super) fn readers(&self) -> Result<Readers> {
        let (own, mut shared, mut unread) = (self.reader()?, Vec::new(), Vec::new());
        let others = if self.caller.has_named_book { Vec::new() } else { self.shelf.open_shared() };
        for (name, outcome) in others {
            match outcome {
                Ok(replica) => shared.push(self.at_work(&replica)),
                Err(error) => unread.push(format!("{name}: {error}")),
            }
        }
        Ok(Readers { books: Books::new(own.clone(), shared), own, unread })
    }

    pub(super) fn in_shared_books(&self, key: &str) -> Option<Memory> {
        self.readers().ok()?.books.iter().skip(1).find_map(|book| {
            let mut memory = book.get(key).ok().filter(|it| it.state() != State::Trashed)?;
            memory.book = book.shared_name().map(Into::into);
            Some(memory)
        })
    }
}

pub(crate) fn lacks_remote(outcome: &Result<SyncReport>) -> bool {
    outcome.as_ref().is_err_and(|it| matches!(it.downcast_ref(), Some(Error::NoRemote)))
}

/// A name that the user gave a project means nothing to the team, so its address goes instead.
fn file_for_team(memory: &mut Memory, own: &[Project], theirs: &[Project]) {
    let names = |it: &Project| [vec![it.name.clone()], it.aliases.clone()].concat();
    let Some(filed) = memory.project().map(str::to_owned) else { return };
    let others = own.iter().map(names).find(|names| names.contains(&filed)).unwrap_or_default();
    let all = || [&filed].into_iter().chain(&others);
    let known = all().find(|name| theirs.iter().any(|it| it.name == **name));
    if let Some(name) = known.or_else(|| all().find(|name| name.contains('/'))) {
        memory.metadata.insert("project".into(), name.as_str().into());
    }
}
