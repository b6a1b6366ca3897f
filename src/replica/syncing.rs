//! Setting up sync, and running it on request.

use std::path::PathBuf;
use std::time::Duration;

use waybook_protocol::Log;

use super::Replica;
use crate::error::AtPath;
use crate::lease::Lease;
use crate::sync::{
    self, Credentials, Engine, Invite, Keyring, Remote, SealingKey, SyncReport, SyncStatus,
    Verification, outdated, rights,
};
use crate::{Error, Progress, Result};

/// A remote, with the keys to its log.
pub(super) struct Connection {
    pub(super) log: Box<dyn Log>,
    pub(super) settings: (Keyring, Remote),
}

impl Connection {
    pub(super) fn open(settings: (Keyring, Remote)) -> Result<Self> {
        Ok(Self { log: settings.1.connect()?, settings })
    }

    fn round(&self, engine: &Engine<'_>) -> Result<SyncReport> {
        rights::learn(engine.store, engine.log, &self.settings.1)?;
        engine.round()
    }
}

impl Replica {
    /// Sets up sync on the first device, and syncs once. A key is made unless there is one, so
    /// this also changes the token or the address. A log that has another key is refused.
    pub fn init_sync(
        &self,
        url: &str,
        token: &str,
        allow_http: bool,
        progress: &dyn Progress,
    ) -> Result<SyncReport> {
        let remote = Remote::new(url, token, allow_http)?;
        let choose_keys = |saved: Option<_>| saved.unwrap_or_else(|| Keyring::new(self.new_key()));
        self.adopt(remote, progress, choose_keys, |_, _| self.prefer_token(token))
    }

    /// Joins the devices that made `invite`, merges with what is here, and syncs once.
    ///
    /// It fails with [`Error::OtherLog`] if the memories here have been synced with another log,
    /// and with [`Error::OutdatedKey`] if the invite is from before a rekey that is known here.
    /// Only a [shared](Self::open_shared) book takes a shared one's invite, and it takes no other.
    pub fn join(&self, invite: &Invite, progress: &dyn Progress) -> Result<SyncReport> {
        let (remote, choose_keys) = (self.remote_in(invite)?, |saved| invite.keys(saved));
        self.adopt(remote.clone(), progress, choose_keys, |engine, saved| {
            let keys = saved.map(|it| &it.keys);
            engine.store.read(|db| outdated::check_key(db, keys, &invite.key))?;
            let is_same_log = engine.check_same_log()?;
            outdated::replace_keys(engine.store, keys.filter(|_| is_same_log), &invite.key)?;
            saved.map_or(Ok(()), |_| self.follow_to(&remote, saved))
        })
    }

    /// Like [`Self::join`], whichever log and key the memories here have been synced with.
    pub fn join_and_merge(&self, invite: &Invite, progress: &dyn Progress) -> Result<SyncReport> {
        let (remote, choose_keys) = (self.remote_in(invite)?, |saved| invite.keys(saved));
        self.adopt(remote.clone(), progress, choose_keys, |engine, saved| {
            outdated::replace_keys(engine.store, None, &invite.key)?;
            self.follow_to(&remote, saved)
        })
    }

    /// What another device needs to join. Whoever has it can read and change every memory.
    pub fn invite(&self) -> Result<Invite> {
        let (keys, remote) = self.sync_settings()?;
        Ok(Invite { remote, key: keys.key, book: self.shared_name().map(Into::into) })
    }

    /// Runs one full round, taking turns with any background sync.
    pub fn sync(&self, progress: &dyn Progress) -> Result<SyncReport> {
        let _turn = self.take_turn(progress)?;
        let report = self.full_round(progress)?;
        self.storage().flush()?;
        match report.held_back {
            0 => Ok(report),
            held => Err(Error::Unfinished(format!("{held} changed records are held back"))),
        }
    }

    /// Pushes what waits, but gives up after `patience`. For a process that is about to end.
    pub fn push_within(&self, patience: Duration) {
        if self.storage().read(|db| db.has_pushable()).unwrap_or(false) {
            self.within(patience, |replica, connection| replica.round(connection, &()));
        }
    }

    /// Takes in what other devices have written, but gives up after `patience`. For a process that
    /// has just started.
    pub fn pull_within(&self, patience: Duration) {
        self.within(patience, |replica, connection| {
            replica.in_turn(connection, &(), |engine| engine.pull_only().and(engine.store.scrub()))
        });
    }

