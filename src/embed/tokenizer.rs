//! Turns text into a model's tokens.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;
use tiktoken_rs::CoreBPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{
    DecoderWrapper, EncodeInput, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper,
    TokenizerImpl, TruncationParams,
};

use super::network::{Failure, Tokens};

/// Far more than a token has on average. What lies beyond would be cut off in any case.
const BYTES_PER_TOKEN: usize = 32;

/// The usual kind. Read as one of any kind, its vocabulary is copied twice, which triples the time.
type OfWordPieces = TokenizerImpl<
    WordPiece,
    NormalizerWrapper,
    PreTokenizerWrapper,
    PostProcessorWrapper,
    DecoderWrapper,
>;

pub(super) enum Tokenizer {
    Published(Box<tokenizers::Tokenizer>),
    Ranked { pairs: Box<CoreBPE>, first: u32, last: u32, max_tokens: usize },
}

/// A byte-pair tokenizer whose merges follow from the order of its tokens. It loads in a tenth of
/// the time that its `tokenizer.json` takes.
#[derive(Serialize, Deserialize)]
pub(super) struct Vocabulary<'a> {
    /// What splits a text into words.
    pub(super) pattern: &'a str,
    /// The tokens that start and end every text.
    pub(super) frame: (u32, u32),
    #[serde(borrow)]
    pub(super) tokens: Vec<&'a Bytes>,
}

impl Tokenizer {
    pub(super) fn load(path: &Path, max_tokens: usize) -> Result<Self, Failure> {
        if path.extension().is_some_and(|it| it == "json") {
            let usual = OfWordPieces::from_file(path).map(Into::into);
            let mut tokenizer = usual.or_else(|_| tokenizers::Tokenizer::from_file(path))?;
            let truncation = TruncationParams { max_length: max_tokens, ..Default::default() };
            // Published tokenizers pad and cut to 128 tokens, which is slow and loses text silently.
            tokenizer.with_padding(None).with_truncation(Some(truncation))?;
            return Ok(Self::Published(tokenizer.into()));
        }
        let bytes = std::fs::read(path)?;
        let Vocabulary { pattern, frame: (first, last), tokens } = postcard::from_bytes(&bytes)?;
        let ranks = tokens.into_iter().map(|token| token.to_vec()).zip(0..).collect();
        let pairs = CoreBPE::new(ranks, <_>::default(), pattern)?.into();
        Ok(Self::Ranked { pairs, first, last, max_tokens })
    }

    /// Only a cross-encoder reads a `second` text, and none of those is ranked.
    pub(super) fn encode(&self, text: &str, second: Option<&str>) -> Result<Tokens, Failure> {
        match self {
            Self::Published(tokenizer) => {
                let input: EncodeInput<'_> = second.map_or(text.into(), |it| (text, it).into());
                let encoding = tokenizer.encode_fast(input, true)?;
                Ok(Tokens { ids: encoding.get_ids().into(), types: encoding.get_type_ids().into() })
            }
            Self::Ranked { pairs, first, last, max_tokens } => {
                let start = &text[..text.floor_char_boundary(max_tokens * BYTES_PER_TOKEN)];
                let inner = pairs.encode_ordinary(start).into_iter().take(max_tokens - 2);
                let ids = Vec::from_iter([*first].into_iter().chain(inner).chain([*last]));
                Ok(Tokens { types: vec![0; ids.len()], ids })
            }
        }
    }
}
