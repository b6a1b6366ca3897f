//! Makes the files that the engines run from those of a ModernBERT that is published as weights.
//!
//! The outcome is the same on every machine, so its hashes are pinned like a download's.

mod graph;
mod modern_bert;

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use serde::Deserialize;
use serde_bytes::Bytes;
use serde_json::Value;

use super::description::{Conversion, Part, Source};
use super::network::Failure;
use super::tokenizer::Vocabulary;
use crate::error::AtPath;
use crate::files::write_atomically;

#[derive(Deserialize)]
struct PublishedTokenizer {
    pre_tokenizer: Value,
    model: PublishedPairs,
}

#[derive(Deserialize)]
struct PublishedPairs {
    vocab: HashMap<String, usize>,
}

/// Reads and writes in `folder`.
pub(super) fn convert(folder: &Path, source: &Source, from: &Conversion) -> Result<(), Failure> {
    let read = |part: &Part| std::fs::read(folder.join(&part.paths[0]));
    let write = |part: &Part, bytes: &[u8]| {
        let path = folder.join(&part.paths[0]);
        write_atomically(&path, |file| file.write_all(bytes).at(&path))
    };
    let config: modern_bert::Config = serde_json::from_slice(&read(&from.config)?)?;
    let frame = (config.cls_token_id, config.sep_token_id);
    write(&source.tokenizer, &vocabulary(&read(&from.tokenizer)?, frame)?)?;
    let (network, table) =
        modern_bert::build(&config, &read(&from.weights)?, &from.table.paths[0])?;
    write(&from.table, &table)?;
    Ok(write(&source.quantized, &network)?)
}

fn vocabulary(json: &[u8], frame: (u32, u32)) -> Result<Vec<u8>, Failure> {
    let PublishedTokenizer { pre_tokenizer, model } = serde_json::from_slice(json)?;
    let pattern = pre_tokenizer["pretokenizers"][0]["pattern"]["Regex"].as_str();
    // Such a file spells a visible byte as its letter in Latin-1, and the others from U+0100 on.
    let (visible, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..));
    let visible = visible.into_iter().map(|byte| (char::from(byte), byte));
    let bytes = HashMap::<_, _>::from_iter(visible.chain(('\u{100}'..).zip(others)));
    let unspell = |token: &str| token.chars().filter_map(|it| bytes.get(&it).copied()).collect();
    let mut ranked: Vec<(usize, Vec<u8>)> =
        model.vocab.iter().map(|(token, &id)| (id, unspell(token))).collect();
    ranked.sort_unstable();
    let tokens = ranked.iter().map(|(_, token)| Bytes::new(token)).collect();
    let pattern = pattern.ok_or("its tokenizer has no pattern")?;
    Ok(postcard::to_stdvec(&Vocabulary { pattern, frame, tokens })?)
}
