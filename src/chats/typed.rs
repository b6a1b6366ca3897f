//! Tells what the user typed from what a client writes in their name.

/// Elements that are left out whole.
const NOTICES: &str = "bash-stderr bash-stdout command-message environment_context hook_context \
    ide_diagnostics ide_opened_file ide_selection local-command-caveat local-command-stderr \
    local-command-stdout recommended_plugins session_context subagent_notification \
    system-reminder task-notification turn_aborted user-prompt-submit-hook user_instructions";
/// These start a text that is a notice to its end.
const OPENINGS: [&str; 8] = [
    "# AGENTS.md instructions",
    "Caveat: The messages below",
    "Full transcript available at: ",
    "Operation stopped by hook: ",
    "Read the output file to retrieve the result: ",
    "The user wants to clarify these questions.",
    "[Request interrupted",
    "[SYSTEM NOTIFICATION",
];
/// What it wraps is the user's.
const PASTE: &str = "pasted_content";

pub(super) fn typed(text: &str) -> Option<String> {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, tag)) = rest.split_once('<') {
        kept += before;
        let end = match NOTICES.split(' ').find(|name| is_named(tag, name)) {
            Some(name) => format!("</{name}>"),
            None if is_named(tag.strip_prefix('/').unwrap_or(tag), PASTE) => ">".into(),
            None => {
                (kept, rest) = (kept + "<", tag);
                continue;
            }
        };
        match tag.split_once(&end) {
            Some((_, after)) => rest = after,
            // Only a user would name one without closing it.
            None => (kept, rest) = (kept + "<" + tag, ""),
        }
    }
    let kept = (kept + rest).trim().to_owned();
    (!kept.is_empty() && !OPENINGS.iter().any(|it| kept.starts_with(it))).then_some(kept)
}

fn is_named(tag: &str, name: &str) -> bool {
    tag.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '>']))
}
