use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::Metadata;

use crate::form::Form;
use crate::ops::{Call, Edit};

/// Change a memory's tags, type or metadata, archive or restore it, or correct its text. New text
/// makes a successor with a new hash; the old version stays as history.
#[derive(Deserialize, JsonSchema)]
// New text is always versioned, and the creation time changes only where it is given.
#[schemars(extend("unlisted" = ["versioned", "preserve_timestamps"]))]
pub(super) struct Arguments {
    content_hash: String,
    /// Any of: content, reason, tags (replaces all), add_tags, remove_tags, memory_type, metadata
    /// (merged by key), remove_metadata (keys), created_at, archived (boolean), deleted (false
    /// restores)
    #[schemars(extend("required" = true))]
    updates: Metadata,
    versioned: bool,
}

pub(super) fn run(call: &Call, arguments: Arguments) -> Result<String> {
    let (edit, fields) = read(arguments.updates)?;
    ensure!(edit.content.is_some() || !arguments.versioned, "updates.content: it is required");
    let stored = call.update(&arguments.content_hash, edit)?;
    let key = &stored.memory.key;
    let mut lines = vec![match &stored.superseded {
        Some(parent) => format!(
            "Versioned update successful. New hash: {key}, parent hash: {parent}. Memory versioned successfully"
        ),
        None => format!("Successfully updated memory metadata. Updated fields: {fields}"),
    }];
    if stored.superseded.is_none() && !key.as_str().starts_with(arguments.content_hash.trim()) {
        lines
            .push(format!("That version is outdated. The change holds for the current one: {key}"));
    }
    Ok([lines, super::store::notices(call, &stored)].concat().join("\n"))
}

/// The edit, and the names of the fields that it sets. A key that names no field is metadata.
fn read(mut updates: Metadata) -> Result<(Edit, String)> {
    let form = Form::of::<Edit>();
    // The time of the last edit is always now.
    updates.retain(|name, value| !value.is_null() && !name.starts_with("updated_at"));
    let (fields, further) = updates.into_iter().partition(|(name, _)| form.has_field(name));
    let fields = form.tidy(fields)?;
    let mut names = Vec::from_iter(fields.keys().filter(|name| *name != "metadata").cloned());
    let mut edit: Edit = form.read(fields)?;
    edit.metadata.extend(further);
    names.extend((!edit.metadata.is_empty()).then(|| "custom_metadata".into()));
    names.push("updated_at".into());
    Ok((edit, names.join(", ")))
}
