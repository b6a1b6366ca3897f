//! Every operation, written once. Each file holds a request, whose doc comments describe its
//! arguments to clients, and the method of [`Call`] that runs it.

mod backend;
mod books;
mod caller;
mod chats;
mod consolidate;
mod delete;
mod documents;
mod graph;
mod ingest;
mod list;
mod model;
mod names;
mod quality;
mod reads;
mod review;
mod search;
mod selection;
mod sharing;
mod shelf;
mod status;
mod store;
mod transfer;
mod update;

use std::sync::Arc;

use anyhow::{Error as Failure, Result, ensure};
pub(crate) use backend::{BackendConfig, BackendKind, End};
pub(crate) use books::{Listed as ListedBook, Removed};
pub(crate) use caller::{Caller, Files, Forbidden, Scope};
pub(crate) use consolidate::{Advice, Consolidate};
pub(crate) use delete::{Delete, Deleted, Erasure};
pub(crate) use documents::{Contents, Document};
pub(crate) use graph::{LinkDetails, Linking, View};
pub(crate) use ingest::{Ingest, PDF_COMMAND};
pub(crate) use list::{List, Listed};
pub(crate) use names::Renaming;
pub(crate) use quality::Rate;
pub(crate) use review::Ruling;
pub(crate) use search::{Mode, Search};
pub(crate) use selection::Selection;
pub(crate) use sharing::{BOOK_ARGUMENT, InSharedBook, Shared, lacks_remote};
use shelf::IfMissing;
pub(crate) use shelf::{Shelf, Upkeep};
pub(crate) use store::{Filing, Reach, Store};
pub(crate) use update::Edit;
use waybook_core::{Error, Key, Progress, Replica, Time};

use crate::hints::Hints;

/// What an operation runs with. Its only ways to a book check the caller's rights.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) shelf: Arc<Shelf>,
    pub(crate) caller: Caller,
    pub(crate) progress: Arc<dyn Progress + Send>,
}

impl Call {
    pub(crate) fn new(shelf: &Arc<Shelf>, caller: Caller) -> Self {
        Self { shelf: Arc::clone(shelf), caller, progress: Arc::new(()) }
    }

