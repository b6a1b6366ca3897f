use super::engine::Engine;
use super::models::ModelFiles;
use super::{ModelOptions, model_error, passages};
use crate::model::{Embedding, ModelId, Passage, Vector};
use crate::{Error, Progress, Result};

/// Sentence models are trained on no more than this.
const MAX_TOKENS: usize = 256;

/// A loaded embedding model.
pub(crate) struct Encoder {
    engine: Engine,
    id: ModelId,
}

impl Encoder {
    pub(super) fn load(files: &ModelFiles, options: &ModelOptions) -> Result<Self> {
        Ok(Self { engine: Engine::load(files, options, MAX_TOKENS)?, id: files.id()? })
    }

    pub(crate) fn id(&self) -> ModelId {
        self.id
    }

    /// The unit vector of a query or a passage.
    pub(crate) fn vector(&self, text: &str) -> Result<Vec<f32>> {
        let output = self.engine.run(&self.engine.tokenize(text)?)?;
        let mut sum = vec![0.0_f32; output.width];
        for token in output.values.chunks_exact(output.width) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(model_error("the model failed", "its output is no direction"));
        }
        Ok(sum.into_iter().map(|value| value / length).collect())
    }

    /// The vectors of a memory: one for each passage, and one for its title.
    pub(crate) fn embed(
        &self,
        title: Option<&str>,
        content: &str,
        progress: &dyn Progress,
    ) -> Result<Embedding> {
        let count_tokens = |text: &str| Ok(self.engine.tokenize(text)?.len());
        let spans = passages::split(content, count_tokens)?;
        let texts = spans.into_iter().map(|span| (&content[span.clone()], span));
        let passages = texts.chain(title.map(|title| (title, 0..0))).map(|(text, span)| {
            if progress.is_cancelled() {
                return Err(Error::Cancelled);
            }
            Ok(Passage { span, vector: Vector::from_unit(&self.vector(text)?) })
        });
        let text_digest = Embedding::digest_of(title, content);
        Ok(Embedding { model: self.id, text_digest, passages: passages.collect::<Result<_>>()? })
    }
}
