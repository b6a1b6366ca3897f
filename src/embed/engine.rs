//! Runs a transformer on one sequence of tokens.

use std::path::Path;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use parking_lot::Mutex;
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use super::models::ModelFiles;
use super::{ModelOptions, model_error, runtime};
use crate::Result;

pub(super) struct Engine {
    tokenizer: Tokenizer,
    session: Mutex<Session>,
    input_names: Vec<String>,
}

/// The first output of a run, and the length of its last axis.
pub(super) struct Output {
    pub(super) values: Vec<f32>,
    pub(super) width: usize,
}

impl Engine {
    /// Input past `max_tokens` is cut off.
    pub(super) fn load(
        files: &ModelFiles,
        options: &ModelOptions,
        max_tokens: usize,
    ) -> Result<Self> {
        let (network, tokenizer) = (files.network()?, files.tokenizer()?);
        let (session, tokenizer) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| load_tokenizer(&tokenizer, max_tokens));
            let session = runtime::load(options).map(|it| load_session(&it, &network));
            (session, tokenizer.join().unwrap_or_else(|_| Err("its tokenizer is invalid".into())))
        });
        let cannot_load = |reason| {
            files.discard_damaged();
            model_error("cannot load the model", reason)
        };
        let session = session?.map_err(|error| cannot_load(error.to_string()))?;
        let tokenizer = tokenizer.map_err(|error| cannot_load(error.to_string()))?;
        let input_names = session.inputs().iter().map(|input| input.name().to_owned()).collect();
        Ok(Self { tokenizer, session: session.into(), input_names })
    }

    pub(super) fn tokenize<'a>(&self, text: impl Into<EncodeInput<'a>>) -> Result<Encoding> {
        self.tokenizer
            .encode_fast(text, true)
            .map_err(|error| model_error("cannot tokenize", error))
    }

    /// One sequence a run: a quantized model's output varies with the rest of its batch.
    pub(super) fn run(&self, tokens: &Encoding) -> Result<Output> {
        self.try_run(tokens).map_err(|error| model_error("the model failed", error))
    }

    fn try_run(&self, tokens: &Encoding) -> ort::Result<Output> {
        let mut inputs = Vec::new();
        for name in &self.input_names {
            let values = match name.as_str() {
                "attention_mask" => tokens.get_attention_mask(),
                "token_type_ids" => tokens.get_type_ids(),
                _ => tokens.get_ids(),
            };
            let values: Vec<i64> = values.iter().map(|&value| value.into()).collect();
            inputs.push((name.as_str(), Tensor::from_array(([1, values.len()], values))?));
        }
        let mut session = self.session.lock();
        let outputs = session.run(inputs)?;
        let first = outputs.values().next().ok_or_else(|| ort::Error::new("it has no output"))?;
        let (shape, values) = first.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(1, |&width| width.max(1) as usize);
        Ok(Output { values: values.to_vec(), width })
    }
}

fn load_session(environment: &Environment, network: &Path) -> ort::Result<Session> {
    // A second thread takes a fifth off a query. More gain little, and spinning costs idle time.
    let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    Session::builder(environment)?
        .with_intra_threads(cores.min(2))?
        .with_intra_op_spinning(false)?
        .with_memory_pattern(false)?
        .commit_from_file(network)
}

fn load_tokenizer(path: &Path, max_length: usize) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    // Published tokenizers pad and cut to 128 tokens, which is slow and loses text silently.
    tokenizer
        .with_padding(None)
        .with_truncation(Some(TruncationParams { max_length, ..Default::default() }))?;
    Ok(tokenizer)
}