    pub(crate) fn reporting_to(self, progress: impl Progress + Send + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    pub(crate) fn hints(&self) -> &Hints {
        &self.caller.hints
    }

    /// For what only the command line offers, such as an export. It makes no book.
    pub(crate) fn whole_book(&self) -> Result<Replica> {
        self.book(Scope::Admin, IfMissing::StandIn)
    }

    /// Likewise, for what must last, such as setting up sync.
    pub(crate) fn whole_book_to_change(&self) -> Result<Replica> {
        self.book(Scope::Admin, IfMissing::Make)
    }

    fn reader(&self) -> Result<Replica> {
        self.book(Scope::Read, IfMissing::StandIn)
    }

    fn writer(&self) -> Result<Replica> {
        let replica = self.book(Scope::Write, IfMissing::Make)?;
        self.shelf.push_at_close(&self.caller.book);
        Ok(replica)
    }

    fn writer_unless(&self, is_dry_run: bool) -> Result<Replica> {
        if is_dry_run { self.reader() } else { self.writer() }
    }

    fn book(&self, needed: Scope, if_missing: IfMissing) -> Result<Replica> {
        self.require(needed)?;
        Ok(self.at_work(&self.shelf.open(&self.caller.book, if_missing)?))
    }

    pub(crate) fn require(&self, needed: Scope) -> Result<()> {
        ensure!(self.caller.scope >= needed, Forbidden::Scope(needed));
        Ok(())
    }

    fn at_work(&self, replica: &Replica) -> Replica {
        let replica = replica.used_by(self.caller.author());
        // A damaged book must still be open to what can be done about it.
        let in_checkout = self.caller.checkout.as_ref().and_then(|it| replica.working_in(it).ok());
        in_checkout.unwrap_or(replica)
    }

    /// Has a command wait for a missing model. If that cannot be had, the library goes on without.
    fn await_model(&self, replica: &Replica) {
        if let Upkeep::AtOnce { .. } = self.shelf.upkeep {
            let _reported_where_it_matters = replica.pull_model(&*self.progress);
        }
    }

    /// Has a command make every memory searchable by meaning. Returns whether it did.
    fn catch_up(&self, replica: &Replica) -> Result<bool> {
        self.embed(replica, || replica.embed_missing(&*self.progress))
    }

    /// And every chat, which may take minutes.
    fn catch_up_on_all(&self, replica: &Replica) -> Result<bool> {
        self.embed(replica, || embed_all(replica, &*self.progress))
    }

    fn embed(&self, replica: &Replica, job: impl FnOnce() -> Result<usize, Error>) -> Result<bool> {
        let Upkeep::AtOnce { warn } = self.shelf.upkeep else { return Ok(false) };
        self.await_model(replica);
        match job() {
            Err(Error::Model(reason)) => warn(format!("search goes by keyword only: {reason}")),
            Err(busy @ Error::Busy { .. }) => {
                warn(format!("some memories match by keyword only for now: {busy}"));
            }
            outcome => return Ok(outcome.map(|_| true)?),
        }
        Ok(false)
    }
}

/// Returns how many memories lacked vectors.
fn embed_all(replica: &Replica, progress: &dyn Progress) -> Result<usize, Error> {
    let memories = replica.embed_missing(progress)?;
    replica.embed_chats(progress).map(|_| memories)
}

fn time(replica: &Replica, argument: &'static str, text: &Option<String>) -> Result<Option<Time>> {
    Ok(text.as_ref().map(|text| replica.calendar().instant(argument, text)).transpose()?)
}

/// The project that is `named`, by any of its names.
fn project(replica: &Replica, named: Option<String>) -> Result<Option<String>> {
    Ok(named.map(|name| replica.project_named(&name)).transpose()?)
}

/// The one that the caller works in.
fn own_project(replica: &Replica) -> Option<&str> {
    replica.author().place.as_ref()?.project.as_deref()
}

/// Names a state in a reply, so that a later call can be held to it.
fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    Key::of_content(&Vec::from_iter(parts).join(" ")).to_string()
}

pub(crate) fn invalid(argument: &'static str, problem: &str) -> Error {
    Error::Invalid { argument, problem: problem.into() }
}

/// Has an error about `argument` call it by a front end's own `name`.
pub(crate) fn renamed(argument: &str, name: &'static str) -> impl Fn(Failure) -> Failure {
    move |mut error| {
        match error.downcast_mut() {
            Some(Error::Invalid { argument: named, .. }) if *named == argument => *named = name,
            _ => {}
        }
        error
    }
}

#[cfg(test)]
#[test]
fn a_caller_does_no_more_than_its_rights_allow() -> Result<()> {
    let home = tempfile::tempdir()?;
    let settings = crate::settings::Settings::load(None, Some(home.path().into()))?;
    let shelf = Shelf::new(settings, Upkeep::Never);
    let is_allowed = |error: Option<Failure>| !error.is_some_and(|it| it.is::<Forbidden>());
    for scope in [Scope::Read, Scope::Write, Scope::Admin] {
        let call = Call::new(&shelf, Caller::new(&shelf.settings, scope, Files::None));
        assert!(is_allowed(call.list(List::default()).err()));
        assert_eq!(is_allowed(call.store(Store::default()).err()), scope >= Scope::Write);
        assert_eq!(is_allowed(call.erase(&[], false).err()), scope == Scope::Admin);
        assert_eq!(is_allowed(call.invite().err()), scope == Scope::Admin);
        assert!(!is_allowed(call.ingest(home.path().into(), Ingest::default()).err()));
    }
    Ok(())
}
