//! The export of Claude's apps.

use serde_json::Value;

use super::json::{items, string, texts, time};
use super::{Reader, Sink, Source, read_chat_per_row};
use crate::Result;
use crate::chats::{Client, Transcript};

/// What stands for a tool's call where a message has no blocks.
const PLACEHOLDER: &str = "```\nThis block is not supported on your current device yet.\n```";

pub(super) struct Claude;

impl Reader for Claude {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| row["chat_messages"].is_array())
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        read_chat_per_row(source, sink, chat)
    }
}

fn chat(row: &Value) -> Option<Transcript> {
    let mut chat = Transcript::new(Client::Claude, row["uuid"].as_str()?);
    chat.title = string(&row["name"]);
    for message in row["chat_messages"].as_array()? {
        // The flat text holds the model's thinking too.
        let field = if items(&message["content"]).next().is_some() { "content" } else { "text" };
        let said = texts(&message[field]).map(|text| text.replace(PLACEHOLDER, ""));
        let at = time(&message["created_at"]).or_else(|| time(&row["created_at"]));
        match message["sender"].as_str() {
            Some("human") => chat.ask(message["uuid"].as_str(), at, said),
            Some("assistant") => said.for_each(|text| chat.answer(at, &text)),
            _ => {}
        }
    }
    Some(chat)
}
