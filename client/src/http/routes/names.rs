//! Tags and projects.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::Project;

use super::requests::Nothing;
use crate::ops::{Call, Renaming};

replies! {
    Tags { tags: Vec<Tag> }
    Tag { tag: String, count: usize }
    Projects { projects: Vec<Project> }
    Renamed { name: String, memories: usize }
}

pub(super) fn tags(call: &Call, _: Nothing) -> Result<Tags> {
    Ok(Tags { tags: call.tags()?.into_iter().map(|(tag, count)| Tag { tag, count }).collect() })
}

pub(super) fn projects(call: &Call, _: Nothing) -> Result<Projects> {
    Ok(Projects { projects: call.projects()? })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Rename {
    from: String,
    to: String,
    /// Whether `to` may be in use, so that the two become one
    merge: bool,
}

pub(super) fn rename(
    operation: fn(&Call, Renaming) -> Result<(String, usize)>,
) -> impl Fn(&Call, Rename) -> Result<Renamed> {
    move |call, Rename { from, to, merge }| {
        let (name, memories) = operation(call, Renaming { from: vec![from], to, merges: merge })?;
        Ok(Renamed { name, memories })
    }
}