    /// What waits, and how the last attempt went. It does not ask the network.
    pub fn sync_status(&self) -> Result<SyncStatus> {
        let remote = self.credentials()?.and_then(|credentials| credentials.remote);
        let holders = [self.turn_lock(), self.lead_lock()].map(|lock| Lease::holder(&lock));
        let holder = holders.into_iter().flatten().max_by_key(|it| it.is_stopped);
        self.storage().read(|db| sync::status(db, remote.as_ref(), holder))
    }

    /// Compares every record with the log's. The next round repairs any difference.
    pub fn verify_sync(&self, progress: &dyn Progress) -> Result<Verification> {
        let _turn = self.take_turn(progress)?;
        self.engine(&Connection::open(self.sync_settings()?)?, progress).verify()
    }

    /// Seals the log anew with a new key, which makes earlier invites useless. Every other device
    /// must join again. If it is interrupted, the next round finishes it.
    pub fn rekey(&self, new_token: Option<&str>, progress: &dyn Progress) -> Result<SyncReport> {
        let turn = self.take_turn(progress)?;
        let mut credentials = self.credentials()?.ok_or(Error::NoRemote)?;
        if let Some((remote, token)) = credentials.remote.as_mut().zip(new_token) {
            remote.token = token.trim().into();
            self.engine(&Connection::open((credentials.keys.clone(), remote.clone()))?, progress)
                .check_key()?;
            self.prefer_token(token)?;
            self.save_credentials(&credentials, &turn)?;
        }
        self.full_round(progress)?;
        self.storage().read(|db| db.check_not_read_only())?;
        if self.storage().read(|db| db.has_newer_entries())? {
            let problem = "the log has entries of a newer release, which only that can seal anew";
            return Err(Error::Unfinished(problem.into()));
        }
        credentials.keys.rotate(self.new_key());
        self.save_credentials(&credentials, &turn)?;
        self.full_round(progress)
    }

    /// Forgets the key, the address and the token. The memories stay, here and in the log.
    pub fn leave_sync(&self) -> Result<()> {
        let _turn = self.take_turn(&())?;
        let path = self.credentials_file();
        if !path.try_exists().at(&path)? {
            return Err(Error::NoRemote);
        }
        sync::start_over(self.storage())?;
        sync::forget_outcomes(self.storage())?;
        rights::forget(self.storage())?;
        std::fs::remove_file(&path).at(&path)
    }

    pub(super) fn round(&self, connection: &Connection, progress: &dyn Progress) -> Result<()> {
        self.in_turn(connection, progress, |engine| {
            self.noted(connection.round(&engine), true).map(drop)
        })
    }

