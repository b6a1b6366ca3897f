//! All that Waybook needs to know of a model, as data. `models.json` has those that it knows.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Scale;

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

/// A model that turns text into vectors.
#[derive(Clone, Deserialize)]
pub(super) struct Description {
    #[serde(flatten)]
    pub(super) source: Source,
    pub(super) pooling: Pooling,
    pub(super) query_prefix: String,
    pub(super) passage_prefix: String,
    pub(super) scale: Scale,
}

/// A network and its tokenizer.
#[derive(Clone, Deserialize)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) revision: String,
    pub(super) tokenizer: Part,
    pub(super) quantized: Part,
    /// The same network unquantized, which is the quicker one for the built-in engine.
    pub(super) full: Part,
    /// Input past this is cut off.
    pub(super) max_tokens: usize,
}

/// A file of a model: where it may be, best first, and its SHA-256 if that is known.
#[derive(Clone, Deserialize)]
pub(super) struct Part {
    pub(super) paths: Vec<String>,
    pub(super) sha256: Option<String>,
}

/// Which tokens make up a text's vector.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pooling {
    Mean,
    First,
}

impl Description {
    /// A model that is not known is taken to work like the default one.
    pub(super) fn of(name: &str) -> Self {
        if let Some(known) = KNOWN.embedders.iter().find(|it| it.source.name == name) {
            return known.clone();
        }
        let mut guess = KNOWN.embedders[0].clone();
        let Source { name: own_name, revision, tokenizer, quantized, full, .. } = &mut guess.source;
        (*own_name, *revision, tokenizer.sha256) = (name.into(), "main".into(), None);
        *full = Part { paths: NETWORK_PATHS.map(Into::into).into(), sha256: None };
        *quantized = full.clone();
        guess
    }
}

impl Source {
    pub(super) fn reranker() -> Self {
        KNOWN.reranker.clone()
    }
}
