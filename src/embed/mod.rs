//! Turns text into vectors with a real model. Without one there are no vectors, never made-up ones.

mod description;
mod download;
mod encoder;
mod engine;
mod library;
mod models;
mod network;
mod passages;
mod reranker;
mod runtime;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use derive_setters::Setters;
use description::{Description, Source};
pub(crate) use encoder::Encoder;
use models::ModelFiles;
use parking_lot::Mutex;
pub(crate) use passages::sentences;
pub(crate) use reranker::Reranker;
use runtime::Runtime;

use crate::model::{ModelId, Scale};
use crate::{Error, Progress, Result};

/// Which model to use, and where to find or put it.
#[derive(Clone, Debug, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct ModelOptions {
    /// A model's name on Hugging Face, or a folder with an ONNX model and its `tokenizer.json`.
    pub name: String,
    /// Where downloads are kept. Several processes may fill it at once.
    pub cache: PathBuf,
    /// The address of Hugging Face, or of a mirror.
    pub hub: String,
    /// The ONNX Runtime library to use, instead of looking for one.
    pub runtime: Option<PathBuf>,
}

impl ModelOptions {
    /// The model that is used unless another is named.
    pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

    /// The default model, kept in `cache`.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        let (name, hub) = (Self::DEFAULT_MODEL.into(), "https://huggingface.co".into());
        Self { name, cache: cache.into(), hub, runtime: None }
    }

    /// Fetches the model and its runtime where they are missing. Needs no replica.
    pub fn pull(&self, progress: &dyn Progress) -> Result<()> {
        self.files()?.fetch(self, progress)
    }

    /// Like [`Self::pull`], but it also replaces damaged files, and tries for ONNX Runtime again
    /// where the built-in engine has taken its place.
    pub fn repair(&self, progress: &dyn Progress) -> Result<()> {
        self.files()?.discard_damaged();
        if let Ok(Runtime::Builtin(_)) = Runtime::find(self) {
            match library::fetch(self, progress) {
                Ok(_) | Err(Error::Model(_)) => {}
                Err(error) => return Err(error),
            }
        }
        self.pull(progress)
    }

    /// Loads the model and has it tell related sentences from unrelated ones. It fetches nothing.
    pub fn try_out(&self) -> Result<ModelTrial> {
        let encoder = Encoder::load(Description::of(&self.name), self)?;
        let probe = encoder.query_vector("The ferry leaves at six")?;
        let cosine = |text| Ok::<_, Error>(encoder.passage_vector(text)?.dot(&probe));
        if cosine("The boat departs at six")? <= cosine("Unused variables upset the compiler")? {
            return Err(model_error("the model failed", "it cannot tell sentences apart"));
        }
        let builtin_because = match Runtime::find(self)? {
            Runtime::Onnx(_) => None,
            Runtime::Builtin(reason) => Some(reason),
        };
        Ok(ModelTrial { dimensions: probe.len(), builtin_because })
    }

    fn files(&self) -> Result<ModelFiles> {
        ModelFiles::new(Description::of(&self.name).source, self)
    }
}

/// A model that several replicas share, so that it is loaded once. Clones are the same model.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Embedder>);

impl Model {
    /// Nothing is loaded or fetched until a replica needs it.
    pub fn new(options: ModelOptions) -> Self {
        Self(Arc::new(Embedder::new(Some(options))))
    }
}

/// What a working model showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelTrial {
    /// The length of its vectors.
    pub dimensions: usize,
    /// Why the slower built-in engine runs it rather than ONNX Runtime, if it does.
    pub builtin_because: Option<String>,
}

/// Loads the models when they are first needed, and knows why if it cannot.
pub(crate) struct Embedder {
    pub(crate) options: Option<ModelOptions>,
    description: Description,
    encoder: Mutex<Option<Arc<Encoder>>>,
    reranker: Mutex<Option<Arc<Reranker>>>,
    is_downloading: AtomicBool,
    download_failure: Mutex<Option<String>>,
}

impl Embedder {
    pub(crate) fn new(options: Option<ModelOptions>) -> Self {
        let (encoder, reranker, is_downloading, download_failure) = Default::default();
        let description = Description::of(options.as_ref().map_or("", |it| &it.name));
        Self { options, description, encoder, reranker, is_downloading, download_failure }
    }

    fn options(&self) -> Result<&ModelOptions> {
        self.options.as_ref().ok_or_else(|| Error::Model("no model is set".into()))
    }

    pub(crate) fn if_loaded(&self) -> Option<Arc<Encoder>> {
        self.encoder.try_lock()?.clone()
    }

    /// The model's id, if that is known without waiting for the model to load.
    pub(crate) fn known_id(&self) -> Option<ModelId> {
        let pinned = models::pinned_id(&self.description.source);
        pinned.or_else(|| self.if_loaded().map(|encoder| encoder.id()))
    }

    pub(crate) fn scale(&self) -> Scale {
        self.description.scale
    }

    /// Waits for a model that is on disk to load. Never waits for a download.
    pub(crate) fn encoder(&self) -> Result<Arc<Encoder>> {
        let mut loaded = self.encoder.lock();
        if let Some(encoder) = &*loaded {
            return Ok(Arc::clone(encoder));
        }
        let encoder = Encoder::load(self.description.clone(), self.options()?);
        let encoder = encoder.map_err(|error| self.explain(error))?;
        Ok(Arc::clone(loaded.insert(Arc::new(encoder))))
    }

    /// Fetches the cross-encoder at its first use.
    pub(crate) fn reranker(&self, progress: &dyn Progress) -> Result<Arc<Reranker>> {
        let mut loaded = self.reranker.lock();
        if let Some(reranker) = &*loaded {
            return Ok(Arc::clone(reranker));
        }
        let files = ModelFiles::new(Source::reranker(), self.options()?)?;
        files.fetch(self.options()?, progress)?;
        Ok(Arc::clone(loaded.insert(Arc::new(Reranker::load(&files, self.options()?)?))))
    }

    pub(crate) fn pull(&self, progress: &dyn Progress) -> Result<()> {
        let options = self.options()?;
        self.is_downloading.store(true, Ordering::Relaxed);
        let outcome = options.pull(progress);
        *self.download_failure.lock() = outcome.as_ref().err().map(Error::to_string);
        self.is_downloading.store(false, Ordering::Relaxed);
        outcome
    }

    fn explain(&self, error: Error) -> Error {
        if self.is_downloading.load(Ordering::Relaxed) {
            return Error::Model("the model is still being downloaded".into());
        }
        Error::Model(self.download_failure.lock().clone().unwrap_or_else(|| error.to_string()))
    }
}

fn model_error(what: &str, reason: impl std::fmt::Display) -> Error {
    Error::Model(format!("{what}: {reason}"))
}
