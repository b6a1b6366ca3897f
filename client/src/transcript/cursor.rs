use serde_json::Value;

use super::{Step, between, texts};

/// It does not say whether an edit worked, so none is listed.
pub(super) fn steps(row: &Value) -> Vec<Step> {
    let step = |text: &str| match row["role"].as_str()? {
        "user" => Some(Step::Request(between(text, "user_query").unwrap_or(text).into())),
        "assistant" => Some(Step::Answer(text.trim_end().trim_end_matches("[REDACTED]").into())),
        _ => None,
    };
    texts(&row["message"]["content"]).filter_map(step).collect()
}
