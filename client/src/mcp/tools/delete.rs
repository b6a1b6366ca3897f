use anyhow::Result;
use waybook_core::{Error, Key, Place, State};

use super::{AFTER, BEFORE, MEMORY_TYPE, PROJECT, TAG_MATCH, TAGS};
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Kind::{Boolean, Text};
use crate::mcp::schema::{Effect, Profile, Tool, optional};
use crate::mcp::session::Call;
use crate::reports::delete_notices;

pub(super) const TOOL: Tool = Tool {
    name: "memory_delete",
    profile: Profile::Core,
    effect: Effect::Changes,
    description: "Move one memory, or all that match the filters, to the trash, from which the user \
        can restore them. Preview filters with dry_run. For an outdated fact, supersede it instead.",
    parameters: &[
        optional("content_hash", Text, "One memory. The filters are then not used"),
        TAGS,
        TAG_MATCH,
        MEMORY_TYPE,
        PROJECT,
        AFTER,
        BEFORE,
        optional("dry_run", Boolean, "Only say what would go"),
    ],
    unlisted: &["store", "agent_id", "end_date", "time_expr"],
    run,
};

const LISTED_HASHES: usize = 100;

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let mut author = call.replica.author().clone();
    let project = arguments.text("project")?.or(call.session.project.clone());
    let store = arguments.text("store")?;
    let is_for_all = store.as_deref() == Some("all");
    author.place = (!is_for_all).then(|| Place::new(project.as_deref(), store.as_deref()));
    let (replica, dry_run) = (call.replica.used_by(author), arguments.flag("dry_run")?);
    let key = arguments.text("content_hash")?;
    let keys = match &key {
        None => replica.delete_matching(&arguments.filter(&replica.calendar())?, dry_run)?,
        Some(key) if dry_run => match replica.get(key)? {
            memory if memory.state() == State::Trashed => {
                return Err(Error::Trashed(memory.key).into());
            }
            memory => vec![memory.key],
        },
        Some(key) => replica.delete(&[key])?,
    };
    let count = keys.len();
    if dry_run {
        let hashes: Vec<_> = keys.iter().take(LISTED_HASHES).map(Key::as_str).collect();
        let more = if count > LISTED_HASHES { ", …" } else { "" };
        let opening = format!("Would delete {count} memories");
        return Ok(format!("{opening}\n\n{opening}\nHashes: {}{more}", hashes.join(", ")));
    }
    let what = match (&keys[..], arguments.tags("tags")?.unwrap_or_default().as_slice().len()) {
        ([only], _) if key.is_some() => format!("memory {only}"),
        (_, 0) => format!("{count} memories"),
        (_, tags) => format!("{count} memories matching {tags} tag(s)"),
    };
    let outcome = format!("Successfully deleted {what}\n\nDeleted {count} memories");
    Ok([vec![outcome], delete_notices(&replica, &keys)].concat().join("\n"))
}
