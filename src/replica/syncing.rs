//! Setting up sync, and running it on request.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use waybook_protocol::Log;

use super::Replica;
use crate::error::AtPath;
use crate::files::FileLock;
use crate::sync::{
    self, Credentials, Engine, Invite, Keyring, Remote, SealingKey, SyncReport, SyncStatus,
    Verification,
};
use crate::{Error, Progress, Result};

/// Enough for a full page on a slow line.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// A remote, with the keys to its log.
pub(super) struct Connection {
    pub(super) log: Box<dyn Log>,
    keys: Keyring,
}

impl Connection {
    pub(super) fn open((keys, remote): &(Keyring, Remote)) -> Result<Self> {
        Ok(Self { log: remote.connect(REQUEST_TIMEOUT)?, keys: keys.clone() })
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
        self.adopt(remote, progress, |saved| saved.unwrap_or_else(|| Keyring::new(self.new_key())))
    }

    /// Joins the devices that made `invite`, merges with what is here, and syncs once.
    pub fn join(&self, invite: &Invite, progress: &dyn Progress) -> Result<SyncReport> {
        self.adopt(invite.remote.clone(), progress, |saved| {
            let same = saved.filter(|keys| keys.key == invite.key);
            same.unwrap_or_else(|| Keyring::new(invite.key.clone()))
        })
    }

    /// What another device needs to join. Whoever has it can read and change every memory.
    pub fn invite(&self) -> Result<Invite> {
        let (keys, remote) = self.sync_settings()?;
        Ok(Invite { remote, key: keys.key })
    }

    /// Runs one full round, taking turns with any background sync.
    pub fn sync(&self, progress: &dyn Progress) -> Result<SyncReport> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        let report = self.full_round(progress)?;
        match report.held_back {
            0 => Ok(report),
            held => Err(Error::Unfinished(format!("{held} changed records are held back"))),
        }
    }

    /// Pushes what waits, but gives up after `patience`. For a process that is about to end.
    pub fn push_within(&self, patience: Duration) {
        let has_work = || self.storage().read(|db| db.has_pushable());
        let Ok(settings) = self.sync_settings() else { return };
        if has_work().unwrap_or(false) {
            let (replica, (done, finished)) = (self.clone(), std::sync::mpsc::channel::<()>());
            // A round can be cut off at any point, so the thread may outlive the wait.
            std::thread::spawn(move || {
                let outcome = Connection::open(&settings).and_then(|it| replica.round(&it, &()));
                drop((replica, done, outcome));
            });
            let _ = finished.recv_timeout(patience);
        }
    }

    /// What waits, and how the last attempt went. It does not ask the network.
    pub fn sync_status(&self) -> Result<SyncStatus> {
        let remote = self.credentials()?.and_then(|credentials| credentials.remote);
        self.storage().read(|db| sync::status(db, remote.as_ref()))
    }

    /// Compares every record with the log's. The next round repairs any difference.
    pub fn verify_sync(&self, progress: &dyn Progress) -> Result<Verification> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        self.engine(&Connection::open(&self.sync_settings()?)?, progress).verify()
    }

    /// Seals the log anew with a new key, which makes earlier invites useless. Every other device
    /// must join again. If it is interrupted, the next round finishes it.
    pub fn rekey(&self, new_token: Option<&str>, progress: &dyn Progress) -> Result<SyncReport> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        let mut credentials = self.credentials()?.ok_or(Error::NoRemote)?;
        if let Some((remote, token)) = credentials.remote.as_mut().zip(new_token) {
            remote.token = token.trim().into();
            self.engine(&Connection::open(&(credentials.keys.clone(), remote.clone()))?, progress)
                .check_key()?;
            credentials.save(&self.credentials_file())?;
        }
        self.full_round(progress)?;
        if self.storage().read(|db| db.has_newer_entries())? {
            let problem = "the log has entries of a newer release, which only that can seal anew";
            return Err(Error::Unfinished(problem.into()));
        }
        credentials.keys.rotate(self.new_key());
        credentials.save(&self.credentials_file())?;
        self.full_round(progress)
    }

    /// Forgets the key, the address and the token. The memories stay, here and in the log.
    pub fn leave_sync(&self) -> Result<()> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        let path = self.credentials_file();
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(Error::NoRemote),
            outcome => outcome.at(&path)?,
        }
        Engine::start_over(self.storage())?;
        sync::forget_outcomes(self.storage())
    }

    /// One round on a connection that was opened earlier, unless sync was set up anew since.
    pub(super) fn round(&self, connection: &Connection, progress: &dyn Progress) -> Result<()> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        if self.sync_settings()?.0 == connection.keys {
            self.noted(self.engine(connection, progress).round(), true)?;
        }
        Ok(())
    }

    pub(super) fn retry_set_aside(&self, connection: &Connection) -> Result<()> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        if self.sync_settings()?.0 == connection.keys {
            self.engine(connection, &()).retry_set_aside()?;
        }
        Ok(())
    }

    pub(super) fn sync_settings(&self) -> Result<(Keyring, Remote)> {
        // The settings and locks in a folder that was replaced are another replica's.
        self.storage().check_path()?;
        let Credentials { keys, remote, .. } = self.credentials()?.ok_or(Error::NoRemote)?;
        let mut remote = remote.ok_or(Error::NoRemote)?;
        if let Some(token) = &self.0.options.token {
            remote.token.clone_from(token);
        }
        Ok((keys, remote))
    }

    /// Saves a remote once its log is seen to take our key, and syncs with it from the start.
    fn adopt(
        &self,
        remote: Remote,
        progress: &dyn Progress,
        choose_keys: impl FnOnce(Option<Keyring>) -> Keyring,
    ) -> Result<SyncReport> {
        let _turn = FileLock::acquire(&self.turn_lock())?;
        let settings = (choose_keys(self.credentials()?.map(|saved| saved.keys)), remote);
        let connection = Connection::open(&settings)?;
        self.engine(&connection, progress).check_key()?;
        Credentials::new(settings.0, Some(settings.1)).save(&self.credentials_file())?;
        self.noted(self.engine(&connection, progress).round(), false)
    }

    fn full_round(&self, progress: &dyn Progress) -> Result<SyncReport> {
        let connection = Connection::open(&self.sync_settings()?)?;
        let engine = self.engine(&connection, progress);
        self.noted(engine.retry_set_aside().and_then(|()| engine.round()), false)
    }

    fn noted(&self, outcome: Result<SyncReport>, is_unasked: bool) -> Result<SyncReport> {
        let is_quiet = outcome.as_ref().is_ok_and(|report| report.pulled + report.pushed == 0);
        let noted =
            sync::note_outcome(self.storage(), outcome.as_ref().err(), is_unasked && is_quiet);
        outcome.and_then(|report| noted.map(|()| report))
    }

    fn engine<'a>(&'a self, connection: &'a Connection, progress: &'a dyn Progress) -> Engine<'a> {
        Engine { store: self.storage(), log: &*connection.log, keys: &connection.keys, progress }
    }

    fn new_key(&self) -> SealingKey {
        SealingKey::generate(self.storage().ambient())
    }

    pub(super) fn credentials(&self) -> Result<Option<Credentials>> {
        Credentials::load(&self.credentials_file())
    }

    pub(super) fn credentials_file(&self) -> PathBuf {
        self.folder().join("sync.json")
    }

    /// Held for a round, and while the credentials change.
    pub(super) fn turn_lock(&self) -> PathBuf {
        self.folder().join("sync-turn.lock")
    }
}
