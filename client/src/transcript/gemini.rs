use serde_json::Value;

use super::{Step, texts};

/// What the user named with `@` follows this.
const FILES_MARK: &str = "--- Content from referenced files ---";

/// A row is a message, or holds a list of them. A message is written again as it grows.
pub(super) fn steps(row: &Value) -> Vec<Step> {
    let listed =
        [&row["messages"], &row["$set"]["messages"]].into_iter().filter_map(Value::as_array);
    listed.flatten().chain([row]).flat_map(of_message).collect()
}

fn of_message(message: &Value) -> Vec<Step> {
    let shown = message.get("displayContent").unwrap_or(&message["content"]);
    match message["type"].as_str() {
        Some("user") => {
            let said = String::from_iter(texts(shown));
            Vec::from_iter(said.split(FILES_MARK).next().map(|it| Step::Request(it.into())))
        }
        Some("gemini") => {
            let calls = message["toolCalls"].as_array().into_iter().flatten();
            texts(shown).map(|it| Step::Answer(it.into())).chain(calls.filter_map(edit)).collect()
        }
        _ => Vec::new(),
    }
}

fn edit(call: &Value) -> Option<Step> {
    let is_edit =
        matches!(call["name"].as_str()?, "replace" | "write_file") && call["status"] == "success";
    let file = call["args"]["file_path"].as_str().filter(|_| is_edit)?;
    Some(Step::Edit { file: file.into(), call: None })
}
