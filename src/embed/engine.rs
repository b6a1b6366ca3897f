//! Runs a transformer on one sequence of tokens, with whichever runtime there is.

use std::panic::catch_unwind;

use super::models::ModelFiles;
use super::network::{Network, Output, Tokens};
use super::runtime::Runtime;
use super::tokenizer::Tokenizer;
use super::{ModelOptions, model_error};
use crate::heap::trimming;
use crate::threads::beside;
use crate::{Error, Result};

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
        let network = files.network()?;
        let (network, tokenizer) = trimming(|| {
            beside(
                || Ok::<_, Error>(Runtime::find(options)?.load(&network, files.cache())),
                // Its parser panics on some damaged files.
                || catch_unwind(|| Tokenizer::load(&tokenizer, max_tokens)),
            )
        });
        let network = network?.map_err(cannot_load)?;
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
