//! Runs a transformer on one sequence of tokens, with whichever runtime there is.

use std::panic::catch_unwind;

use super::models::ModelFiles;
use super::network::{Network, Output, Tokens};
use super::runtime::Runtime;
use super::tokenizer::Tokenizer;
use super::{ModelOptions, model_error};
use crate::Result;
use crate::heap::trimming;

pub(super) struct Engine {
    tokenizer: Tokenizer,
    network: Box<dyn Network>,
}

impl Engine {
    pub(super) fn load(files: &ModelFiles, options: &ModelOptions) -> Result<Self> {
        let (tokenizer, max_tokens) = (files.tokenizer()?, files.source.max_tokens);
        let cannot_load = |reason| {
            files.discard_damaged();
            model_error("cannot load the model", reason)
        };
        let runtime = Runtime::find(options)?;
        let network = files.network(&runtime)?;
        // In turn: side by side they save 20 ms, but set the process's peak of memory.
        let network = trimming(|| runtime.load(&network)).map_err(cannot_load)?;
        // The tokenizer's parser panics on some damaged files.
        let tokenizer = trimming(|| catch_unwind(|| Tokenizer::load(&tokenizer, max_tokens)));
        let tokenizer = tokenizer.unwrap_or(Err("its tokenizer is invalid".into()));
        Ok(Self { network, tokenizer: tokenizer.map_err(cannot_load)? })
    }

    pub(super) fn tokenize(&self, text: &str, second: Option<&str>) -> Result<Tokens> {
        self.tokenizer.encode(text, second).map_err(|error| model_error("cannot tokenize", error))
    }

    /// One sequence a run: a quantized model's output varies with the rest of its batch.
    pub(super) fn run(&self, tokens: &Tokens) -> Result<Output> {
        self.network.run(tokens).map_err(|error| model_error("the model failed", error))
    }
}
