//! Cursor's database: a row for each chat, which lists the rows of its messages.

use std::path::PathBuf;

use serde_json::Value;

use super::json::{embedded, items, path_of, string, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};

const CHATS: &str = "SELECT substr(key, 14) FROM cursorDiskKV \
                     WHERE key > 'composerData:' AND key < 'composerData;'";
const VALUE: &str = "SELECT value FROM cursorDiskKV WHERE key = ?";
const EDITING_TOOLS: [&str; 7] = [
    "MultiEdit",
    "apply_patch",
    "delete_file",
    "edit_file",
    "edit_file_v2",
    "search_replace",
    "write",
];

pub(super) struct CursorDatabase;

impl Reader for CursorDatabase {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_table("cursorDiskKV")
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        for id in source.ids(CHATS)? {
            let Some(header) = source.select(VALUE, &format!("composerData:{id}"))?.pop() else {
                continue;
            };
            if !sink.is_new(&id, &header.to_string())? {
                continue;
            }
            let mut chat = Transcript::new(Client::Cursor, &id);
            (chat.title, chat.lineage) = (string(&header["name"]), Some(id.clone()));
            chat.is_subagent = header["subagentInfo"].is_object();
            chat.parent = string(&header["subagentInfo"]["parentComposerId"]);
            chat.folder = path_of(&header["workspaceIdentifier"]["uri"]);
            // Early versions hold the messages themselves.
            items(&header["conversation"]).for_each(|bubble| take(&mut chat, bubble, &header));
            for bubble in items(&header["fullConversationHeadersOnly"]) {
                let key =
                    format!("bubbleId:{id}:{}", bubble["bubbleId"].as_str().unwrap_or_default());
                source
                    .select(VALUE, &key)?
                    .iter()
                    .for_each(|bubble| take(&mut chat, bubble, &header));
            }
            chat.folder = chat.folder.or_else(|| folder_of_a_file(&header));
            sink.take(chat)?;
        }
        Ok(())
    }
}

fn take(chat: &mut Transcript, bubble: &Value, header: &Value) {
    let at = time(&bubble["createdAt"]).or_else(|| time(&header["createdAt"]));
    let (text, call) = (bubble["text"].as_str().unwrap_or_default(), &bubble["toolFormerData"]);
    chat.folder = chat.folder.take().or_else(|| path_of(&bubble["workspaceUris"][0]));
    match bubble["type"].as_u64() {
        // The same chat in a transcript has no ids, and must get the same keys.
        Some(1) => chat.ask(None, at, [text]),
        Some(2) if bubble["isThought"] != true => chat.answer(at, text),
        _ => {}
    }
    if EDITING_TOOLS.iter().any(|it| call["name"] == *it) && call["status"] == "completed" {
        let (parameters, arguments) = (embedded(&call["params"]), embedded(&call["rawArgs"]));
        let names = [
            &parameters["relativeWorkspacePath"],
            &arguments["file_path"],
            &arguments["target_file"],
        ];
        names
            .into_iter()
            .find_map(Value::as_str)
            .into_iter()
            .for_each(|file| chat.edit(file, None));
    }
}

/// Any folder of a checkout tells its project.
fn folder_of_a_file(header: &Value) -> Option<PathBuf> {
    let edited = header["originalFileStates"].as_object().and_then(|files| files.keys().next());
    let file = edited.map_or_else(
        || header["allAttachedFileCodeChunksUris"][0].clone(),
        |it| it.as_str().into(),
    );
    path_of(&file)?.parent().map(Into::into)
}
