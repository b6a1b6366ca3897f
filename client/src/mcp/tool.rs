//! How a tool is declared. Its description and its schema come from the type of its arguments.

use anyhow::Result;
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use waybook_core::Metadata;

use crate::form::Form;
use crate::ops::{BOOK_ARGUMENT, Call, Scope};
use crate::reports::as_data;
use crate::settings::Profile;

/// Claude Code hides the others until an agent looks for them.
const ALWAYS_LOADED: [&str; 2] = ["memory_search", "memory_store"];

/// Tells a client whether to ask the user first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    Adds,
    Changes,
}

type Run = dyn Fn(&Call, &Form, Metadata) -> Result<Reply> + Send + Sync;

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) profile: Profile,
    /// A key with less has no use for it, and is not offered it. The operations do the refusing.
    pub(super) least_scope: Scope,
    effect: Effect,
    form: Form,
    run: Box<Run>,
}

impl Tool {
    pub(super) fn new<A: DeserializeOwned + JsonSchema, R: Into<Reply>>(
        name: &'static str,
        profile: Profile,
        effect: Effect,
        run: impl Fn(&Call, A) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        let run = move |call: &_, form: &Form, given| run(call, form.read(given)?).map(Into::into);
        let lists_book = effect != Effect::Reads || profile == Profile::Core;
        let form =
            if lists_book { Form::of::<A>().with_argument(BOOK_ARGUMENT) } else { Form::of::<A>() };
        Self { name, profile, least_scope: Scope::Read, effect, form, run: Box::new(run) }
    }

    pub(super) fn offered_from(self, least_scope: Scope) -> Self {
        Self { least_scope, ..self }
    }

    pub(super) fn run(&self, call: &Call, arguments: Metadata) -> Result<Reply> {
        (self.run)(call, &self.form, arguments)
    }

    pub(super) fn describe(&self) -> rmcp::model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Changes);
        // Without this, Codex asks before each call that adds.
        let hints = if self.effect == Effect::Adds { hints.open_world(false) } else { hints };
        let mut tool =
            rmcp::model::Tool::new(self.name, self.form.description(), self.form.schema(|_| true));
        if ALWAYS_LOADED.contains(&self.name) {
            tool.meta.get_or_insert_default().insert("anthropic/alwaysLoad".into(), true.into());
        }
        tool.with_annotations(hints)
    }
}

/// A tool's answer: text, and for some tools the same as data.
pub(super) struct Reply {
    pub(super) text: String,
    pub(super) data: Option<Value>,
}

impl Reply {
    pub(super) fn with_data<T: Serialize>(outcome: T, describe: impl FnOnce(&T) -> String) -> Self {
        Self { data: Some(json!(outcome)), ..describe(&outcome).into() }
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text: as_data(&text), data: None }
    }
}

impl From<Value> for Reply {
    fn from(json: Value) -> Self {
        json.to_string().into()
    }
}
