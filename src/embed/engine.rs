//! Runs a transformer on one sequence of tokens, with whichever runtime there is.

use std::panic::catch_unwind;
use std::path::Path;

use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use super::models::ModelFiles;
use super::network::{Network, Output};
use super::runtime::Runtime;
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
        let tokenizer = trimming(|| catch_unwind(|| load_tokenizer(&tokenizer, max_tokens)));
        let tokenizer = tokenizer.unwrap_or(Err("its tokenizer is invalid".into()));
        Ok(Self { network, tokenizer: tokenizer.map_err(cannot_load)? })
    }

    pub(super) fn tokenize<'a>(&self, text: impl Into<EncodeInput<'a>>) -> Result<Encoding> {
        self.tokenizer
            .encode_fast(text, true)
            .map_err(|error| model_error("cannot tokenize", error))
    }

    /// One sequence a run: a quantized model's output varies with the rest of its batch.
    pub(super) fn run(&self, tokens: &Encoding) -> Result<Output> {
        self.network.run(tokens).map_err(|error| model_error("the model failed", error))
    }
}

fn load_tokenizer(path: &Path, max_length: usize) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    // Published tokenizers pad and cut to 128 tokens, which is slow and loses text silently.
    tokenizer
        .with_padding(None)
        .with_truncation(Some(TruncationParams { max_length, ..Default::default() }))?;
    Ok(tokenizer)
}
