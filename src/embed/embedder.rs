//! Loads the models when they are needed, and knows why if it cannot.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use super::description::{Description, Source};
use super::models::ModelFiles;
use super::runtime::Runtime;
use super::{Encoder, ModelOptions, Reranker};
use crate::idle::LastUse;
use crate::model::{ModelId, Scale, Space};
use crate::{Error, Progress, Result};

const UNDER_WAY: &str = "the model is still being downloaded";

#[derive(Default)]
pub(crate) struct Embedder {
    pub(crate) options: Option<ModelOptions>,
    encoder: Mutex<Option<Arc<Encoder>>>,
    reranker: Mutex<Option<Arc<Reranker>>>,
    last_use: LastUse,
    /// It stays known when the model is released.
    space: Mutex<Option<Space>>,
    is_downloading: AtomicBool,
    download_failure: Mutex<Option<String>>,
    /// Then its files may be damaged, and a fetch is due.
    has_failed_to_load: AtomicBool,
    /// Whether calls are those of a server, which never wait for the network.
    is_serving: AtomicBool,
    reranker_download: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl Embedder {
    pub(crate) fn new(options: Option<ModelOptions>) -> Self {
        let known = options.as_ref().and_then(|it| Description::named(&it.name));
        let pinned =
            known.and_then(|it| Some(Space { model: it.source.pinned_id()?, scale: it.scale }));
        Self { options, space: pinned.into(), ..Self::default() }
    }

    fn options(&self) -> Result<&ModelOptions> {
        self.options.as_ref().ok_or_else(|| Error::Model("no model is set".into()))
    }

    pub(crate) fn if_loaded(&self) -> Option<Arc<Encoder>> {
        self.last_use.note();
        self.encoder.try_lock()?.clone()
    }

    /// Whether the model and a runtime seem to be here. It loads neither.
    pub(crate) fn is_fetched(&self) -> bool {
        let is_whole = |options: &ModelOptions| options.files().is_ok_and(|it| it.is_whole());
        !self.has_failed_to_load.load(Ordering::Relaxed)
            && self.options.as_ref().is_some_and(|it| is_whole(it) && Runtime::is_fetched(it))
    }

    pub(crate) fn never_wait_for_downloads(&self) {
        self.is_serving.store(true, Ordering::Relaxed);
    }

    /// Lets go of the models if nothing has used them for a while.
    pub(crate) fn rest(&self) {
        if self.last_use.is_long_ago() {
            self.encoder.try_lock().map(|mut it| it.take_if(|it| Arc::strong_count(it) == 1));
            self.reranker.try_lock().map(|mut it| it.take_if(|it| Arc::strong_count(it) == 1));
        }
    }

    /// The model's id and scale, if they are known without waiting for the model to load.
    pub(crate) fn known_space(&self) -> Option<Space> {
        *self.space.lock()
    }

    /// Loads the model only if nothing else tells its id.
    pub(crate) fn id(&self) -> Result<ModelId> {
        self.known_id().map_or_else(|| self.encoder().map(|it| it.id()), Ok)
    }

    pub(crate) fn known_id(&self) -> Option<ModelId> {
        self.known_space().map(|space| space.model)
    }

    pub(crate) fn knows_only_english(&self) -> bool {
        self.known_id() == Description::all()[0].source.pinned_id()
    }

    /// Where the model is not known, there are no vectors to judge by it either.
    pub(crate) fn scale(&self) -> Scale {
        self.known_space().map_or(Description::all()[0].scale, |space| space.scale)
    }

    /// Waits for a model that is on disk to load. Never waits for a download.
    pub(crate) fn encoder(&self) -> Result<Arc<Encoder>> {
        self.last_use.note();
        let mut loaded = self.encoder.lock();
        if let Some(encoder) = &*loaded {
            return Ok(Arc::clone(encoder));
        }
        let encoder = Encoder::load(self.options()?);
        self.has_failed_to_load.store(encoder.is_err(), Ordering::Relaxed);
        let encoder = encoder.map_err(|error| self.explain(error))?;
        *self.space.lock() = Some(encoder.space());
        Ok(Arc::clone(loaded.insert(Arc::new(encoder))))
    }

    /// Fetches the cross-encoder at its first use.
    pub(crate) fn reranker(&self) -> Result<Arc<Reranker>> {
        self.last_use.note();
        let mut loaded = self.reranker.lock();
        if let Some(reranker) = &*loaded {
            return Ok(Arc::clone(reranker));
        }
        let options = self.options()?;
        let files = ModelFiles::new(Source::reranker(), options)?;
        if !self.is_serving.load(Ordering::Relaxed) {
            files.fetch(options, &())?;
        } else if !files.is_whole() {
            return Err(self.download_reranker(files, options.clone()));
        }
        Ok(Arc::clone(loaded.insert(Arc::new(Reranker::load(&files, options)?))))
    }

    /// Starts that unless it is under way, and says why the files are not here.
    fn download_reranker(&self, files: ModelFiles, options: ModelOptions) -> Error {
        let mut download = self.reranker_download.lock();
        let ended = download.take_if(|it| it.is_finished()).and_then(|it| it.join().ok());
        download.get_or_insert_with(|| std::thread::spawn(move || files.fetch(&options, &())));
        ended.and_then(Result::err).unwrap_or(Error::Model(UNDER_WAY.into()))
    }

    pub(crate) fn pull(&self, progress: &dyn Progress) -> Result<()> {
        let options = self.options()?;
        self.is_downloading.store(true, Ordering::Relaxed);
        let outcome = options.pull(progress);
        *self.download_failure.lock() = outcome.as_ref().err().map(Error::to_string);
        self.has_failed_to_load.store(outcome.is_err(), Ordering::Relaxed);
        self.is_downloading.store(false, Ordering::Relaxed);
        outcome
    }

    fn explain(&self, error: Error) -> Error {
        if self.is_downloading.load(Ordering::Relaxed) {
            return Error::Model(UNDER_WAY.into());
        }
        Error::Model(self.download_failure.lock().clone().unwrap_or_else(|| error.to_string()))
    }
}
