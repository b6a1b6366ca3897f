//! Reads claude-mem's database. Its prompts are left out, since an import of the chats has them.

use super::fields::{Fields, Problem};
use crate::model::{Key, Memory};
use crate::transfer::Item;

pub(super) const FORMAT_NAME: &str = "claude-mem";

const SUMMARY_PARTS: [(&str, &str); 6] = [
    ("request", "Asked"),
    ("investigated", "Looked into"),
    ("learned", "Learned"),
    ("completed", "Done"),
    ("next_steps", "Next"),
    ("notes", "Notes"),
];

pub(super) fn observation(fields: &mut Fields) -> Result<Item, Problem> {
    let mut lines = Vec::new();
    for name in ["title", "subtitle", "narrative", "text"] {
        let line = fields.filled_text(name)?.filter(|it| !lines.contains(it));
        lines.extend(line);
    }
    lines.extend(fields.list("facts").iter().map(|fact| format!("- {fact}")));
    let mut memory = dated(fields, &lines)?;
    (memory.memory_type, memory.tags) = (fields.filled_text("type")?, fields.set("concepts"));
    let files = Some(fields.list("files_modified")).filter(|files| !files.is_empty());
    memory.metadata.extend(files.map(|files| ("files_modified".into(), files.into())));
    Ok(Item::Memory(memory))
}

pub(super) fn summary(fields: &mut Fields) -> Result<Item, Problem> {
    let mut lines = Vec::new();
    for (name, label) in SUMMARY_PARTS {
        lines.extend(fields.filled_text(name)?.map(|text| format!("{label}: {text}")));
    }
    let memory_type = Some(Memory::WORK_NOTE_TYPE.into());
    Ok(Item::Memory(Memory { memory_type, ..dated(fields, &lines)? }))
}

fn dated(fields: &mut Fields, lines: &[String]) -> Result<Memory, Problem> {
    let time = fields.time("created_at_epoch")?.or(fields.time("created_at").ok().flatten());
    let (content, time) = (lines.join("\n"), time.unwrap_or_else(|| fields.stand_in_time()));
    let mut memory = Memory::new(Key::of_content(&content), content, time);
    memory.metadata.extend(fields.filled_text("project")?.map(|it| ("project".into(), it.into())));
    Ok(memory)
}
