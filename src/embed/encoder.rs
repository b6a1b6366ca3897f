use super::description::{Description, Pooling};
use super::engine::Engine;
use super::models::ModelFiles;
use super::{ModelOptions, model_error, passages};
use crate::model::{Embedding, ModelId, Passage, Vector};
use crate::{Error, Progress, Result};

/// A loaded embedding model. Any number of threads may use it at once.
pub(crate) struct Encoder {
    engine: Engine,
    description: Description,
    id: ModelId,
}

impl Encoder {
    pub(super) fn load(description: Description, options: &ModelOptions) -> Result<Self> {
        let files = ModelFiles::new(description.source.clone(), options)?;
        Ok(Self { engine: Engine::load(&files, options)?, description, id: files.id()? })
    }

    pub(crate) fn id(&self) -> ModelId {
        self.id
    }

    pub(crate) fn query_vector(&self, query: &str) -> Result<Vec<f32>> {
        self.unit_vector(&self.description.query_prefix, query)
    }

    pub(crate) fn passage_vector(&self, passage: &str) -> Result<Vector> {
        Ok(Vector::from_unit(&self.unit_vector(&self.description.passage_prefix, passage)?))
    }

    fn unit_vector(&self, prefix: &str, text: &str) -> Result<Vec<f32>> {
        let output = self.engine.run(&self.engine.tokenize([prefix, text].concat())?)?;
        let pooled = match self.description.pooling {
            Pooling::Mean => usize::MAX,
            Pooling::First => 1,
        };
        let mut sum = vec![0.0_f32; output.width];
        for token in output.values.chunks_exact(output.width).take(pooled) {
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
            Ok(Passage { span, vector: self.passage_vector(text)? })
        });
        let text_digest = Embedding::digest_of(title, content);
        Ok(Embedding { model: self.id, text_digest, passages: passages.collect::<Result<_>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_decides_on_prefixes_and_pooling() {
        let options = crate::testing::model();
        let load = |change: fn(&mut Description)| {
            let mut description = Description::of(&options.name);
            change(&mut description);
            Encoder::load(description, &options).unwrap()
        };
        let plain = load(|_| {});
        let prefixed =
            load(|it| (it.query_prefix, it.passage_prefix) = ("q: ".into(), "p: ".into()));
        assert_eq!(prefixed.query_vector("tide").unwrap(), plain.query_vector("q: tide").unwrap());
        assert_eq!(
            prefixed.passage_vector("tide").unwrap(),
            plain.passage_vector("p: tide").unwrap()
        );
        let by_first_token = load(|it| it.pooling = Pooling::First).passage_vector("tide").unwrap();
        assert!(by_first_token.dot(&plain.query_vector("tide").unwrap()) < 0.9);
    }
}
