//! Codex: every message is there as an event, and again as what the model was sent.

use serde_json::Value;

use super::json::{patched_files, string, texts, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};
use crate::model::Time;

/// Editors put the open files before this.
const REQUEST_MARK: &str = "## My request for Codex:";
/// The sub-agents that the client runs for itself.
const CHORES: [&str; 3] = ["compact", "guardian", "memory_consolidation"];

pub(super) struct Codex;

impl Reader for Codex {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| {
            is_header(row) || row["payload"].is_object() || row["record_type"].is_string()
        })
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        // Events have none of what the client adds for the model, but early files have no events.
        let [mut events, mut sent] =
            [(); 2].map(|()| Transcript::new(Client::Codex, &source.stem()));
        let (mut header, mut title, mut lineage, mut visited) =
            (Value::Null, None, None, Vec::new());
        while let Some(row) = source.next_row()? {
            let payload = row.get("payload").unwrap_or(&row);
            let at = time(&row["timestamp"]).or_else(|| time(&header["timestamp"]));
            let is_inherited = (row["ordinal"].as_u64())
                .is_some_and(|it| Some(it) < header["subagent_history_start_ordinal"].as_u64());
            match row["type"].as_str() {
                // A fork goes on with a copy of its parent's header.
                _ if is_header(&row) => {
                    lineage = string(&payload["forked_from_id"]).or_else(|| string(&payload["id"]));
                    header = if header.is_null() { payload.clone() } else { header };
                }
                _ if is_inherited || row["record_type"].is_string() => {}
                Some("event_msg") if payload["type"] == "thread_name_updated" => {
                    title = string(&payload["thread_name"]);
                }
                Some("event_msg") => take_event(&mut events, at, payload),
                Some(
                    "response_item"
                    | "message"
                    | "reasoning"
                    | "function_call"
                    | "function_call_output",
                ) => {
                    take_message(&mut sent, at, payload);
                    [&mut events, &mut sent].into_iter().for_each(|it| take_patch(it, payload));
                }
                Some("turn_context") => visited.extend(string::<String>(&payload["cwd"])),
                Some("compacted" | "world_state") => {}
                _ => source.count_unknown(),
            }
        }
        let role = &header["source"]["subagent"];
        if CHORES.iter().any(|it| role == it || role["other"] == *it) {
            return Ok(());
        }
        let mut chat = if sent.has_answer() && !events.has_answer() { sent } else { events };
        chat.id = string(&header["id"]).unwrap_or(chat.id);
        (chat.title, chat.is_subagent, chat.folder) =
            (title, !role.is_null(), string(&header["cwd"]));
        let parents = [&role["thread_spawn"]["parent_thread_id"], &header["session_id"]];
        chat.parent =
            parents.into_iter().find_map(string).filter(|it| chat.is_subagent && *it != chat.id);
        (chat.lineage, chat.visited) = (lineage, visited.into_iter().collect());
        chat.branch = string(&header["git"]["branch"]);
        chat.remote = string(&header["git"]["repository_url"]);
        sink.take(chat)
    }
}

fn is_header(row: &Value) -> bool {
    row["type"] == "session_meta" || (row.get("instructions").is_some() && row["id"].is_string())
}

fn take_event(chat: &mut Transcript, at: Option<Time>, event: &Value) {
    let item = if event["type"] == "item_completed" { &event["item"] } else { event };
    let said = texts(&item["message"]).chain(texts(&item["content"]));
    let has_failed =
        item["success"] == false || item["status"].as_str().is_some_and(|it| it != "completed");
    match item["type"].as_str().unwrap_or_default() {
        "user_message" | "UserMessage" => chat.ask(None, at, said.map(without_context)),
        "agent_message" | "AgentMessage" => said.for_each(|text| chat.answer(at, text)),
        "patch_apply_end" | "FileChange" if has_failed => {
            item["call_id"]
                .as_str()
                .or(item["id"].as_str())
                .into_iter()
                .for_each(|it| chat.fail(it));
        }
        "patch_apply_end" | "FileChange" => {
            let changes = item["changes"].as_object().into_iter().flatten();
            changes.for_each(|(file, _)| chat.edit(file, None));
        }
        _ => {}
    }
}

fn take_message(chat: &mut Transcript, at: Option<Time>, item: &Value) {
    match item["role"].as_str() {
        Some("user") => chat.ask(None, at, texts(&item["content"]).map(without_context)),
        Some("assistant") => texts(&item["content"]).for_each(|text| chat.answer(at, text)),
        _ => {}
    }
}

/// The event that ends a patch is often missing.
fn take_patch(chat: &mut Transcript, item: &Value) {
    let Some(call) = item["call_id"].as_str() else { return };
    if item["name"] == "apply_patch" {
        patched_files(&item["input"]).for_each(|file| chat.edit(file, Some(call)));
    } else if item["type"] == "custom_tool_call_output"
        && !texts(&item["output"]).any(|it| it.contains("Success"))
    {
        chat.fail(call);
    }
}

fn without_context(request: &str) -> &str {
    request.split_once(REQUEST_MARK).map_or(request, |(_, typed)| typed)
}
