//! OpenCode: sessions, messages and their parts, as tables in two layouts or as a file each.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::json::{companion, items, patched_files, string, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};

const EDITING_TOOLS: [&str; 5] = ["apply_patch", "edit", "multiedit", "patch", "write"];

/// Tables of the first layout may stay behind, with the same ids.
const LAYOUTS: [(&str, &str); 2] = [
    (
        "session_v2",
        "SELECT json_set(data, '$.id', id, '$.role', type) FROM session_message \
         WHERE session_id = ? AND json_valid(data) ORDER BY seq",
    ),
    (
        "session",
        "SELECT json_set(data, '$.id', id, '$.content', ( \
             SELECT json_group_array(json(data)) FROM ( \
                 SELECT json_remove(data, '$.state.output', '$.state.metadata') AS data FROM part \
                 WHERE message_id = message.id AND json_valid(data) ORDER BY id))) \
         FROM message WHERE session_id = ? AND json_valid(data) ORDER BY time_created, id",
    ),
];

pub(super) struct OpenCode;

impl Reader for OpenCode {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_table("session_v2")
            || ["session", "message", "part"].iter().all(|it| source.has_table(it))
            || source.has_row(|row| row["projectID"].is_string() && row["directory"].is_string())
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        while let Some(session) = source.next_row()? {
            let id: String = string(&session["id"]).unwrap_or_else(|| source.stem());
            let storage = source.path.ancestors().nth(3).unwrap_or(source.path);
            let mut messages = files_in(storage, "message", &id);
            for message in &mut messages {
                let parts = files_in(storage, "part", message["id"].as_str().unwrap_or_default());
                message["content"] = parts.into();
            }
            sink.take(chat(&id, &session, &messages))?;
        }
        let mut seen = HashSet::new();
        for (table, messages) in LAYOUTS {
            if !source.has_table(table) {
                continue;
            }
            let session = format!(
                "SELECT json_object('title', title, 'directory', directory, 'parentID', parent_id) \
                 FROM {table} WHERE id = ?"
            );
            for id in source.ids(&format!("SELECT id FROM {table}"))? {
                if seen.insert(id.clone()) {
                    let session = source.select(&session, &id)?.pop().unwrap_or_default();
                    sink.take(chat(&id, &session, &source.select(messages, &id)?))?;
                }
            }
        }
        Ok(())
    }
}

fn chat(id: &str, session: &Value, messages: &[Value]) -> Transcript {
    let mut chat = Transcript::new(Client::OpenCode, id);
    chat.title = string(&session["title"]).filter(|it: &String| !it.starts_with("New session - "));
    chat.folder = string(&session["directory"]);
    chat.parent = string(&session["parentID"]);
    chat.is_subagent = chat.parent.is_some();
    for message in messages {
        let (parts, at) = (items(&message["content"]), time(&message["time"]["created"]));
        let said = (parts.clone())
            .filter(|it| it["type"] == "text" && it["synthetic"] != true && it["ignored"] != true)
            .chain([message])
            .filter_map(|it| it["text"].as_str());
        match message["role"].as_str() {
            Some("user") => chat.ask(message["id"].as_str(), at, said),
            Some("assistant") if message["summary"] != true => {
                said.for_each(|text| chat.answer(at, text));
                parts.flat_map(edited_files).for_each(|file| chat.edit(file, None));
            }
            _ => {}
        }
    }
    chat
}

fn edited_files(part: &Value) -> impl Iterator<Item = &str> {
    let (tool, input) = (part.get("tool").unwrap_or(&part["name"]), &part["state"]["input"]);
    let is_edit =
        EDITING_TOOLS.iter().any(|it| tool == it) && part["state"]["status"] == "completed";
    let named = input["filePath"].as_str().or(input["path"].as_str());
    named.into_iter().chain(patched_files(&input["patchText"])).filter(move |_| is_edit)
}

/// The objects that belong to `owner`. Their names sort by time.
fn files_in(storage: &Path, kind: &str, owner: &str) -> Vec<Value> {
    let folder = Path::new(owner).file_name().map(|name| storage.join(kind).join(name));
    let entries = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.sort();
    files.iter().map(|file| companion(file)).filter(Value::is_object).collect()
}
