//! Copilot in VS Code: one document, or a log of changes to one.

use serde_json::Value;

use super::json::{companion, items, path_of, string, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};

/// The fields of a request that are read. The others hold attachments and tools' output.
const REQUEST_FIELDS: [&str; 4] = ["message", "requestId", "response", "timestamp"];

pub(super) struct VsCode;

impl Reader for VsCode {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| {
            let session = if row["kind"] == 0 { &row["v"] } else { row };
            session["requests"].is_array()
                && (session["sessionId"].is_string() || session["responderUsername"].is_string())
        })
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let mut session = Value::Null;
        while let Some(row) = source.next_row()? {
            if apply(&mut session, row).is_none() {
                source.count_unknown();
            }
        }
        let id = string(&session["sessionId"]).unwrap_or_else(|| source.stem());
        let mut chat = Transcript::new(Client::Copilot, &id);
        chat.title = string(&session["customTitle"]);
        let storage = source.path.parent().unwrap_or(source.path);
        chat.folder = path_of(&companion(&storage.with_file_name("workspace.json"))["folder"]);
        for request in items(&session["requests"]) {
            let at = time(&request["timestamp"]).or_else(|| time(&session["creationDate"]));
            chat.ask(request["requestId"].as_str(), at, request["message"]["text"].as_str());
            let parts = Vec::from_iter(items(&request["response"]));
            // A tool's call ends a message.
            for message in parts.split(|part| part["kind"] == "toolInvocationSerialized") {
                chat.answer(at, &String::from_iter(message.iter().filter_map(|part| words(part))));
            }
            let edits = parts.iter().filter(|part| part["kind"] == "textEditGroup");
            for file in edits.filter_map(|part| path_of(&part["uri"])) {
                chat.edit(&file.to_string_lossy(), None);
            }
        }
        sink.take(chat)
    }
}

/// Returns `None` if the row is no change that fits the session.
fn apply(session: &mut Value, mut row: Value) -> Option<()> {
    let Some(kind) = row.get("kind") else {
        *session = row.get("requests").is_some().then_some(row)?;
        return Some(());
    };
    let (kind, value) = (kind.as_u64()?, row.get_mut("v").map(Value::take).unwrap_or_default());
    let path = row["k"].as_array().map_or(&[][..], Vec::as_slice);
    let is_read = match path {
        [list, _, field, ..] if list == "requests" => REQUEST_FIELDS.iter().any(|it| field == it),
        [field, ..] => field == "requests" || field == "customTitle",
        [] => true,
    };
    if !is_read {
        return Some(());
    }
    let target = path.iter().try_fold(session, |parent, step| match (parent, step) {
        (Value::Object(fields), Value::String(name)) => {
            Some(fields.entry(name).or_insert(Value::Null))
        }
        (parent, index) => parent.get_mut(usize::try_from(index.as_u64()?).ok()?),
    })?;
    match kind {
        0 | 1 | 3 => *target = value,
        2 => {
            let mut list = into_items(target.take());
            list.truncate(
                row["i"].as_u64().and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX),
            );
            list.extend(into_items(value));
            *target = list.into();
        }
        _ => return None,
    }
    Some(())
}

fn into_items(list: Value) -> Vec<Value> {
    if let Value::Array(items) = list { items } else { Vec::new() }
}

fn words(part: &Value) -> Option<String> {
    match part["kind"].as_str() {
        // The fence around an edit is all that is left of it.
        None => part["value"].as_str().filter(|it| !is_bare_fence(it)).map(Into::into),
        Some("markdownContent") => part["content"]["value"].as_str().map(Into::into),
        Some("inlineReference") => {
            let target = &part["inlineReference"];
            let file = || path_of(target.get("uri").unwrap_or(target));
            let name = string(&part["name"]).or_else(|| string(&target["name"]));
            let name = name.or_else(|| Some(file()?.file_name()?.to_string_lossy().into_owned()));
            Some(format!("`{}`", name?))
        }
        Some(_) => None,
    }
}

fn is_bare_fence(text: &str) -> bool {
    text.starts_with('\n') && text.contains("```") && text.trim().bytes().all(|it| it == b'`')
}
