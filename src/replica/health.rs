//! What a replica holds, how it is doing, and its repair.

use schemars::JsonSchema;
use serde::Serialize;

use super::Replica;
use crate::lease::Lease;
use crate::model::is_foreign;
use crate::store::{Counts, Integrity, Texts};
use crate::sync::SyncStatus;
use crate::{Error, Progress, Result};

/// The language is judged by so many memories, and so much of each.
const LANGUAGE_SAMPLE: usize = 200;
const LANGUAGE_SAMPLE_BYTES: usize = 2000;

/// The state of a replica, its model and its sync.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// How much it holds.
    pub counts: Counts,
    /// The size of its file.
    pub size_bytes: u64,
    /// The embedding model's name or folder.
    pub model: Option<String>,
    /// Why search goes by keywords alone, if it does.
    pub keywords_only: Option<String>,
    /// Memories that have no vectors of this model yet.
    pub unembedded: usize,
    /// What waits to be synced, and why.
    pub sync: SyncStatus,
    /// The work that another process holds up.
    pub waits: Vec<Wait>,
}

/// Work that cannot go on until another process does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Wait {
    /// `writing`, `sync`, `consolidation` or `an erasure`.
    pub what: &'static str,
    /// The id of that process, if it is known.
    pub process: Option<u32>,
}

/// This process's caches, since it started.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Queries whose vector was remembered.
    pub query_hits: u64,
    /// Queries for which the model ran.
    pub query_misses: u64,
    /// Times that the search index was up to date.
    pub index_hits: u64,
    /// Times that it had to read changes from the replica.
    pub index_misses: u64,
    /// The vectors in it.
    pub index_vectors: usize,
    /// Their size.
    pub index_bytes: usize,
}

impl Replica {
    /// Reports on the replica. It waits for a model that is on disk to load, but for no network.
    pub fn health(&self) -> Result<Health> {
        let encoder = self.0.embedder.encoder();
        let sync = self.sync_status()?;
        let waits = self.waits(&sync);
        self.storage().read(|db| {
            let counts = db.counts()?;
            let unembedded = match self.0.embedder.known_id() {
                Some(model) => db.unembedded(Texts::Memories, model, 0)?.len(),
                None => counts.memories,
            };
            let model = self.0.embedder.options.as_ref().map(|model| model.name.clone());
            let keywords_only = encoder.err().map(|error| error.to_string());
            let size_bytes = db.size_in_bytes()?;
            Ok(Health { counts, size_bytes, model, keywords_only, unembedded, sync, waits })
        })
    }

    fn waits(&self, sync: &SyncStatus) -> Vec<Wait> {
        let writer = match self.storage().write_in_passing(|_| Ok(())) {
            Err(Error::Busy { process, .. }) => Some(process),
            _ => None,
        };
        let run = Lease::holder(&self.run_lock()).filter(|it| it.is_stopped);
        let awaits_reader = writer.is_none() && matches!(self.storage().flush(), Ok(false));
        let reader = || Lease::holder(&self.reader_lock()).and_then(|it| it.process);
        let waits = [
            ("writing", writer),
            ("sync", sync.is_process_stopped.then_some(sync.process)),
            ("consolidation", run.map(|it| it.process)),
            ("an erasure", awaits_reader.then(reader)),
        ];
        waits
            .into_iter()
            .filter_map(|(what, process)| Some(Wait { what, process: process? }))
            .collect()
    }

    /// Reads every record, and compares all that is derived from them. It changes nothing.
    pub fn check_integrity(&self, progress: &dyn Progress) -> Result<Integrity> {
        self.storage().read(|db| db.integrity(progress))
    }

    /// Derives every index anew from the records. Vectors are kept where they can be read. If a
    /// record is damaged, it fails and changes nothing.
    pub fn rebuild_indexes(&self, progress: &dyn Progress) -> Result<()> {
        let _damage_may_prevent_it = self.0.save_uses();
        self.storage().rebuild(progress)
    }

    /// From 0 to 1: about how much of it is plainly in another language than English.
    pub fn share_not_in_english(&self) -> Result<f64> {
        let sample = self.storage().read(|db| db.sample(LANGUAGE_SAMPLE))?;
        let foreign = sample
            .iter()
            .map(|it| &it.content)
            .filter(|text| is_foreign(&text[..text.floor_char_boundary(LANGUAGE_SAMPLE_BYTES)]));
        Ok(foreign.count() as f64 / sample.len().max(1) as f64)
    }

    /// Reports on this process's caches.
    pub fn statistics(&self) -> Statistics {
        let (queries, index) = self.0.searcher.cache_counts();
        let (index_vectors, index_bytes) = self.0.searcher.index_size();
        Statistics {
            query_hits: queries.hits,
            query_misses: queries.misses,
            index_hits: index.hits,
            index_misses: index.misses,
            index_vectors,
            index_bytes,
        }
    }
}
