use super::ModelOptions;
use super::engine::Engine;
use super::models::ModelFiles;
use crate::Result;

/// A loaded cross-encoder, which reads a query and a text together.
pub(crate) struct Reranker(Engine);

impl Reranker {
    pub(super) fn load(files: &ModelFiles, options: &ModelOptions) -> Result<Self> {
        Engine::load(files, options).map(Self)
    }

    /// How well `text` answers `query`, as a logit.
    pub(crate) fn relevance(&self, query: &str, text: &str) -> Result<f32> {
        let output = self.0.run(&self.0.tokenize(query, Some(text))?)?;
        Ok(output.values.first().copied().unwrap_or(f32::MIN))
    }
}
