use anyhow::{Context, Result};
use waybook_core::{Model, ModelOptions, Replica};

use super::{Call, Scope, embed_all};

impl Call {
    /// Gives all books on this device the vectors of a model that is not in use yet. Returns how
    /// many memories lacked them.
    pub(crate) fn embed_books_with(&self, model: &ModelOptions) -> Result<usize> {
        self.require(Scope::Admin)?;
        let (settings, model) = (&self.shelf.settings, Model::new(model.clone()));
        let embed = |book: &String| {
            Replica::open(settings.options_of(book).sharing(&model))
                .and_then(|replica| embed_all(&replica, &*self.progress))
                .with_context(|| format!("the book {book}"))
        };
        settings.books().iter().map(embed).sum()
    }
}
