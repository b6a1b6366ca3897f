//! How a REST route is declared. The router, the check of arguments and the OpenAPI document are
//! all made from this, so they cannot disagree.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use waybook_core::{Progress, Replica};

use super::App;
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Parameter;

/// The name of the one argument that stands in paths.
pub(super) const KEY: &str = "content_hash";

pub(super) struct Route {
    pub(super) verb: Verb,
    pub(super) path: &'static str,
    pub(super) summary: &'static str,
    /// In groups, so that routes can share some.
    pub(super) parameters: &'static [&'static [Parameter]],
    pub(super) reply: Shape,
    pub(super) run: fn(&Call<'_>, Arguments) -> Result<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Get,
    Post,
    /// A POST whose body is a file, and whose arguments are in the query.
    Upload,
    Put,
    Delete,
}

/// The form of a reply, or of a part of one.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    Integer,
    Number,
    Boolean,
    /// With any keys.
    Object,
    Memory,
    List(&'static Self),
    OrNull(&'static Self),
    Fields(&'static [(&'static str, Self)]),
}

/// What a route works with.
pub(super) struct Call<'a> {
    pub(super) app: &'a App,
    pub(super) replica: &'a Replica,
    pub(super) progress: &'a dyn Progress,
    /// Where the body of an upload is.
    pub(super) file: Option<&'a Path>,
}

impl Route {
    pub(super) fn has_key(&self) -> bool {
        self.path.contains(KEY)
    }
}
