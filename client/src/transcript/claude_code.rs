use serde_json::Value;

use super::{Step, between, texts};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
const ASIDES: [&str; 4] = ["isApiErrorMessage", "isCompactSummary", "isMeta", "isSidechain"];

pub(super) fn steps(row: &Value) -> Vec<Step> {
    let (content, attachment) = (&row["message"]["content"], &row["attachment"]);
    let blocks = content.as_array().into_iter().flatten();
    let is_aside = ASIDES.iter().any(|it| row[it] == true)
        || row["message"]["model"] == "<synthetic>"
        || row["origin"]["kind"] == "task-notification"
        || row["planContent"].is_string();
    match row["type"].as_str().filter(|_| !is_aside) {
        Some("user") => texts(content).map(request).chain(blocks.filter_map(failure)).collect(),
        Some("assistant") => texts(content)
            .map(|it| Step::Answer(it.into()))
            .chain(blocks.filter_map(edit))
            .collect(),
        // It was typed while the agent worked.
        Some("attachment")
            if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" =>
        {
            texts(&attachment["prompt"]).map(request).collect()
        }
        _ => Vec::new(),
    }
}

/// A command without arguments, such as `/clear`, says nothing about the work.
fn request(text: &str) -> Step {
    Step::Request(match (between(text, "command-name"), between(text, "command-args")) {
        (Some(command), Some(arguments)) if !arguments.is_empty() => {
            format!("{command} {arguments}")
        }
        (Some(_), _) => String::new(),
        (None, _) => text.into(),
    })
}

fn edit(block: &Value) -> Option<Step> {
    let input = &EDITING_TOOLS.contains(&block["name"].as_str()?).then_some(block)?["input"];
    let file = input["file_path"].as_str().or(input["notebook_path"].as_str())?.into();
    Some(Step::Edit { file, call: block["id"].as_str().map(Into::into) })
}

fn failure(block: &Value) -> Option<Step> {
    let call = block["tool_use_id"].as_str().filter(|_| block["is_error"] == true)?;
    Some(Step::Failure { call: call.into() })
}
