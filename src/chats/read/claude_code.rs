//! Claude Code: a row for each block of a message. A file may hold several threads.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::json::{between, items, string, texts, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
const ASIDES: [&str; 3] = ["isApiErrorMessage", "isCompactSummary", "isMeta"];
/// The kinds of row that hold no talk.
const BOOKKEEPING: &str = "agent-color agent-name agent-setting api-request api-request-blob \
    api-request-route api-request-shape atis-latch cost-state file-history-snapshot last-prompt \
    mode permission-mode pr-link progress queue-operation summary system tag tools-used \
    worktree-state";
/// The ids of the agents that the client runs for itself start so.
const CHORES: [&str; 2] = ["acompact", "aprompt_suggestion"];
/// claude-mem's own model is run in this folder.
const OBSERVER: &str = ".claude-mem/observer-sessions";

pub(super) struct ClaudeCode;

impl Reader for ClaudeCode {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| {
            let marks = ["parentUuid", "leafUuid", "isSnapshotUpdate"];
            marks.iter().any(|it| row.get(it).is_some())
                || (row["type"].is_string()
                    && (row["sessionId"].is_string() || row["message"].get("content").is_some()))
        })
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let (mut threads, file) = (Threads::default(), source.stem());
        while let Some(row) = source.next_row()? {
            match row["type"].as_str().unwrap_or_default() {
                "user" | "assistant" | "attachment" => take(threads.of(&row, &file), &row),
                "custom-title" => threads.of(&row, &file).title = string(&row["customTitle"]),
                "ai-title" => {
                    let title = &mut threads.of(&row, &file).title;
                    *title = title.take().or(string(&row["aiTitle"]));
                }
                kind if BOOKKEEPING.split(' ').any(|it| it == kind) => {}
                _ => source.count_unknown(),
            }
        }
        let mut threads = threads.chats.into_values().filter(Thread::is_a_persons);
        threads.try_for_each(|thread| sink.take(thread.chat))
    }
}

#[derive(Default)]
struct Threads {
    chats: BTreeMap<String, Thread>,
    /// Early sub-agents have no id. A thread of theirs is known by its first row.
    first_rows: HashMap<String, String>,
}

struct Thread {
    chat: Transcript,
    rows: usize,
}

impl Threads {
    fn of(&mut self, row: &Value, file: &str) -> &mut Transcript {
        let is_subagent = row["isSidechain"] == true;
        let id = match string(&row[if is_subagent { "agentId" } else { "sessionId" }]) {
            Some(id) => id,
            None if is_subagent => {
                let own: String = string(&row["uuid"]).unwrap_or_else(|| file.into());
                let first = row["parentUuid"].as_str().and_then(|it| self.first_rows.get(it));
                let first = first.unwrap_or(&own).clone();
                self.first_rows.insert(own, first.clone());
                first
            }
            None => file.into(),
        };
        let new = |id: &String| Thread { chat: Transcript::new(Client::ClaudeCode, id), rows: 0 };
        let Thread { chat, rows } = self.chats.entry(id).or_insert_with_key(new);
        *rows += 1;
        chat.is_subagent = is_subagent;
        chat.parent =
            chat.parent.take().or_else(|| string(&row["sessionId"]).filter(|_| is_subagent));
        chat.folder = chat.folder.take().or_else(|| string(&row["cwd"]));
        chat.visited.extend(string::<String>(&row["cwd"]));
        chat.branch = string(&row["gitBranch"]).or(chat.branch.take());
        chat
    }
}

impl Thread {
    fn is_a_persons(&self) -> bool {
        let Self { chat, rows } = self;
        // Some versions record only the greeting with which a warm-up is answered.
        let is_warm_up =
            chat.first_request() == Some("Warmup") || (*rows == 1 && chat.has_answer());
        let is_chore = is_warm_up || CHORES.iter().any(|it| chat.id.starts_with(it));
        let is_observer = chat.folder.as_ref().is_some_and(|it| it.ends_with(OBSERVER));
        !(is_observer || (chat.is_subagent && is_chore))
    }
}

fn take(chat: &mut Transcript, row: &Value) {
    let (id, at) = (row["uuid"].as_str(), time(&row["timestamp"]));
    let (content, attachment) = (&row["message"]["content"], &row["attachment"]);
    let is_aside = ASIDES.iter().any(|it| row[it] == true)
        || row["message"]["model"] == "<synthetic>"
        || row["origin"]["kind"] == "task-notification"
        || row["planContent"].is_string();
    match row["type"].as_str().filter(|_| !is_aside) {
        Some("user") => {
            let failures = items(content).filter(|block| block["is_error"] == true);
            failures
                .clone()
                .filter_map(|it| it["tool_use_id"].as_str())
                .for_each(|it| chat.fail(it));
            let mut blocks = Vec::from_iter(texts(content).map(as_typed));
            blocks.extend(failures.flat_map(|it| texts(&it["content"])).filter_map(objection));
            for (question, choice) in
                row["toolUseResult"]["answers"].as_object().into_iter().flatten()
            {
                chat.answer(at, question);
                blocks.extend(string(choice));
            }
            chat.ask(id, at, blocks);
        }
        Some("assistant") => {
            texts(content).for_each(|text| chat.answer(at, text));
            for call in
                items(content).filter(|it| EDITING_TOOLS.iter().any(|tool| it["name"] == *tool))
            {
                let input = &call["input"];
                if let Some(file) = input["file_path"].as_str().or(input["notebook_path"].as_str())
                {
                    chat.edit(file, call["id"].as_str());
                }
            }
        }
        // It was typed while the agent worked.
        Some(_)
            if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" =>
        {
            chat.ask(id, at, texts(&attachment["prompt"]));
        }
        _ => {}
    }
}

/// Commands are stored as markup.
fn as_typed(text: &str) -> String {
    let part = |tag| between(text, tag).filter(|_| text.trim_start().starts_with('<'));
    match (part("command-name"), part("bash-input")) {
        (Some(command), _) => {
            format!("/{} {}", command.trim_start_matches('/'), part("command-args").unwrap_or(""))
        }
        (None, Some(command)) => format!("!{command}"),
        (None, None) => text.into(),
    }
}

/// What the user said when refusing a tool.
fn objection(result: &str) -> Option<String> {
    let (notice, said) = result.split_once("user said:")?;
    notice.starts_with("The user doesn't want").then(|| said.into())
}
