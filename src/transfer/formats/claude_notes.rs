//! Reads Claude Code's memory folders: a Markdown file for each note, and an index of them.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::error::AtPath;
use crate::files::{folder_with_slug, written_at};
use crate::model::{Key, Memory, ProjectOf, Time, limits};
use crate::transfer::{Item, Row, Sink};
use crate::{Error, Result, text};

const FORMAT_NAME: &str = "claude-code";
const INDEX: &str = "MEMORY.md";
/// The first message of a chat names its folder.
const TELLING_LINES: usize = 20;

/// `root` is one such folder, or a project's, or `projects`, or the client's own.
pub(super) fn read(
    root: &Path,
    project_of: ProjectOf,
    now: Time,
    sink: Sink<'_>,
) -> Result<&'static str> {
    let projects =
        [root.into()].into_iter().chain(entries(root)).chain(entries(&root.join("projects")));
    let mut folders = Vec::from_iter(projects.map(|it| it.join("memory")).filter(|it| it.is_dir()));
    if root.ends_with("memory") || root.join(INDEX).exists() {
        folders = vec![root.into()];
    }
    if folders.is_empty() {
        let problem = "it holds no memories of Claude Code or Claude; to read documents, ingest it";
        return Err(Error::unreadable(root, problem));
    }
    for folder in folders {
        let owner =
            folder.canonicalize().at(&folder)?.parent().map(Path::to_owned).unwrap_or_default();
        let project = project_of(worked_in(&owner).as_deref(), None);
        for file in
            entries(&folder).filter(|it| it.is_file() && it.extension() == Some("md".as_ref()))
        {
            let read = note(&file, project.as_deref(), written_at(&file, now)).transpose();
            let Some(item) = read.map(|it| it.map(Item::Memory).map_err(|error| error.to_string()))
            else {
                continue;
            };
            sink(Row { is_undated: true, ..Row::new(file.display().to_string(), item) })?;
        }
    }
    Ok(FORMAT_NAME)
}

/// `None` for a file that says nothing of its own.
fn note(file: &Path, project: Option<&str>, written_at: Time) -> Result<Option<Memory>> {
    static POINTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*([-*] +)?\[[^\]]*\]\([^)]*\.md\)").expect("the pattern is valid")
    });
    let mut whole = String::new();
    text::open(file)?.take(limits::CONTENT_BYTES as u64 * 2).read_to_string(&mut whole).at(file)?;
    let whole = whole.replace("\r\n", "\n");
    let fenced = whole.trim_start().strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    let (properties, body) = fenced.unwrap_or(("", &whole));
    let [name, description, kind] =
        ["name", "description", "type"].map(|it| property(properties, it));
    let is_index = file.ends_with(INDEX);
    let lines =
        Vec::from_iter(body.trim().lines().filter(|line| !(is_index && POINTER.is_match(line))));
    let says_nothing = lines.iter().all(|line| line.trim().is_empty() || line.starts_with('#'));
    if says_nothing && description.is_none() {
        return Ok(None);
    }
    let content =
        [description.unwrap_or_default(), lines.join("\n")].join("\n\n").trim().to_owned();
    let mut memory = Memory::new(Key::of_content(&content), content, written_at);
    let is_about_the_user = kind.as_deref() == Some("user");
    memory.memory_type =
        if is_about_the_user { Some(Memory::PREFERENCE_TYPE.into()) } else { kind };
    memory.metadata.extend(name.map(|it| ("title".into(), it.into())));
    memory.metadata.extend(project.map(|it| ("project".into(), it.into())));
    Ok(Some(memory))
}

/// An agent wrote them, so they are not always YAML.
fn property(properties: &str, name: &str) -> Option<String> {
    let parsed = serde_saphyr::from_str::<Value>(properties).ok();
    let mut lines = properties.lines();
    let as_written = || lines.find_map(|it| it.trim().strip_prefix(name)?.strip_prefix(':'));
    Some(parsed.as_ref().and_then(|it| it[name].as_str()).or_else(as_written)?.trim().into())
}

/// A project's folder is named by a slug, which loses much. Its chats have the path, while they last.
fn worked_in(owner: &Path) -> Option<PathBuf> {
    let chats =
        entries(owner).filter(|it| it.is_file() && it.extension() == Some("jsonl".as_ref()));
    let lines = chats
        .filter_map(|it| text::open(&it).ok())
        .flat_map(|it| it.lines().map_while(Result::ok).take(TELLING_LINES));
    let mut named = lines.filter_map(|line| {
        Some(serde_json::from_str::<Value>(&line).ok()?["cwd"].as_str()?.into())
    });
    let slug = owner.file_name()?.to_str().filter(|it| it.contains('-'));
    named
        .next()
        .or_else(|| folder_with_slug(slug?))
        .or_else(|| Some(slug?.trim_start_matches('-').into()))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths =
        Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
    paths.sort();
    paths.into_iter()
}
