//! A model's network, loaded by ONNX Runtime or by the built-in engine.

#[cfg(feature = "builtin-engine")]
pub(super) mod builtin;
pub(super) mod onnx;
pub(super) mod prepared;

/// Whatever a runtime has to say.
pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) trait Network: Send + Sync {
    fn run(&self, tokens: &Tokens) -> Result<Output, Failure>;
}

/// One text, or a pair of them.
pub(super) struct Tokens {
    pub(super) ids: Vec<u32>,
    /// Which text of the pair each token is from.
    pub(super) types: Vec<u32>,
}

/// The first output of a run, and the length of its last axis.
pub(super) struct Output {
    pub(super) values: Vec<f32>,
    pub(super) width: usize,
}

impl Tokens {
    /// What a network's input of this name is given.
    fn input(&self, name: &str) -> Vec<i64> {
        let value = |at: usize| match name {
            "attention_mask" => 1,
            "position_ids" => at as i64,
            "token_type_ids" => self.types[at].into(),
            _ => self.ids[at].into(),
        };
        (0..self.ids.len()).map(value).collect()
    }
}
