//! What a long-running process does between calls.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Replica;
use super::embedding::Job;
use crate::model::ModelId;
use crate::store::{Revision, Texts};
use crate::{Error, Progress, Result};

/// How often to look for memories that another process or device left without vectors.
const EMBED_EVERY: Duration = Duration::from_millis(500);
const KEEP_HOUSE_EVERY: Duration = Duration::from_secs(10);
const REST_EVERY: Duration = Duration::from_secs(2);
const RETRY_MODEL_AFTER: Duration = Duration::from_secs(60);
const EXCHANGES_AT_ONCE: usize = 100;

/// A thread that waits for the network is not worth holding up an exit for.
const STOP_PATIENCE: Duration = Duration::from_secs(1);

/// Keeps a replica embedded and in sync until it is dropped.
pub struct Background {
    replica: Replica,
    stop: Arc<Stop>,
    threads: Vec<JoinHandle<()>>,
}

/// Tells background threads to end, and lets them sleep until then.
#[derive(Default)]
pub(super) struct Stop {
    is_set: Mutex<bool>,
    changed: Condvar,
}

impl Stop {
    /// Sleeps, and returns whether to go on.
    pub(super) fn sleep(&self, duration: Duration) -> bool {
        let mut is_set = self.is_set.lock();
        self.changed.wait_while_for(&mut is_set, |is_set| !*is_set, duration);
        !*is_set
    }
}

impl Progress for Stop {
    fn is_cancelled(&self) -> bool {
        *self.is_set.lock()
    }
}

impl Replica {
    /// Starts to fetch the model, fill in missing vectors, sync, follow chats, and consolidate on
    /// schedule. While nothing needs the model and the search index, it frees them. It returns at once.
    pub fn run_in_background(&self) -> Background {
        self.0.embedder.never_wait_for_downloads();
        let stop = Arc::<Stop>::default();
        let duties: &[fn(&Self, &Stop)] =
            &[Self::keep_embedded, Self::keep_synced, Self::keep_house, Self::keep_small];
        let spawn = |&duty: &fn(&Self, &Stop)| {
            let (replica, stop) = (self.clone(), Arc::clone(&stop));
            std::thread::spawn(move || duty(&replica, &stop))
        };
        Background { replica: self.clone(), threads: duties.iter().map(spawn).collect(), stop }
    }

    fn keep_embedded(&self, stop: &Stop) {
        let mut embedded_up_to = HashMap::new();
        while self.0.embedder.options.is_some() && !stop.is_cancelled() {
            // The pause keeps the first look through all memories from delaying the first call.
            let outcome =
                self.fetch_model_if_missing(stop).and_then(|()| match stop.sleep(EMBED_EVERY) {
                    true => self.embed_news(&mut embedded_up_to, stop),
                    false => Ok(()),
                });
            match outcome {
                Ok(()) | Err(Error::Cancelled | Error::Busy { .. }) => {}
                Err(error) => {
                    tracing::warn!("searching by keywords only: {error}");
                    stop.sleep(RETRY_MODEL_AFTER);
                }
            }
        }
    }

    fn fetch_model_if_missing(&self, stop: &Stop) -> Result<()> {
        if self.0.embedder.is_fetched() {
            return Ok(());
        }
        tracing::info!("fetching the model; searching by keywords until it is here");
        self.pull_model(stop)
    }

    /// A model in the user's own folder may be another each time that it is loaded.
    fn embed_news(
        &self,
        embedded_up_to: &mut HashMap<ModelId, [Revision; 2]>,
        stop: &Stop,
    ) -> Result<()> {
        let (embedder, model) = (&self.0.embedder, self.0.embedder.id()?);
        let embedded_up_to = embedded_up_to.entry(model).or_default();
        for (texts, embedded_up_to) in Texts::ALL.into_iter().zip(embedded_up_to) {
            let since = *embedded_up_to;
            let (mut ids, revision) = self
                .storage()
                .read(|db| Ok((db.unembedded(texts, model, since)?, db.revision_of(texts)?)))?;
            // A backlog of chats must not keep a new memory waiting.
            let is_all = texts == Texts::Memories || ids.len() <= EXCHANGES_AT_ONCE;
            ids.truncate(if is_all { usize::MAX } else { EXCHANGES_AT_ONCE });
            if !ids.is_empty() {
                let Some(_lock) = self.try_embedding_lock(model)? else { return Ok(()) };
                // A load that fails removes what is damaged.
                let encoder = embedder
                    .encoder()
                    .or_else(|_| self.pull_model(stop).and_then(|()| embedder.encoder()))?;
                self.embed(&encoder, &Job::new(texts, &ids, stop))?;
            }
            *embedded_up_to = if is_all { revision } else { since };
        }
        Ok(())
    }

    fn keep_small(&self, stop: &Stop) {
        let mut last_stamp = None;
        while stop.sleep(REST_EVERY) {
            self.0.embedder.rest();
            // An import or a sync needs its caches.
            let stamp = self.storage().stamp().ok();
            let is_quiet = std::mem::replace(&mut last_stamp, stamp) == stamp;
            if self.0.searcher.rest() && is_quiet {
                self.storage().rest();
                crate::heap::trim();
            }
        }
    }

    fn keep_house(&self, stop: &Stop) {
        // Scrubbing finishes an erasure that a crash interrupted.
        let mut outcome = self.storage().scrub();
        loop {
            if let Err(error) = outcome
                && !stop.is_cancelled()
            {
                tracing::warn!("housekeeping failed: {error}");
            }
            if !stop.sleep(KEEP_HOUSE_EVERY) {
                return;
            }
            outcome = (self.storage().flush())
                .and_then(|_| self.0.save_uses())
                .and_then(|()| self.update_derived(stop))
                .and_then(|()| self.import_followed_chats(stop))
                .and_then(|()| self.consolidate_if_due(stop));
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        *self.stop.is_set.lock() = true;
        self.stop.changed.notify_all();
        let deadline = Instant::now() + STOP_PATIENCE;
        while !self.threads.iter().all(JoinHandle::is_finished) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        if let Err(error) = self.replica.0.save_uses() {
            tracing::warn!("use counts were not saved: {error}");
        }
    }
}
