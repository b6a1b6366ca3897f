use std::ops::Range;

use super::description::{Description, Source};
use super::engine::Engine;
use super::models::ModelFiles;
use super::usage::Usage;
use super::{ModelOptions, model_error, passages};
use crate::model::{Embedding, Exchange, ModelId, Passage, Scale, Space, Vector, Wording};
use crate::{Error, Progress, Result};

/// They show what a model that is not known makes of texts that have nothing in common.
const UNRELATED: [&str; 6] = [
    "The ferry leaves from the fourth pier at six",
    "Unused variables upset the compiler",
    "My sister is allergic to walnuts",
    "Invoices are due at the end of each month",
    "We keep the staging database on the old server",
    "Tomatoes need water twice a week in summer",
];

/// A loaded embedding model. Any number of threads may use it at once.
pub(crate) struct Encoder {
    engine: Engine,
    usage: Usage,
    space: Space,
}

impl Encoder {
    pub(super) fn load(options: &ModelOptions) -> Result<Self> {
        let files = ModelFiles::new(Source::named(&options.name), options)?;
        let engine = Engine::load(&files, options)?;
        let usage = match Description::named(&options.name) {
            Some(known) => known.usage.clone(),
            None => Usage::read(&files.folder)?,
        };
        let model = files.id(&usage)?;
        let known = Description::with_id(model);
        let scale = known.unwrap_or(&Description::all()[0]).scale;
        let mut encoder = Self { engine, usage, space: Space { model, scale } };
        if known.is_none() {
            encoder.space.scale = encoder.measured_scale(scale)?;
        }
        Ok(encoder)
    }

    fn measured_scale(&self, usual: Scale) -> Result<Scale> {
        let embed = |text: &&str| self.unit_vector(&self.usage.passage_prefix, text);
        let vectors = UNRELATED.iter().map(embed).collect::<Result<Vec<_>>>()?;
        let cosines = Vec::from_iter(vectors.iter().enumerate().flat_map(|(at, one)| {
            vectors[..at].iter().map(|other| Vector::from_unit(one).dot(other))
        }));
        Ok(usual.starting_at(cosines.iter().sum::<f32>() / cosines.len() as f32))
    }

    pub(crate) fn id(&self) -> ModelId {
        self.space.model
    }

    pub(crate) fn space(&self) -> Space {
        self.space
    }

    pub(crate) fn query_vector(&self, query: &str) -> Result<Vec<f32>> {
        self.unit_vector(&self.usage.query_prefix, query)
    }

    pub(crate) fn passage_vector(&self, passage: &str) -> Result<Vector> {
        Ok(Vector::from_unit(&self.unit_vector(&self.usage.passage_prefix, passage)?))
    }

    fn unit_vector(&self, prefix: &str, text: &str) -> Result<Vec<f32>> {
        let output = self.engine.run(&self.engine.tokenize(&[prefix, text].concat(), None)?)?;
        let pooled = self.usage.pooling.apply(&output);
        let length = pooled.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(model_error("the model failed", "its output is no direction"));
        }
        Ok(pooled.into_iter().map(|value| value / length).collect())
    }

    /// The vectors of a memory: one for each passage, and one for its title.
    pub(crate) fn embed(
        &self,
        wording: &Wording<'_>,
        progress: &dyn Progress,
    ) -> Result<Embedding> {
        let count_tokens = |text: &str| Ok(self.engine.tokenize(text, None)?.ids.len());
        self.embed_spans(wording, passages::split(wording.content, count_tokens)?, progress)
    }

    pub(crate) fn embed_exchange(
        &self,
        exchange: &Exchange,
        progress: &dyn Progress,
    ) -> Result<Embedding> {
        let script = exchange.script();
        self.embed_spans(&Wording::new(None, &script.text), passages::openings(&script), progress)
    }

    fn embed_spans(
        &self,
        wording: &Wording<'_>,
        spans: Vec<Range<usize>>,
        progress: &dyn Progress,
    ) -> Result<Embedding> {
        let Wording { title, lead, content } = wording;
        let texts = spans.into_iter().map(|span| ([lead, &content[span.clone()]].concat(), span));
        let passages = texts.chain(title.map(|title| (title.into(), 0..0))).map(|(text, span)| {
            if progress.is_cancelled() {
                return Err(Error::Cancelled);
            }
            Ok(Passage { span, vector: self.passage_vector(&text)? })
        });
        let passages = passages.collect::<Result<_>>()?;
        Ok(Embedding { model: self.id(), text_digest: wording.digest(), passages })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multilingual_model_agrees_with_its_publishers_reference() {
        let options = crate::testing::model().with_name("multilingual");
        options.pull(&()).unwrap();
        // What was made here has the pinned hashes, and so stays.
        options.files().unwrap().discard_damaged();
        let encoder = Encoder::load(&options).unwrap();
        let reference = include_str!("../../tests/fixtures/multilingual-vectors.tsv");
        let reference = Vec::from_iter(reference.lines().filter_map(|line| line.split_once('\t')));
        assert_eq!(reference.len(), 10);
        for (text, vector) in reference {
            let vector = vector.split(' ').map(|part| part.parse::<f32>().unwrap() / 1000.0);
            let cosine = encoder.passage_vector(text).unwrap().dot(&Vec::from_iter(vector));
            assert!(cosine > 0.99, "{cosine} for {text}");
        }
    }

    #[test]
    fn a_models_own_files_decide_on_prefixes_and_pooling_and_make_it_another_model() {
        let options = crate::testing::model();
        let plain = Encoder::load(&options).unwrap();
        let load_with = |name: &str, text: &str| {
            let (folder, cached) = (tempfile::tempdir().unwrap(), options.files().unwrap().folder);
            std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
            std::fs::write(folder.path().join(name), text).unwrap();
            for file in ["tokenizer.json", "onnx"] {
                std::os::unix::fs::symlink(cached.join(file), folder.path().join(file)).unwrap();
            }
            Encoder::load(&options.clone().with_name(folder.path().to_string_lossy())).unwrap()
        };
        let [pooling, prompts] = Usage::FILES;
        assert_eq!(load_with(pooling, r#"{"pooling_mode": "mean"}"#).space(), plain.space());

        let prefixed = load_with(prompts, r#"{"prompts": {"query": "q: ", "document": "p: "}}"#);
        assert_eq!(prefixed.query_vector("tide").unwrap(), plain.query_vector("q: tide").unwrap());
        assert_eq!(
            prefixed.passage_vector("tide").unwrap(),
            plain.passage_vector("p: tide").unwrap()
        );
        let by_first = load_with(pooling, r#"{"pooling_mode": "cls"}"#);
        let query = plain.query_vector("tide").unwrap();
        assert!(by_first.passage_vector("tide").unwrap().dot(&query) < 0.9);
        assert!(plain.id() != prefixed.id() && plain.id() != by_first.id());
        // This model's first tokens are much alike, whatever the text.
        assert!(by_first.space().scale.associated > plain.space().scale.associated + 0.1);
    }
}