    /// Works on a connection that was opened earlier, unless sync was set up anew since.
    pub(super) fn in_turn(
        &self,
        connection: &Connection,
        progress: &dyn Progress,
        work: impl FnOnce(Engine<'_>) -> Result<()>,
    ) -> Result<()> {
        let _turn = self.take_turn(progress)?;
        let is_unchanged = self.sync_settings()? == connection.settings;
        if is_unchanged { work(self.engine(connection, progress)) } else { Ok(()) }
    }

    /// Sync can be cut off at any point, so its thread may outlive the wait.
    fn within(&self, patience: Duration, work: fn(&Self, &Connection) -> Result<()>) {
        let Ok(settings) = self.sync_settings() else { return };
        let (replica, (done, finished)) = (self.clone(), std::sync::mpsc::channel::<()>());
        std::thread::spawn(move || {
            let outcome = Connection::open(settings).and_then(|it| work(&replica, &it));
            drop((replica, done, outcome));
        });
        let _ = finished.recv_timeout(patience);
    }

    pub(super) fn sync_settings(&self) -> Result<(Keyring, Remote)> {
        // The settings and locks in a folder that was replaced are another replica's.
        self.storage().check_path()?;
        let Credentials { keys, remote, .. } = self.credentials()?.ok_or(Error::NoRemote)?;
        let mut remote = remote.ok_or(Error::NoRemote)?;
        // A standing token is the user's own, and a shared book's server may be anybody's.
        if let Some(token) = self.0.options.token.as_ref().filter(|_| self.shared_name().is_none())
            && !self.storage().read(|db| outdated::is_token_outdated(db, token))?
        {
            remote.token.clone_from(token);
        }
        Ok((keys, remote))
    }

    fn remote_in(&self, invite: &Invite) -> Result<Remote> {
        let problem = match (self.shared_name(), invite.shared_book()) {
            (None, Some(_)) => "the invite is to a shared book, and this one is private for good",
            (Some(_), None) => "the invite is to a private book, and this one is shared for good",
            _ => return Ok(invite.remote(self.credentials()?.and_then(|it| it.remote))),
        };
        Err(Error::invalid("book", problem))
    }

    /// A token that is given outright wins over the one that the options have now.
    fn prefer_token(&self, token: &str) -> Result<()> {
        outdated::replace_token(self.storage(), self.0.options.token.as_deref(), token.trim())
    }

    /// The token of the options stays with the address that it was meant for.
    fn follow_to(&self, remote: &Remote, saved: Option<&Credentials>) -> Result<()> {
        let address = saved.and_then(|it| it.remote.as_ref()).map(|it| &it.url);
        if address == Some(&remote.url) { Ok(()) } else { self.prefer_token(&remote.token) }
    }

    /// Saves a remote once its log is seen to take our key, and syncs with it from the start.
    fn adopt(
        &self,
        remote: Remote,
        progress: &dyn Progress,
        choose_keys: impl FnOnce(Option<Keyring>) -> Keyring,
        prepare: impl FnOnce(&Engine<'_>, Option<&Credentials>) -> Result<()>,
    ) -> Result<SyncReport> {
        let turn = self.take_turn(progress)?;
        let saved = self.credentials()?;
        let keys = choose_keys(saved.as_ref().map(|it| it.keys.clone()));
        let connection = Connection::open((keys.clone(), remote.clone()))?;
        let engine = self.engine(&connection, progress);
        engine.check_key().and_then(|()| prepare(&engine, saved.as_ref()))?;
        self.save_credentials(&Credentials::new(keys, Some(remote)), &turn)?;
        self.noted(connection.round(&engine), false)
    }

    fn full_round(&self, progress: &dyn Progress) -> Result<SyncReport> {
        let connection = Connection::open(self.sync_settings()?)?;
        let engine = self.engine(&connection, progress);
        self.noted(engine.retry_set_aside().and_then(|()| connection.round(&engine)), false)
    }

    fn noted(&self, outcome: Result<SyncReport>, is_unasked: bool) -> Result<SyncReport> {
        let is_quiet = outcome.as_ref().is_ok_and(|report| report.pulled + report.pushed == 0);
        let noted =
            sync::note_outcome(self.storage(), outcome.as_ref().err(), is_unasked && is_quiet);
        outcome.and_then(|report| noted.map(|()| report))
    }

    fn engine<'a>(&'a self, connection: &'a Connection, progress: &'a dyn Progress) -> Engine<'a> {
        Engine {
            store: self.storage(),
            log: &*connection.log,
            keys: &connection.settings.0,
            progress,
        }
    }

    fn new_key(&self) -> SealingKey {
        SealingKey::generate(self.storage().ambient())
    }

    pub(super) fn credentials(&self) -> Result<Option<Credentials>> {
        Credentials::load(&self.credentials_file())
    }

    /// A process that was stopped meanwhile must not put back the key that it knew.
    pub(super) fn save_credentials(&self, credentials: &Credentials, turn: &Lease) -> Result<()> {
        if turn.is_lost() {
            return Err(Error::Unfinished("another process has taken over".into()));
        }
        credentials.save(&self.credentials_file())
    }

    /// Held for a round, and while the credentials change.
    pub(super) fn take_turn(&self, progress: &dyn Progress) -> Result<Lease> {
        if let Some(turn) = Lease::try_take(&self.turn_lock())? {
            return Ok(turn);
        }
        // If its holder is stuck behind a stopped writer, there is no need to queue for the same.
        self.storage().write(|_| Ok(()))?;
        Lease::take(&self.turn_lock(), "sync", progress)
    }

    fn credentials_file(&self) -> PathBuf {
        self.folder().join("sync.json")
    }

    fn turn_lock(&self) -> PathBuf {
        self.folder().join("sync-turn.lock")
    }

    /// Held by the process that syncs in the background.
    pub(super) fn lead_lock(&self) -> PathBuf {
        self.folder().join("sync-lead.lock")
    }
}
