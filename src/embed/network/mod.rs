//! A model's network, loaded by ONNX Runtime or by the built-in engine.

#[cfg(feature = "builtin-engine")]
pub(super) mod builtin;
pub(super) mod onnx;

use tokenizers::Encoding;

/// Whatever a runtime has to say.
pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) trait Network: Send + Sync {
    fn run(&self, tokens: &Encoding) -> Result<Output, Failure>;
}

/// The first output of a run, and the length of its last axis.
pub(super) struct Output {
    pub(super) values: Vec<f32>,
    pub(super) width: usize,
}

/// What a network's input of this name is given.
fn input(name: &str, tokens: &Encoding) -> Vec<i64> {
    let values = match name {
        "attention_mask" => tokens.get_attention_mask(),
        "token_type_ids" => tokens.get_type_ids(),
        _ => tokens.get_ids(),
    };
    values.iter().map(|&value| value.into()).collect()
}
