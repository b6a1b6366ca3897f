use std::path::Path;

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use serde_json::json;
use waybook_core::ModelOptions;

use super::progress::Bar;
use super::{Context, output};
use crate::setup;
use crate::variables::{expand_tilde, variable};

/// Manage the embedding model
#[derive(Args)]
#[command(after_help = "Examples:\n  waybook model pull\n  waybook model use multilingual")]
pub(super) struct Model {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Fetch the model and its runtime, unless they are there
    Pull,
    /// List the models that have a short name, and mark the one in use
    List,
    /// Fetch a model, embed every book with it, and then make it this device's
    Use {
        /// A name from `model list`, a model's name on Hugging Face, or a folder
        name: String,
    },
}

impl Model {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let model = &context.settings().model;
        match self.action {
            Action::Pull => {
                fetch(model)?;
                let data = json!({"model": model.name, "cache": model.cache.display().to_string()});
                context.report(&data, |text| text.line(format_args!("{} is ready.", model.name)))
            }
            Action::List => list(context, model),
            Action::Use { name } => switch(context, chosen(model, &name)?),
        }
    }
}

fn fetch(model: &ModelOptions) -> Result<()> {
    // The usual remedy is `model pull` itself.
    model.repair(&Bar).map_err(|error| anyhow!("{error}"))
}

fn list(context: &Context, model: &ModelOptions) -> Result<()> {
    let known = model.known();
    context.report(&json!({"model": model.name, "models": known}), |text| {
        for it in &known {
            let mark = if it.is_chosen { '*' } else { ' ' };
            let state = if it.is_downloaded { "; downloaded" } else { "" };
            text.line(format_args!("{mark} {:<14}{}{state}", it.name, it.about));
        }
        if !known.iter().any(|it| it.is_chosen) {
            text.line(format_args!("* {}", model.name));
        }
    })
}

/// A folder is named so that it is found from everywhere.
fn chosen(current: &ModelOptions, name: &str) -> Result<ModelOptions> {
    let (named, folder) = (current.clone().with_name(name), expand_tilde(Path::new(name).into()));
    if named.known().iter().any(|it| it.is_chosen) || !folder.is_dir() {
        return Ok(named);
    }
    Ok(named.with_name(std::path::absolute(folder)?.to_string_lossy()))
}

/// The setting changes last, so that every search until then has all of its vectors.
fn switch(context: &Context, model: ModelOptions) -> Result<()> {
    fetch(&model)?;
    model.try_out().map_err(|error| anyhow!("{error}"))?;
    let embedded = context.call.embed_books_with(&model)?;
    setup::configure(context.settings(), "model", &model.name)?;
    context.report(&json!({"model": model.name, "embedded": embedded}), |text| {
        let memories = output::count(embedded, "memory", "memories");
        text.line(format_args!("The model is now {}. It has embedded {memories}.", model.name));
    })?;
    match variable("WAYBOOK_MODEL").filter(|name| *name != model.name) {
        Some(name) => output::warn(format_args!("while WAYBOOK_MODEL is set, {name} is used")),
        None => output::note("Clients that are running change over when they are started again."),
    }
    Ok(())
}
