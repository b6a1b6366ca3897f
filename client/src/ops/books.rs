//! Making, joining, listing and removing the books of this device.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use waybook_core::{Invite, Replica, SyncReport};

use super::{Call, Scope, invalid};
use crate::settings::{DEFAULT_BOOK, book_name};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Book")]
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) shared: bool,
    /// Whether it is the one that is used where none is named.
    pub(crate) current: bool,
    pub(crate) memories: usize,
    pub(crate) sync: &'static str,
    pub(crate) read_only: bool,
    /// Why it cannot be opened.
    pub(crate) error: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Removed {
    pub(crate) name: String,
    /// Of what may have been on this device alone.
    pub(crate) backup: Option<PathBuf>,
}

impl Call {
    pub(crate) fn books(&self) -> Result<Vec<Listed>> {
        self.require(Scope::Admin)?;
        let named = self.shelf.settings.books().into_iter().filter(|name| name != DEFAULT_BOOK);
        Ok([DEFAULT_BOOK.into()]
            .into_iter()
            .chain(named)
            .map(|it| self.describe_book(it))
            .collect())
    }

    /// The usual one, and the shared ones that are read with it.
    pub(crate) fn open_books(&self) -> Vec<Listed> {
        let names = [self.shelf.settings.book.clone()].into_iter().chain(self.shelf.shared_names());
        names.map(|name| self.describe_book(name)).collect()
    }

    fn describe_book(&self, name: String) -> Listed {
        let (settings, call) = (&self.shelf.settings, self.in_any_book(name.clone()));
        let facts = || Ok((call.reader()?.counts()?, call.sync_status()?));
        let facts: Option<Result<_>> = settings.options_of(&name).has_replica().then(facts);
        let error = facts.as_ref().and_then(|it| Some(format!("{:#}", it.as_ref().err()?)));
        let (counts, sync) = facts.and_then(Result::ok).unzip();
        Listed {
            shared: settings.is_shared(&name),
            current: name == settings.book,
            memories: counts.map_or(0, |it| it.memories - it.superseded),
            sync: sync.as_ref().map_or("off", |it| it.state),
            read_only: sync.is_some_and(|it| it.is_read_only),
            error,
            name,
        }
    }

    pub(crate) fn create_book(&self, name: &str, is_shared: bool) -> Result<()> {
        self.require(Scope::Admin)?;
        let settings = &self.shelf.settings;
        ensure!(!settings.has_book(name), "the book {name} exists already");
        // Agents that have it as their own would write to the team unawares.
        let is_usual = name == settings.book && !settings.is_book_flagged;
        ensure!(!(is_shared && is_usual), "the settings name {name} as your own book");
        let open = if is_shared { Replica::open_shared } else { Replica::open };
        Ok(open(settings.options_of(name)).map(drop)?)
    }

    /// A shared book's invite opens a book of its own. Returns the call in the book that joined.
    pub(crate) fn join(&self, invite: &Invite, merges: bool) -> (Self, Result<SyncReport>) {
        let (call, is_new) = match self.require(Scope::Admin).and_then(|()| self.book_for(invite)) {
            Ok(chosen) => chosen,
            Err(error) => return (self.clone(), Err(error)),
        };
        let join = if merges { Replica::join_and_merge } else { Replica::join };
        let outcome =
            call.whole_book_to_change().and_then(|it| Ok(join(&it, invite, &*self.progress)?));
        if is_new && call.invite().is_err() {
            let _it_holds_nothing = self.remove_book(&call.caller.book, false);
            // The usual remedies would point the private book at the team's log.
            let advice = "try again, or ask for a new invite with a token of your own";
            return (call, outcome.map_err(|error| anyhow!("{error:#}; {advice}")));
        }
        (call, outcome)
    }

    /// Also returns whether it had to be made as a shared one.
    fn book_for(&self, invite: &Invite) -> Result<(Self, bool)> {
        const RENAME: &str = "join with `--book NAME` to give it another";
        let (settings, own) = (&self.shelf.settings, &self.caller.book);
        let Some(proposed) = invite.shared_book() else { return Ok((self.clone(), false)) };
        let is_private = |name: &str| settings.has_book(name) && !settings.is_shared(name);
        let name = match settings.is_book_flagged && !is_private(own) {
            true => own.clone(),
            false => book_name(proposed)
                .ok()
                .with_context(|| format!("the invite's book has no usable name; {RENAME}"))?,
        };
        ensure!(!is_private(&name), "a private book has the shared one's name, {name}; {RENAME}");
        let is_new = !settings.has_book(&name);
        if is_new {
            self.create_book(&name, true).map_err(|error| anyhow!("{error:#}; {RENAME}"))?;
        }
        Ok((self.in_any_book(name), is_new))
    }

    /// Its log and other devices are left as they are.
    pub(crate) fn remove_book(&self, name: &str, backs_up: bool) -> Result<Removed> {
        self.require(Scope::Admin)?;
        let settings = &self.shelf.settings;
        ensure!(name != DEFAULT_BOOK, invalid("book", "the default one cannot be removed"));
        ensure!(settings.has_book(name), settings.lack_of(name));
        let backup =
            backs_up.then(|| self.in_any_book(name.into()).back_up_unless_held_elsewhere());
        let backup = backup.transpose().map_err(|error| {
            anyhow!("it stays, since it could not be backed up ({error:#}); --no-backup removes it")
        })?;
        self.shelf.put_away(name);
        // Moved first, so that no process finds half of a book.
        let folder = settings.folder_of(name);
        let bin = tempfile::Builder::new().prefix(".removed").tempdir_in(&settings.home)?;
        std::fs::rename(&folder, bin.path().join(name))
            .with_context(|| folder.display().to_string())?;
        bin.close()?;
        Ok(Removed { name: name.into(), backup: backup.flatten() })
    }

    /// A private book's log is of no use without the key, which may be on this device alone.
    fn back_up_unless_held_elsewhere(&self) -> Result<Option<PathBuf>> {
        let (replica, all) = (self.whole_book()?, self.overview()?);
        let status = replica.sync_status()?;
        let is_held =
            replica.shared_name().is_some() && status.remote.is_some() && status.waiting == 0;
        if is_held || all.counts.memories + all.counts.trashed + all.chats == 0 {
            return Ok(None);
        }
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let file = self.shelf.settings.home.join(format!("removed-{}-{time}.db", self.caller.book));
        Ok(Some(replica.backup(Some(&file))?))
    }
}
