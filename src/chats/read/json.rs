//! What the clients' JSON has in common.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::Time;

/// A larger number is no time in seconds before the year 5000.
const MAX_SECONDS: f64 = 1e11;

/// The items of a list. Anything else has none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

/// A message's content is a string, or a list of blocks of which some are talk.
pub(super) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let is_talk = |block: &&Value| {
        let kind = block["type"].as_str().unwrap_or("text");
        block["thought"] != true && matches!(kind, "text" | "Text" | "input_text" | "output_text")
    };
    let blocks = items(content).filter(is_talk);
    content.as_str().into_iter().chain(blocks.filter_map(|it| it.as_str().or(it["text"].as_str())))
}

/// A string that is not blank.
pub(super) fn string<T: From<String>>(value: &Value) -> Option<T> {
    value.as_str().map(str::trim).filter(|it| !it.is_empty()).map(|it| it.to_owned().into())
}

/// RFC 3339, or seconds or milliseconds since 1970.
pub(super) fn time(value: &Value) -> Option<Time> {
    match value.as_f64() {
        Some(number) if number > MAX_SECONDS => Time::from_seconds(number / 1000.0),
        Some(seconds) => Time::from_seconds(seconds),
        None => value.as_str()?.parse::<jiff::Timestamp>().ok().map(Time::from),
    }
}

/// JSON that is held in a string. `null` if it is none.
pub(super) fn embedded(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |it| serde_json::from_str(it).unwrap_or_default())
}

/// A small file that goes with a history. `null` if it is missing or broken.
pub(super) fn companion(path: &Path) -> Value {
    let file = crate::text::open(path).ok();
    file.and_then(|file| serde_json::from_reader(file).ok()).unwrap_or_default()
}

/// The path of an editor's address, which is a string or an object.
pub(super) fn path_of(address: &Value) -> Option<PathBuf> {
    match address.as_str() {
        Some(address) => url::Url::parse(address).ok()?.to_file_path().ok(),
        None => string(&address["fsPath"]).or_else(|| string(&address["path"])),
    }
}

pub(super) fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The files that a patch in OpenAI's format changes.
pub(super) fn patched_files(patch: &Value) -> impl Iterator<Item = &str> {
    const MARKS: [&str; 4] =
        ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let lines = patch.as_str().unwrap_or_default().lines();
    lines.filter_map(|line| MARKS.iter().find_map(|mark| line.strip_prefix(mark))).map(str::trim)
}
