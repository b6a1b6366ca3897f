//! Tells what the user typed from what a client writes in their name.

/// Elements that are left out whole.
const NOTICES: &str = "bash-input bash-stderr bash-stdout command-message hook_context ide_diagnostics \
    ide_opened_file ide_selection local-command-caveat local-command-stderr local-command-stdout \
    session_context system-reminder task-notification user-prompt-submit-hook";
/// These start a text that is a notice to its end.
const OPENINGS: [&str; 3] =
    ["[Request interrupted", "[SYSTEM NOTIFICATION", "Caveat: The messages below"];
/// What it wraps is the user's.
const PASTE: &str = "pasted_content";

pub(super) fn typed(text: &str) -> Option<String> {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, tag)) = rest.split_once('<') {
        kept += before;
        let name = tag.trim_start_matches('/').split([' ', '>']).next().unwrap_or_default();
        let end = match name {
            PASTE => ">".into(),
            _ if NOTICES.split(' ').any(|it| it == name) && !tag.starts_with('/') => {
                format!("</{name}>")
            }
            _ => {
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
