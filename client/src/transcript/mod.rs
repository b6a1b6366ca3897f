//! Reads what was asked and done from a client's transcript.

mod claude_code;
mod codex;
mod cursor;
mod gemini;
mod typed;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;
use waybook_core::Work;

/// A transcript can run to gigabytes. The first request is at its start, and the rest at its end.
const HEAD_BYTES: u64 = 1 << 20;
const TAIL_BYTES: u64 = 8 << 20;

/// The clients' rows differ enough for each reader to pass over those of the others.
const READERS: [fn(&Value) -> Vec<Step>; 4] =
    [claude_code::steps, codex::steps, gemini::steps, cursor::steps];

enum Step {
    /// It may hold the client's own notices.
    Request(String),
    Answer(String),
    Edit {
        file: String,
        call: Option<String>,
    },
    /// The call of a tool failed, or was refused.
    Failure {
        call: String,
    },
}

/// Files are named from `folder`. Lines that cannot be read are passed over.
pub(crate) fn read(path: &Path, folder: &Path) -> std::io::Result<Work> {
    let text = ends_of(path)?;
    let rows: Vec<Value> = match serde_json::from_str(&text) {
        Ok(whole) => vec![whole],
        Err(_) => text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
    };
    let (mut work, mut edits) = (Work::default(), Vec::new());
    for step in rows.iter().flat_map(|row| READERS.iter().flat_map(|steps| steps(row))) {
        match step {
            Step::Request(text) => {
                work.requests.extend(typed::typed(&text).filter(|it| !work.requests.contains(it)))
            }
            Step::Answer(text) => {
                work.answers.extend(Some(text).filter(|it| !it.trim().is_empty()))
            }
            Step::Edit { file, call } => edits.push((file, call)),
            Step::Failure { call } => edits.retain(|(_, edit)| edit.as_ref() != Some(&call)),
        }
    }
    work.outcome = work.answers.pop().unwrap_or_default();
    for file in edits.iter().map(|(file, _)| Path::new(file)) {
        let name = file.strip_prefix(folder).unwrap_or(file).display().to_string();
        work.files.extend((!work.files.contains(&name)).then_some(name));
    }
    Ok(work)
}

/// A message's content is a string, or a list of blocks.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["thought"] != true);
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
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
