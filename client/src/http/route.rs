//! How a REST route is declared. The router, the reading of arguments and the OpenAPI document are
//! all made from this, so they cannot disagree.

use anyhow::Result;
use axum::http::Method;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use waybook_core::Metadata;

use super::refusal::Refusal;
use crate::form::Form;
use crate::ops::{BOOK_ARGUMENT, Call};

type Run = dyn Fn(&Call, &Form, Metadata) -> Result<Value> + Send + Sync;

pub(super) struct Route {
    pub(super) method: Method,
    /// A `{name}` in it is one of the arguments.
    pub(super) path: &'static str,
    pub(super) id: &'static str,
    pub(super) summary: &'static str,
    /// Its body is a file, and its arguments are in the query.
    pub(super) is_upload: bool,
    pub(super) form: Form,
    pub(super) reply: fn(&mut SchemaGenerator) -> Schema,
    run: Box<Run>,
}

impl Route {
    pub(super) fn new<A: DeserializeOwned + JsonSchema, R: Serialize + JsonSchema>(
        method: Method,
        path: &'static str,
        id: &'static str,
        run: impl Fn(&Call, A) -> Result<R> + Send + Sync + 'static,
        summary: &'static str,
    ) -> Self {
        let run = Box::new(move |call: &_, form: &Form, given| {
            Ok(serde_json::to_value(run(call, form.read(given)?)?)?)
        });
        let form = Form::of::<A>().with_argument(BOOK_ARGUMENT);
        let reply = SchemaGenerator::subschema_for::<R>;
        Self { method, path, id, summary, is_upload: false, form, reply, run }
    }

    pub(super) fn for_upload(self) -> Self {
        Self { is_upload: true, ..self }
    }

    pub(super) fn run(&self, call: &Call, mut arguments: Metadata) -> Result<Value, Refusal> {
        let call = call.as_asked(&mut arguments)?;
        let outcome = (self.run)(&call, &self.form, arguments);
        outcome.map_err(|error| Refusal::of(&call.locate(error), call.hints()))
    }
}
