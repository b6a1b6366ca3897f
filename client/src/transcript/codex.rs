use serde_json::Value;

use super::{Step, texts};

/// Editors put the open files before this.
const REQUEST_MARK: &str = "## My request for Codex:";

/// Every message is there twice. The events have none of what the client adds for the model.
pub(super) fn steps(row: &Value) -> Vec<Step> {
    let event = &row["payload"];
    let item = if event["type"] == "item_completed" { &event["item"] } else { event };
    let said = || texts(&item["message"]).chain(texts(&item["content"]));
    let has_failed =
        item["success"] == false || item["status"].as_str().is_some_and(|it| it != "completed");
    match item["type"].as_str().filter(|_| row["type"] == "event_msg") {
        Some("user_message" | "UserMessage") => said()
            .filter_map(|it| it.rsplit(REQUEST_MARK).next())
            .map(|it| Step::Request(it.into()))
            .collect(),
        Some("agent_message" | "AgentMessage") => {
            said().map(|it| Step::Answer(it.into())).collect()
        }
        Some("patch_apply_end" | "FileChange") if !has_failed => {
            let files = item["changes"].as_object().into_iter().flatten();
            files.map(|(file, _)| Step::Edit { file: file.clone(), call: None }).collect()
        }
        _ => Vec::new(),
    }
}
