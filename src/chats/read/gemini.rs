//! Gemini CLI: one document, or a log in which a message is written again as it grows.

use std::collections::HashMap;

use serde_json::Value;

use super::json::{items, string, texts, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};
use crate::model::Time;

/// What the user named with `@` follows this.
const FILES_MARK: &str = "--- Content from referenced files ---";

pub(super) struct Gemini;

impl Reader for Gemini {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| {
            let has_start = row["projectHash"].is_string() || row["startTime"].is_string();
            items(&row["messages"]).chain([row]).any(|it| it["type"] == "gemini")
                || (row["sessionId"].is_string() && (has_start || row["messages"].is_array()))
        })
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let (mut chat, mut log) = (Transcript::new(Client::Gemini, &source.stem()), Log::default());
        while let Some(row) = source.next_row()? {
            let header = row.get("$set").or(is_header(&row).then_some(&row));
            if let Some(header) = header {
                chat.id = string(&header["sessionId"]).unwrap_or(chat.id);
                chat.title = string(&header["summary"]).or(chat.title);
                chat.is_subagent |= header["kind"] == "subagent";
                if let Some(messages) = header["messages"].as_array() {
                    log = Log::default();
                    messages.iter().for_each(|message| log.write(message));
                }
            } else if let Some(id) = row["$rewindTo"].as_str() {
                log.rewind_to(id);
            } else if row["type"].is_string() {
                log.write(&row);
            } else {
                source.count_unknown();
            }
        }
        let mut folders = source.path.ancestors().skip(1).take(3).enumerate();
        if let Some((depth, chats)) = folders.find(|(_, folder)| folder.ends_with("chats")) {
            let root = std::fs::read_to_string(chats.with_file_name(".project_root"));
            chat.folder = root.ok().map(|it| it.trim().into());
            let parent = source.path.parent().and_then(|it| it.file_name()?.to_str());
            chat.parent = parent.filter(|_| depth > 0).map(Into::into);
            chat.is_subagent |= depth > 0;
        }
        for Message { id, at, kind, text, files } in log.messages {
            match kind.as_str() {
                "user" => chat.ask(id.as_deref(), at, text.split(FILES_MARK).next()),
                "gemini" => chat.answer(at, &text),
                _ => {}
            }
            files.iter().for_each(|file| chat.edit(file, None));
        }
        sink.take(chat)
    }
}

fn is_header(row: &Value) -> bool {
    row["sessionId"].is_string() || row["messages"].is_array()
}

#[derive(Default)]
struct Log {
    messages: Vec<Message>,
    positions: HashMap<String, usize>,
}

struct Message {
    id: Option<String>,
    at: Option<Time>,
    kind: String,
    text: String,
    files: Vec<String>,
}

impl Log {
    fn write(&mut self, row: &Value) {
        let shown = row.get("displayContent").filter(|it| !it.is_null());
        let edits = items(&row["toolCalls"]).filter(|call| {
            (call["name"] == "replace" || call["name"] == "write_file")
                && call["status"] == "success"
        });
        let message = Message {
            id: string(&row["id"]),
            at: time(&row["timestamp"]),
            kind: string(&row["type"]).unwrap_or_default(),
            text: texts(shown.unwrap_or(&row["content"])).collect(),
            files: edits.filter_map(|call| string(&call["args"]["file_path"])).collect(),
        };
        let end = self.messages.len();
        let position =
            message.id.clone().map_or(end, |id| *self.positions.entry(id).or_insert(end));
        match self.messages.get_mut(position) {
            Some(earlier) => *earlier = message,
            None => self.messages.push(message),
        }
    }

    fn rewind_to(&mut self, id: &str) {
        let start = self.positions.get(id).copied().unwrap_or(self.messages.len());
        for id in self.messages.drain(start..).filter_map(|message| message.id) {
            self.positions.remove(&id);
        }
    }
}
