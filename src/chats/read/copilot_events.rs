//! Copilot's command line, and its agent in VS Code: a log of events.

use super::json::{embedded, string, time};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};

const EDITING_TOOLS: [&str; 5] =
    ["create", "create_file", "edit", "insert_edit_into_file", "replace_string_in_file"];
/// The families of events.
const SUBJECTS: [&str; 8] =
    ["abort", "assistant", "hook", "session", "skill", "subagent", "system", "tool"];

pub(super) struct CopilotEvents;

impl Reader for CopilotEvents {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| row["type"] == "session.start" || row["type"] == "user.message")
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let mut chat = Transcript::new(Client::Copilot, &source.stem());
        while let Some(row) = source.next_row()? {
            let (data, at) = (&row["data"], time(&row["timestamp"]));
            let call = data["toolCallId"].as_str();
            match row["type"].as_str().unwrap_or_default() {
                "session.start" => {
                    chat.id = string(&data["sessionId"]).unwrap_or(chat.id);
                    chat.folder = string(&data["context"]["cwd"]);
                    chat.branch = string(&data["context"]["branch"]);
                }
                "user.message" => chat.ask(row["id"].as_str(), at, data["content"].as_str()),
                "assistant.message" => {
                    chat.answer(at, data["content"].as_str().unwrap_or_default())
                }
                "tool.execution_start"
                    if EDITING_TOOLS.iter().any(|it| data["toolName"] == *it) =>
                {
                    let arguments = embedded(&data["arguments"]);
                    let file = arguments["path"].as_str().or(arguments["filePath"].as_str());
                    file.into_iter().for_each(|file| chat.edit(file, call));
                }
                "tool.execution_complete" if data["success"] == false => {
                    call.into_iter().for_each(|call| chat.fail(call));
                }
                kind if SUBJECTS.iter().any(|it| kind.split('.').next() == Some(it)) => {}
                _ => source.count_unknown(),
            }
        }
        sink.take(chat)
    }
}
