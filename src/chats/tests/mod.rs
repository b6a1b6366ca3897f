mod devices;
mod importing;
mod readers;
mod searching;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::testing::Device;
use crate::{ChatImport, ChatReport, Filter, Search, Source};

/// A folder of Claude Code's chats.
struct History(TempDir);

/// A request's number, the request, and the answers.
type Said<'a> = (u32, &'a str, &'a [&'a str]);

impl History {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, chat: &str, talk: &[Said<'_>]) -> PathBuf {
        self.write_with(chat, json!({"sessionId": chat}), talk)
    }

    /// Each row gets the fields of `more`.
    fn write_with(&self, name: &str, more: Value, talk: &[Said<'_>]) -> PathBuf {
        let mut text = String::new();
        for &(number, request, answers) in talk {
            let messages =
                [("user", request)].into_iter().chain(answers.iter().map(|it| ("assistant", *it)));
            for (kind, content) in messages {
                let mut row = json!({
                    "type": kind,
                    "uuid": format!("{number:032}"),
                    "timestamp": 1_772_442_000 + 60 * number,
                    "cwd": "/nowhere/tidepool",
                    "message": {"content": content},
                });
                row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
                text += &format!("{row}\n");
            }
        }
        let path = self.path().join(format!("{name}.jsonl"));
        std::fs::write(&path, text).unwrap();
        path
    }
}

impl Device {
    fn take_in(&self, path: &Path) -> ChatReport {
        self.import_chats(&ChatImport::new([path]), &()).unwrap()
    }

    fn talk(&self, chat: &str) -> Vec<String> {
        self.chat(chat).unwrap().1.iter().map(crate::Exchange::text).collect()
    }

    fn chat_ids(&self) -> Vec<String> {
        self.chats(None, usize::MAX).unwrap().0.into_iter().map(|chat| chat.id).collect()
    }

    /// Where each hit stands, best first.
    fn search_chats(&self, query: &str) -> Vec<crate::InChat> {
        let search = Search::new(query).with_filter(Filter::default().with_source(Source::Chats));
        self.search(&search).unwrap().hits.into_iter().map(|hit| hit.chat.unwrap()).collect()
    }

    fn find_chats(&self, query: &str) -> Vec<String> {
        self.search_chats(query).into_iter().map(|place| place.chat.id).collect()
    }

    fn assert_sound(&self) {
        let integrity = self.storage().read(|db| db.integrity(&())).unwrap();
        assert_eq!((integrity.record_fault, integrity.index_fault), (None, None));
    }
}
