//! Reads the memories in an export of Claude: one long text for the account, and one for each of
//! its projects. Each paragraph becomes a memory, under its heading.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::AtPath;
use crate::model::{Key, Memory, Time, limits};
use crate::transfer::{Item, Row, Sink};
use crate::{Error, Result, text};

const FORMAT_NAME: &str = "claude";
pub(super) const MEMORIES: &str = "memories.json";
const PROJECTS: &str = "projects.json";
const ZIP_HEADER: &[u8] = b"PK\x03\x04";

#[derive(Deserialize)]
struct Account {
    conversations_memory: Option<String>,
    project_memories: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Project {
    uuid: String,
    name: String,
}

/// Whether it is the archive, or the file of memories from it.
pub(super) fn is_export(path: &Path) -> bool {
    let mut start = Vec::new();
    let _known_when_it_is_read = text::open(path).map(|it| it.take(200).read_to_end(&mut start));
    let names = String::from_utf8_lossy(&start).replace(char::is_whitespace, "");
    is_archive(path)
        || ["conversations_memory", "project_memories", "account_uuid"]
            .iter()
            .any(|it| names.starts_with(&format!("[{{\"{it}\":")))
}

pub(super) fn read(path: &Path, written_at: Time, sink: Sink<'_>) -> Result<&'static str> {
    let accounts: Vec<Account> = part(path, MEMORIES)?;
    let projects: Vec<Project> = part(path, PROJECTS).unwrap_or_default();
    for Account { conversations_memory, project_memories } in accounts {
        let named = |(id, text): (String, _)| {
            let project = projects.iter().find(|it| it.uuid == id);
            (Some(project.map_or(id, |it| it.name.clone())), text)
        };
        let general = conversations_memory.map(|text| (None, text));
        for (project, text) in
            general.into_iter().chain(project_memories.into_iter().flatten().map(named))
        {
            for (number, (heading, content)) in (1..).zip(paragraphs(&text)) {
                let mut memory = Memory::new(Key::of_content(&content), content, written_at);
                memory.metadata.extend(heading.map(|it| ("title".into(), it.into())));
                memory.metadata.extend(project.clone().map(|it| ("project".into(), it.into())));
                let place = format!(
                    "paragraph {number} of {}",
                    project.as_deref().unwrap_or("the account")
                );
                sink(Row { is_undated: true, ..Row::new(place, Ok(Item::Memory(memory))) })?;
            }
        }
    }
    Ok(FORMAT_NAME)
}

fn paragraphs(text: &str) -> Vec<(Option<&str>, String)> {
    let (mut heading, mut found) = (None, Vec::new());
    let lines = Vec::from_iter(text.lines().map(str::trim_end));
    for mut block in lines.split(|line| line.is_empty() || *line == "---") {
        while let [first, rest @ ..] = block
            && let Some(title) = title_in(first)
        {
            (heading, block) = (Some(title), rest);
        }
        found.extend((!block.is_empty()).then(|| (heading, block.join("\n"))));
    }
    found
}

fn title_in(line: &str) -> Option<&str> {
    let title = line.trim_start_matches('#').trim_matches(['*', ' ']);
    let is_stressed = line.starts_with('*') && line.ends_with('*') && !title.contains('*');
    (line.starts_with('#') || is_stressed).then_some(title)
}

fn is_archive(path: &Path) -> bool {
    let mut header = [0; ZIP_HEADER.len()];
    File::open(path).and_then(|mut it| it.read_exact(&mut header)).is_ok() && header == ZIP_HEADER
}

/// One of the export's files, from the archive or from beside the file of memories.
fn part<T: DeserializeOwned>(path: &Path, name: &str) -> Result<T> {
    let parse = |input: &mut dyn Read| {
        let input = std::io::BufReader::new(input.take(limits::INGEST_BYTES as u64));
        serde_json::from_reader(input)
            .map_err(|error| Error::unreadable(path, format!("{name}: {error}")))
    };
    if !is_archive(path) {
        return parse(&mut text::open(&if name == MEMORIES {
            path.into()
        } else {
            path.with_file_name(name)
        })?);
    }
    let unreadable = |error| Error::unreadable(path, error);
    let mut archive = zip::ZipArchive::new(File::open(path).at(path)?).map_err(unreadable)?;
    let entry = archive
        .file_names()
        .flatten()
        .find(|it| it.rsplit('/').next() == Some(name))
        .map(String::from);
    let problem = format!("it has no {name}; its chats are imported as chats");
    parse(
        &mut archive
            .by_name(&entry.ok_or_else(|| Error::unreadable(path, problem))?)
            .map_err(unreadable)?,
    )
}
