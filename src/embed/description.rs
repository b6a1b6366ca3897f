//! All that Waybook needs to know of a model, as data. `models.json` has those that it knows.

use std::sync::LazyLock;

use serde::Deserialize;

use super::usage::Usage;
use crate::model::{ModelId, Scale};

const NETWORK_PATHS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    serde_json::from_str(include_str!("models.json")).expect("every test with a model reads it")
});

#[derive(Deserialize)]
struct Known {
    /// The first is the default.
    embedders: Vec<Description>,
    reranker: Source,
}

/// A known model that turns text into vectors.
#[derive(Deserialize)]
pub(super) struct Description {
    pub(super) short_name: String,
    pub(super) about: String,
    #[serde(flatten)]
    pub(super) source: Source,
    pub(super) usage: Usage,
    pub(super) scale: Scale,
}

/// A network and its tokenizer.
#[derive(Clone, Deserialize)]
pub(super) struct Source {
    pub(super) name: String,
    /// Without one, the first download settles it.
    pub(super) commit: Option<String>,
    pub(super) tokenizer: Part,
    pub(super) quantized: Part,
    /// The SHA-256 that names it, where an equal network was once written in another way.
    named_by: Option<String>,
    /// The same network unquantized, which the first release fetched for its built-in engine.
    pub(super) full: Option<Part>,
    /// Set where the files above are not downloaded, but made from the publisher's.
    pub(super) conversion: Option<Conversion>,
    /// Input past this is cut off.
    pub(super) max_tokens: usize,
}

/// The files of a ModernBERT as it is published, and one that is made besides.
#[derive(Clone, Deserialize)]
pub(super) struct Conversion {
    pub(super) config: Part,
    pub(super) tokenizer: Part,
    pub(super) weights: Part,
    /// Each token's vector. The network refers to it.
    pub(super) table: Part,
}

/// A file of a model: where it may be, best first, and its SHA-256 if that is known.
#[derive(Clone, Deserialize)]
pub(super) struct Part {
    pub(super) paths: Vec<String>,
    pub(super) sha256: Option<String>,
}

impl Part {
    pub(super) fn unpinned(paths: &[&str]) -> Self {
        Self { paths: paths.iter().map(|&path| path.into()).collect(), sha256: None }
    }
}

impl Description {
    pub(super) fn all() -> &'static [Self] {
        &KNOWN.embedders
    }

    pub(super) fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|it| it.source.name == name || it.short_name == name)
    }

    pub(super) fn with_id(id: ModelId) -> Option<&'static Self> {
        Self::all().iter().find(|it| it.source.pinned_id() == Some(id))
    }
}

impl Source {
    pub(super) fn named(name: &str) -> Self {
        let other = || Self {
            name: name.into(),
            commit: None,
            tokenizer: Part::unpinned(&["tokenizer.json"]),
            quantized: Part::unpinned(&NETWORK_PATHS),
            named_by: None,
            full: None,
            conversion: None,
            ..KNOWN.embedders[0].source
        };
        Description::named(name).map_or_else(other, |known| known.source.clone())
    }

    pub(super) fn reranker() -> Self {
        KNOWN.reranker.clone()
    }

    /// Both of a known model's networks have this id: their vectors agree, and may be mixed.
    pub(super) fn pinned_id(&self) -> Option<ModelId> {
        ModelId::from_sha256(self.named_by.as_ref().or(self.quantized.sha256.as_ref())?)
    }
}
