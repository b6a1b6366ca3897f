use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Memory, Stored};

use crate::ops::{self, Call};
use crate::reports::{conflict_notice, day, preview};

/// Remember one fact for later conversations, agents and machines. Use it when you learn a decision
/// and its reason, a preference, a fix, or anything that the user asks you to remember. Write it to
/// make sense on its own. Never store credentials.
#[derive(Deserialize, JsonSchema)]
// A deleted text is always revived, so `restore_deleted` asks for nothing.
#[schemars(extend("unlisted" = [
    "store", "agent_id", "conversation_id", "client_hostname", "restore_deleted",
]))]
pub(super) struct Arguments(ops::Store);

pub(super) fn run(call: &Call, Arguments(request): Arguments) -> Result<String> {
    let stored = call.store(request)?;
    let mut lines = vec![format!("Memory stored successfully (hash: {})", stored.memory.key)];
    lines.extend(call.shared_book().map(|it| format!("All members of the book {it} get it.")));
    let failure = call.shared_book().and_then(|_| call.sync_status().ok()?.last_error);
    lines.extend(failure.map(|it| format!("For now it waits, since sync fails: {}.", it.message)));
    lines.extend(stored.superseded.iter().map(|old| format!("It supersedes {old}.")));
    lines.extend(notices(call, &stored));
    Ok(lines.join("\n"))
}

/// What an agent should know about a text that it has just written.
pub(super) fn notices(call: &Call, stored: &Stored) -> Vec<String> {
    let mut lines = Vec::new();
    for similar in &stored.similar {
        let (key, text) = (&similar.memory.key, preview(&similar.memory.content, 200));
        lines.push(format!("Near duplicate ({:.2}) of {key}: {text}", similar.similarity));
    }
    for Memory { key, content, created_at, .. } in &stored.may_replace {
        lines.push(format!(
            "It may replace {key} of {}: {}",
            day(*created_at),
            preview(content, 120)
        ));
    }
    if !lines.is_empty() {
        let how = "store it again with `supersedes` set to that hash";
        lines.push(format!("If this replaces one of those, {how}."));
    }
    lines.extend(conflict_notice(stored));
    if let Some(kind) = stored.credential {
        lines.push(call.hints().in_book(&format!(
            "Warning: the text looks like it holds a credential ({kind}). If so, tell the user, \
             who can remove it everywhere with `waybook erase`."
        )));
    }
    if let Some(reason) = &stored.keywords_only {
        lines.push(format!("Note: for now it is found by keyword only: {reason}."));
    }
    lines
}
