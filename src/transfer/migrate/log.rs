//! A sync log as one end of a migration. A draft syncs with it as any device would, so the devices
//! that use the log can go on doing so.

use waybook_protocol::Log;

use super::{Home, Place};
use crate::store::{Obstacle, Store};
use crate::sync::{Engine, Keyring, Remote, SealingKey};
use crate::transfer::Job;
use crate::transfer::scratch::Draft;
use crate::{Error, Result};

pub(super) struct SealedLog<'a> {
    job: Job<'a>,
    home: &'a dyn Home,
    url: String,
    log: Box<dyn Log>,
    keys: Keyring,
    /// Whether the keys were made just now. They are kept only once something is sealed.
    are_keys_new: bool,
}

impl<'a> SealedLog<'a> {
    pub(super) fn new(
        job: Job<'a>,
        home: &'a dyn Home,
        remote: &Remote,
        key: Option<SealingKey>,
    ) -> Result<Self> {
        let keys = key.map_or_else(|| home.keys(), |key| Ok(Some(Keyring::new(key))))?;
        let are_keys_new = keys.is_none();
        let keys = keys.unwrap_or_else(|| Keyring::new(SealingKey::generate(job.store.ambient())));
        let log = remote.connect()?;
        let sealed = Self { job, home, url: remote.url.clone(), log, keys, are_keys_new };
        sealed.run(job.store, |engine| engine.check_key())?;
        Ok(sealed)
    }

    /// Errors name the log, and do not advise on this replica's own sync.
    fn run<T>(&self, store: &Store, work: impl FnOnce(Engine<'_>) -> Result<T>) -> Result<T> {
        let engine =
            Engine { store, log: &*self.log, keys: &self.keys, progress: self.job.progress };
        work(engine).map_err(|error| match error {
            Error::WrongKey => Error::backend(
                &self.url,
                "it is sealed with another key; give the invite of a device that syncs with it",
            ),
            Error::Remote(_) | Error::Unfinished(_) => Error::backend(&self.url, error),
            other => other,
        })
    }
}

impl Place for SealedLog<'_> {
    fn fetch(&mut self) -> Result<Draft> {
        let mut draft = Draft::empty(self.job)?;
        draft.store.write(|tx| tx.set_uploads_chats(true))?;
        self.run(&draft.store, |engine| engine.pull_only())?;
        for entry in draft.store.read(|db| db.entries_set_aside())? {
            let reason = match entry.obstacle {
                Obstacle::Damaged => "it is damaged",
                Obstacle::OtherKey => "it is sealed with another key",
                Obstacle::NewerFormat => "a newer release wrote it",
            };
            draft.reading.reject(format!("entry {}", entry.position), reason.into());
        }
        Ok(draft)
    }

    fn publish(&mut self, store: &Store) -> Result<Vec<String>> {
        if std::mem::take(&mut self.are_keys_new) {
            self.home.keep_keys(&self.keys)?;
        }
        self.run(store, |engine| match engine.round()?.held_back {
            0 => Ok(Vec::new()),
            held => Err(Error::Unfinished(format!("{held} records are held back"))),
        })
    }
}
