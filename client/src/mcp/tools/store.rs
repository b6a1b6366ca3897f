use anyhow::Result;
use waybook_core::{Filter, NewMemory, Stored};

use crate::mcp::arguments::Arguments;
use crate::mcp::excerpt::preview;
use crate::mcp::schema::Kind::{Object, Text, Texts};
use crate::mcp::schema::{Effect, Profile, Tool, optional, required};
use crate::mcp::session::Call;
use crate::reports::conflict_notice;

pub(super) const TOOL: Tool = Tool {
    name: "memory_store",
    profile: Profile::Core,
    effect: Effect::Adds,
    description: "Remember one fact for later conversations, agents and machines. Use it when you \
        learn a decision and its reason, a preference, a fix, or anything that the user asks you to \
        remember. Write it to make sense on its own. Never store credentials.",
    parameters: &[
        required("content", Text, "The text to remember"),
        optional("tags", Texts, "A few topics. `pinned` keeps it from ever being archived"),
        optional("memory_type", Text, "Such as note (default), decision, learning, error, session"),
        optional("project", Text, "Defaults to the current git checkout"),
        optional("supersedes", Text, "Hash of an outdated memory that this one replaces"),
        optional("metadata", Object, "Any further keys"),
    ],
    // A deleted text is always revived, so `restore_deleted` asks for nothing.
    unlisted: &[
        "type",
        "store",
        "agent_id",
        "conversation_id",
        "client_hostname",
        "restore_deleted",
    ],
    run,
};

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let mut new = read_new_memory(arguments)?;
    crate::project::apply_default(&mut new, call.session.project.as_deref());

    let stored = call.replica.store(new)?;
    let mut lines = vec![format!("Memory stored successfully (hash: {})", stored.memory.key)];
    lines.extend(stored.superseded.iter().map(|old| format!("It supersedes {old}.")));
    lines.extend(notices(&stored));
    Ok(lines.join("\n"))
}

pub(crate) fn read_new_memory(arguments: &Arguments) -> Result<NewMemory> {
    let mut new = NewMemory::new(arguments.required_text("content")?);
    let mut metadata = arguments.object("metadata")?.unwrap_or_default();
    let lists = [arguments.list("tags")?, metadata.list("tags")?];
    new.tags = lists.into_iter().flatten().flatten().collect();
    for source in [arguments, &metadata] {
        new.memory_type = new.memory_type.or(source.text("memory_type")?).or(source.text("type")?);
    }
    for name in ["tags", "memory_type", "type"] {
        metadata.remove(name);
    }
    for name in ["project", "store", "agent_id", "conversation_id", "client_hostname"] {
        match arguments.text(name)? {
            Some(value) if (name, &*value) != ("store", Filter::DEFAULT_STORE) => {
                metadata.set(name, value)
            }
            _ => {}
        }
    }
    new.metadata = metadata.into_values();
    new.supersedes = arguments.text("supersedes")?;
    Ok(new)
}

/// What an agent should know about a text that it has just written.
pub(super) fn notices(stored: &Stored) -> Vec<String> {
    let mut lines = Vec::new();
    for similar in &stored.similar {
        let (key, text) = (&similar.memory.key, preview(&similar.memory.content, 200));
        lines.push(format!("Near duplicate ({:.2}) of {key}: {text}", similar.similarity));
    }
    if !lines.is_empty() {
        lines.push(
            "If this replaces one of those, store it again with `supersedes` set to that hash."
                .into(),
        );
    }
    lines.extend(conflict_notice(stored));
    if let Some(kind) = stored.credential {
        lines.push(format!(
            "Warning: the text looks like it holds a credential ({kind}). If so, tell the user, \
             who can remove it everywhere with `waybook erase`."
        ));
    }
    if let Some(reason) = &stored.keywords_only {
        lines.push(format!("Note: for now it is found by keyword only: {reason}."));
    }
    lines
}
