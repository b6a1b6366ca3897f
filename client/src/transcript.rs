//! Reads what was asked and done from one of Claude Code's transcripts.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;
use waybook_core::Work;

/// A transcript can run to gigabytes. The first request is at its start, and the rest at its end.
const HEAD_BYTES: u64 = 1 << 20;
const TAIL_BYTES: u64 = 8 << 20;

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
const ASIDES: [&str; 4] = ["isApiErrorMessage", "isCompactSummary", "isMeta", "isSidechain"];
/// The client writes these in the user's name.
const NOT_TYPED: [&str; 3] = ["<", "[Request interrupted", "Caveat:"];

/// Files are named from `folder`. Lines that cannot be read are passed over.
pub(crate) fn read(path: &Path, folder: &Path) -> std::io::Result<Work> {
    let mut work = Work::default();
    let text = ends_of(path)?;
    let lines = text.lines().filter_map(|it| serde_json::from_str::<Value>(it).ok());
    let is_aside = |line: &Value| {
        ASIDES.iter().any(|it| line[it] == true) || line["message"]["model"] == "<synthetic>"
    };
    for line in lines.filter(|line| !is_aside(line)) {
        let content = &line["message"]["content"];
        let blocks = || content.as_array().into_iter().flatten();
        let texts =
            content.as_str().into_iter().chain(blocks().filter_map(|it| it["text"].as_str()));
        let mut texts = texts.map(str::trim).filter(|text| !text.is_empty());
        if line["type"] == "user" {
            work.requests.extend(texts.filter_map(as_typed));
        } else if line["type"] == "assistant" {
            work.outcome = texts.next_back().map_or(work.outcome, Into::into);
            for file in blocks().filter_map(edited_file) {
                let name = file.strip_prefix(folder).unwrap_or(file).display().to_string();
                work.files.extend((!work.files.contains(&name)).then_some(name));
            }
        }
    }
    Ok(work)
}

/// A command without arguments, such as `/clear`, says nothing about the work.
fn as_typed(text: &str) -> Option<String> {
    let inside = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0.trim()).filter(|it| !it.is_empty())
    };
    if NOT_TYPED.iter().any(|it| text.starts_with(it)) {
        Some(format!("{} {}", inside("command-name")?, inside("command-args")?))
    } else {
        Some(text.into())
    }
}

fn edited_file(block: &Value) -> Option<&Path> {
    let input = &EDITING_TOOLS.contains(&block["name"].as_str()?).then_some(block)?["input"];
    input["file_path"].as_str().or(input["notebook_path"].as_str()).map(Path::new)
}

fn ends_of(path: &Path) -> std::io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let tail = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    if tail > HEAD_BYTES {
        file.seek(SeekFrom::Start(tail))?;
        bytes.push(b'\n');
    }
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}
