//! ChatGPT's export: each chat is a tree, of which the user saw one branch last.

use std::iter::successors;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::json::{items, string, time};
use super::{Reader, Sink, Source, read_chat_per_row};
use crate::Result;
use crate::chats::{Client, Transcript};

/// A citation, or a mark around the words that it is for.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("\u{e200}[^\u{e200}\u{e201}]*\u{e201}|[\u{e200}-\u{e206}]")
        .expect("the pattern is valid")
});

pub(super) struct ChatGpt;

impl Reader for ChatGpt {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| row["mapping"].is_object() && row.get("current_node").is_some())
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        read_chat_per_row(source, sink, chat)
    }
}

fn chat(row: &Value) -> Option<Transcript> {
    let nodes = row["mapping"].as_object()?;
    let mut chat =
        Transcript::new(Client::ChatGpt, row["conversation_id"].as_str().or(row["id"].as_str())?);
    chat.title = string(&row["title"]);
    let node = |id: &Value| nodes.get(id.as_str()?);
    let newest = || nodes.values().max_by_key(|node| time(&node["message"]["create_time"]));
    let branch = successors(node(&row["current_node"]).or_else(newest), |it| node(&it["parent"]));
    // The limit ends a circle of parents.
    for node in Vec::from_iter(branch.take(nodes.len())).into_iter().rev() {
        let (message, content) = (&node["message"], &node["message"]["content"]);
        let is_shown = message["recipient"].as_str().is_none_or(|it| it == "all")
            && message["metadata"]["is_visually_hidden_from_conversation"] != true
            && matches!(content["content_type"].as_str(), Some("text" | "multimodal_text"));
        let parts =
            items(&content["parts"]).filter_map(|part| match part["content_type"].as_str() {
                Some("audio_transcription") => part["text"].as_str(),
                _ => part.as_str(),
            });
        let said = parts.map(|text| MARKUP.replace_all(text, ""));
        let at = time(&message["create_time"]).or_else(|| time(&row["create_time"]));
        match message["author"]["role"].as_str().filter(|_| is_shown) {
            Some("user") => chat.ask(message["id"].as_str(), at, said),
            Some("assistant") => said.for_each(|text| chat.answer(at, &text)),
            _ => {}
        }
    }
    Some(chat)
}
