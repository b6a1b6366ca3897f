//! Turns text into vectors with a real model. Without one there are no vectors, never made-up ones.

mod conversion;
mod description;
mod download;
mod embedder;
mod encoder;
mod engine;
mod library;
mod models;
mod network;
mod passages;
mod reranker;
mod runtime;
mod tokenizer;
mod usage;

use std::path::PathBuf;
use std::sync::Arc;

use derive_setters::Setters;
use description::{Description, Source};
pub(crate) use embedder::Embedder;
pub(crate) use encoder::Encoder;
use models::ModelFiles;
pub(crate) use passages::sentences;
pub(crate) use reranker::Reranker;
use runtime::Runtime;
use serde::Serialize;

use crate::{Error, Progress, Result};

/// Which model to use, and where to find or put it.
#[derive(Clone, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct ModelOptions {
    /// A known model's short name, a model's name on Hugging Face, or a folder with an ONNX model
    /// and its `tokenizer.json`.
    pub name: String,
    /// Where downloads are kept. Several processes may fill it at once.
    pub cache: PathBuf,
    /// The address of Hugging Face, or of a mirror.
    pub hub: String,
    /// Sent to the hub, and nowhere else.
    pub hub_token: Option<String>,
    /// The ONNX Runtime library to use, instead of looking for one.
    pub runtime: Option<PathBuf>,
}

impl std::fmt::Debug for ModelOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut options = formatter.debug_struct("ModelOptions");
        options.field("name", &self.name).field("cache", &self.cache).field("hub", &self.hub);
        options.field("runtime", &self.runtime).finish_non_exhaustive()
    }
}

/// A model that Waybook has pinned and measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KnownModel {
    /// Such as `multilingual`.
    pub name: &'static str,
    /// Its name on Hugging Face.
    pub repository: &'static str,
    /// What it is for, and its size.
    pub about: &'static str,
    /// Whether it is in the cache.
    pub is_downloaded: bool,
    /// Whether it is the one that the options name.
    pub is_chosen: bool,
}

impl ModelOptions {
    /// The model that is used unless another is named.
    pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

    /// The default model, kept in `cache`.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        let (name, hub) = (Self::DEFAULT_MODEL.into(), "https://huggingface.co".into());
        Self { name, cache: cache.into(), hub, hub_token: None, runtime: None }
    }

    /// The models that can be named by a short name, with the default first.
    pub fn known(&self) -> Vec<KnownModel> {
        let chosen = Source::named(&self.name).name;
        let list =
            |Description { short_name, about, source, .. }: &'static Description| KnownModel {
                name: short_name,
                repository: &source.name,
                about,
                is_downloaded: ModelFiles::new(source.clone(), self)
                    .is_ok_and(|it| it.has_network()),
                is_chosen: source.name == chosen,
            };
        Description::all().iter().map(list).collect()
    }

    /// Fetches the model and its runtime where they are missing. Needs no replica.
    pub fn pull(&self, progress: &dyn Progress) -> Result<()> {
        self.files()?.fetch(self, progress)
    }

    /// Like [`Self::pull`], but it also replaces damaged files, and tries for ONNX Runtime again
    /// where the built-in engine has taken its place.
    pub fn repair(&self, progress: &dyn Progress) -> Result<()> {
        let files = self.files()?;
        files.discard_damaged();
        if files.has_network() {
            // The first release fetched a model without these. Offline, it is used as it was.
            let fetched = files
                .fetch_usage(self, progress)
                .and_then(|()| files.fetch_quantized(self, progress));
            fetched.or_else(tolerate_model_error)?;
        } else {
            files.discard_unfinished();
        }
        if let Ok(Runtime::Builtin(_)) = Runtime::find(self) {
            library::fetch(self, progress).map(drop).or_else(tolerate_model_error)?;
        }
        self.pull(progress)
    }

    /// Loads the model and has it tell related sentences from unrelated ones. It fetches nothing.
    pub fn try_out(&self) -> Result<ModelTrial> {
        let encoder = Encoder::load(self)?;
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
        ModelFiles::new(Source::named(&self.name), self)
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

fn tolerate_model_error(error: Error) -> Result<()> {
    if matches!(error, Error::Model(_)) { Ok(()) } else { Err(error) }
}

fn model_error(what: &str, reason: impl std::fmt::Display) -> Error {
    Error::Model(format!("{what}: {reason}"))
}
