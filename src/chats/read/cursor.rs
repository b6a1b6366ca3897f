//! Cursor's transcripts. They have no times, and do not say whether an edit worked.

use super::json::{between, texts};
use super::{Reader, Sink, Source};
use crate::Result;
use crate::chats::{Client, Transcript};
use crate::files::folder_with_slug;

pub(super) struct Cursor;

impl Reader for Cursor {
    fn knows(&self, source: &Source<'_>) -> bool {
        source.has_row(|row| row["role"].is_string() && row["message"]["content"].is_array())
    }

    fn read(&self, source: &mut Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let mut chat = Transcript::new(Client::Cursor, &source.stem());
        while let Some(row) = source.next_row()? {
            let blocks = Vec::from_iter(texts(&row["message"]["content"]));
            match row["role"].as_str() {
                Some("user") => {
                    let typed =
                        Vec::from_iter(blocks.iter().filter_map(|it| between(it, "user_query")));
                    chat.ask(None, None, if typed.is_empty() { blocks } else { typed });
                }
                Some("assistant") => {
                    for text in blocks {
                        chat.answer(None, text.trim_end().trim_end_matches("[REDACTED]"));
                    }
                }
                _ if row["type"] == "turn_ended" => {}
                _ => source.count_unknown(),
            }
        }
        let subagents = source.path.parent().filter(|it| it.ends_with("subagents"));
        chat.parent = subagents.and_then(|it| Some(it.parent()?.file_name()?.to_str()?.into()));
        chat.is_subagent = subagents.is_some();
        let transcripts = source.path.ancestors().find(|it| it.ends_with("agent-transcripts"));
        let slug = transcripts.and_then(|it| it.parent()?.file_name()?.to_str());
        chat.folder = slug.and_then(folder_with_slug);
        chat.visited.extend(slug.filter(|_| chat.folder.is_none()).map(Into::into));
        chat.lineage = Some(chat.id.clone());
        sink.take(chat)
    }
}
