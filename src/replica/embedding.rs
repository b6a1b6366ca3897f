//! Gives memories and chats their vectors: at once where that is quick, and otherwise later.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Replica;
use crate::embed::Encoder;
use crate::lease::Lease;
use crate::model::{Embedding, Key, ModelId, Wording};
use crate::store::Texts;
use crate::{Error, Progress, Result};

/// A longer text would keep its caller waiting for seconds.
const AT_ONCE_BYTES: usize = 64 << 10;

const PLAIN_TEXT: &str = "a note";

/// Memories embedded between two commits.
const BATCH: usize = 32;

/// Each further thread opens a session of the model, which only pays for a large job.
const MEMORIES_PER_THREAD: usize = 100;
const MAX_THREADS: usize = 4;

impl Replica {
    /// Fetches the model and its runtime where they are missing.
    pub fn pull_model(&self, progress: &dyn Progress) -> Result<()> {
        self.0.embedder.pull(progress)
    }

    /// Makes every memory searchable by meaning, on several threads. Returns how many it added.
    /// A text that the model cannot take is skipped with a warning, and health goes on counting it.
    pub fn embed_missing(&self, progress: &dyn Progress) -> Result<usize> {
        self.update_derived(progress)?;
        self.embed_all(Texts::Memories, progress)
    }

    pub(super) fn embed_all(&self, texts: Texts, progress: &dyn Progress) -> Result<usize> {
        let embedder = &self.0.embedder;
        let model = embedder.id()?;
        let mut ids = self.storage().read(|db| db.unembedded(texts, model, 0))?;
        if ids.is_empty() {
            return Ok(0);
        }
        // A search should not wait for a writer that has been stopped.
        self.storage().write_in_passing(|_| Ok(()))?;
        // A process that is at it already goes newest first, and this one meets it halfway.
        let _others_stay_out = self.try_embedding_lock(model)?;
        ids.reverse();
        let encoder = embedder.encoder()?;
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let helpers = (ids.len() / MEMORIES_PER_THREAD).min(cores.min(MAX_THREADS) - 1);
        let job = Job::new(texts, &ids, progress);
        std::thread::scope(|scope| {
            let help = || self.embed(&encoder, &job);
            let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(help)).collect();
            let outcome = self.embed(&encoder, &job);
            let join = |helper: std::thread::ScopedJoinHandle<'_, _>| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            helpers.into_iter().try_for_each(join).and(outcome)
        })?;
        Ok(ids.len() - job.skipped.into_inner())
    }

    pub(super) fn embed_at_once(&self, title: Option<&str>, content: &str) -> Result<Embedding> {
        if content.len() > AT_ONCE_BYTES {
            return Err(Error::Model("the text is long, so it is embedded afterwards".into()));
        }
        self.warm_encoder()?.embed(&Wording::new(title, content), &())
    }

    /// The model, which loads while the search index does, since a caller needs both.
    pub(super) fn warm_encoder(&self) -> Result<std::sync::Arc<Encoder>> {
        self.0.searcher.warm_encoder(self.storage(), &self.0.embedder)
    }

    /// Without it, every running process would embed the same memories.
    pub(super) fn try_embedding_lock(&self, model: ModelId) -> Result<Option<Lease>> {
        Lease::try_take(&self.folder().join(format!("embed-{}.lock", hex::encode(model.0))))
    }

    /// Takes batches from `job` until it is done.
    pub(super) fn embed(&self, encoder: &Encoder, job: &Job<'_>) -> Result<()> {
        while let Some(ids) = job.ids.chunks(BATCH).nth(job.next.fetch_add(1, Ordering::Relaxed)) {
            let mut embedded = Vec::new();
            for &id in ids {
                let Some((key, outcome)) = self.embed_one(encoder, job, id)? else { continue };
                match outcome {
                    Ok(embedding) => embedded.push((key, embedding)),
                    // If the model takes other texts, the fault is this one's.
                    Err(Error::Model(reason)) if encoder.passage_vector(PLAIN_TEXT).is_ok() => {
                        tracing::warn!("{key} is found by keywords only: {reason}");
                        job.skipped.fetch_add(1, Ordering::Relaxed);
                    }
                    Err(error) => return Err(error),
                }
            }
            self.storage().write(|tx| {
                embedded.iter().try_for_each(|(key, it)| tx.put_embedding(job.texts, key, it))
            })?;
            let done = job.done.fetch_add(ids.len(), Ordering::Relaxed) + ids.len();
            job.progress.step("Embedding", done, Some(job.ids.len()))?;
        }
        Ok(())
    }

    /// `None` if the text is gone, or another process was quicker.
    fn embed_one(
        &self,
        encoder: &Encoder,
        job: &Job<'_>,
        id: usize,
    ) -> Result<Option<(Key, Result<Embedding>)>> {
        let store = self.storage();
        Ok(match job.texts {
            texts if store.read(|db| db.embedding(texts, id, encoder.id()))?.is_some() => None,
            Texts::Memories => (store.read(|db| db.memory_by_id(id))?)
                .map(|it| (it.key.clone(), encoder.embed(&it.wording(), job.progress))),
            Texts::Exchanges => (store.read(|db| db.exchange_by_id(id))?)
                .map(|it| (it.key.clone(), encoder.embed_exchange(&it, job.progress))),
        })
    }
}

/// Texts to embed, shared among threads.
pub(super) struct Job<'a> {
    texts: Texts,
    ids: &'a [usize],
    progress: &'a dyn Progress,
    next: AtomicUsize,
    done: AtomicUsize,
    skipped: AtomicUsize,
}

impl<'a> Job<'a> {
    pub(super) fn new(texts: Texts, ids: &'a [usize], progress: &'a dyn Progress) -> Self {
        Self { texts, ids, progress, next: 0.into(), done: 0.into(), skipped: 0.into() }
    }
}
