use anyhow::Result;
use waybook_core::{Calendar, Update};

use crate::mcp::arguments::{self, Arguments};
use crate::mcp::schema::Kind::{Object, Text};
use crate::mcp::schema::{Effect, Profile, Tool, required};
use crate::mcp::session::Call;

pub(super) const TOOL: Tool = Tool {
    name: "memory_update",
    profile: Profile::Core,
    effect: Effect::Changes,
    description: "Change a memory's tags, type or metadata, archive or restore it, or correct its \
        text. New text makes a successor with a new hash; the old version stays as history.",
    parameters: &[
        required("content_hash", Text, ""),
        required(
            "updates",
            Object,
            "Any of: content, reason, tags (replaces all), add_tags, remove_tags, memory_type, \
             metadata (merged by key), created_at, archived (boolean), deleted (false restores)",
        ),
    ],
    // New text is always versioned, and the creation time changes only where it is given.
    unlisted: &["versioned", "preserve_timestamps"],
    run,
};

/// The keys of `updates` that are not metadata.
const FIELDS: [&str; 11] = [
    "content",
    "reason",
    "tags",
    "add_tags",
    "remove_tags",
    "memory_type",
    "metadata",
    "created_at",
    "created_at_iso",
    "archived",
    "deleted",
];

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let key = arguments.required_text("content_hash")?;
    let updates = arguments::required("updates", arguments.object("updates")?)?;
    let (update, fields) = read_update(updates, &call.replica.calendar())?;
    if arguments.flag("versioned")? {
        arguments::required("updates.content", update.content.as_ref())?;
    }
    let stored = call.replica.update(&key, &update)?;
    let first_line = match &stored.superseded {
        Some(parent) => {
            let key = &stored.memory.key;
            format!(
                "Versioned update successful. New hash: {key}, parent hash: {parent}. Memory versioned successfully"
            )
        }
        None => {
            format!("Successfully updated memory metadata. Updated fields: {}", fields.join(", "))
        }
    };
    let is_by_old_key =
        stored.superseded.is_none() && !stored.memory.key.as_str().starts_with(key.trim());
    let current = is_by_old_key.then(|| {
        format!(
            "That version is outdated. The change holds for the current one: {}",
            stored.memory.key
        )
    });
    Ok([vec![first_line], Vec::from_iter(current), super::store::notices(&stored)]
        .concat()
        .join("\n"))
}

/// The update, and the names of the fields that it sets.
pub(crate) fn read_update(
    mut updates: Arguments,
    calendar: &Calendar,
) -> Result<(Update, Vec<String>)> {
    let mut metadata = updates.object("metadata")?.unwrap_or_default();
    for (name, field) in [("tags", "tags"), ("type", "memory_type"), ("memory_type", "memory_type")]
    {
        let value = updates.remove(name).or(metadata.remove(name));
        if let Some(value) = value.filter(|_| !updates.has(field)) {
            updates.set(field, value);
        }
    }
    let mut update = Update::default();
    update.content = updates.text_even_if_blank("content")?;
    update.reason = updates.text("reason")?;
    update.tags = updates.tags("tags")?;
    update.add_tags = updates.tags("add_tags")?.unwrap_or_default();
    update.remove_tags = updates.tags("remove_tags")?.unwrap_or_default();
    update.memory_type = updates.text("memory_type")?;
    update.created_at =
        updates.time("created_at", calendar)?.or(updates.time("created_at_iso", calendar)?);
    update.archived = updates.boolean("archived")?;
    update.deleted = updates.boolean("deleted")?;
    update.metadata = metadata.into_values();

    let mut given = updates.into_values();
    // The time of the last edit is always now.
    given.retain(|name, value| !value.is_null() && !name.starts_with("updated_at"));
    let is_field = |name: &&String| FIELDS.contains(&name.as_str()) && *name != "metadata";
    let mut names: Vec<String> = given.keys().filter(is_field).cloned().collect();
    update.metadata.extend(given.into_iter().filter(|(name, _)| !FIELDS.contains(&name.as_str())));
    names.extend((!update.metadata.is_empty()).then(|| "custom_metadata".into()));
    names.push("updated_at".into());
    Ok((update, names))
}
