//! Turns a file of any format into sections of plain text.

mod docx;
mod front_matter;
mod html;
mod json;
mod markdown;
mod math;
mod notebook;
mod outline;
pub(super) mod pdf;
mod table;
#[cfg(test)]
mod tests;
mod tidy;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use front_matter::FrontMatter;

use super::PdfWorker;
use super::format::Format;
use super::problem::Problem;
use crate::{Progress, limits, text};

/// A stretch of a file that no chunk reaches out of.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Section {
    pub(super) text: String,
    /// Its heading, after those that it is under: `Install > Linux`.
    pub(super) heading: Option<String>,
    pub(super) page: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Document {
    pub(super) sections: Vec<Section>,
    pub(super) front_matter: FrontMatter,
    /// What was guessed or left out.
    pub(super) warnings: Vec<String>,
}

impl Document {
    fn plain(text: String) -> Self {
        Self { sections: vec![Section { text, ..Section::default() }], ..Self::default() }
    }
}

pub(super) fn file(
    path: &Path,
    worker: Option<&PdfWorker>,
    progress: &dyn Progress,
) -> Result<Document, Problem> {
    // Opening a pipe or a device could wait forever.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(Problem::NotRegular);
    }
    Problem::check_size(metadata.len().try_into().unwrap_or(usize::MAX))?;
    Format::check(path)?;
    let bytes = within_limit(File::open(path)?)?;
    parse(bytes, Format::of(path).unwrap_or(Format::Text), worker, progress)
}

fn parse(
    bytes: Vec<u8>,
    format: Format,
    worker: Option<&PdfWorker>,
    progress: &dyn Progress,
) -> Result<Document, Problem> {
    if bytes.starts_with(br"{\rtf") {
        return Err(Problem::Unreadable("it is RTF; save it as DOCX or plain text".into()));
    }
    let format = if bytes.starts_with(b"%PDF-") { Format::Pdf } else { format };
    let from_text = |declared, read: fn(&str) -> Result<Document, Problem>| {
        let decoded = text::decode(&bytes, declared)?;
        let mut document = read(&tidy::line_ends(decoded.text))?;
        document.warnings.extend(decoded.doubt);
        Ok::<_, Problem>(document)
    };
    let mut document = match format {
        Format::Text => from_text(None, |text| Ok(Document::plain(text.into()))),
        Format::Markdown => from_text(None, |text| markdown::read(&tidy::text(text))),
        Format::Html => from_text(html::declared_encoding(&bytes), html::read),
        Format::Json => from_text(None, |text| json::read(unfenced(text))),
        Format::Notebook => from_text(None, notebook::read),
        Format::Table => from_text(None, |text| table::read(unfenced(text))),
        Format::Docx => docx::read(&bytes),
        Format::Pdf => pdf::read(bytes, worker, progress),
    }?;
    for section in &mut document.sections {
        section.text = tidy::text(&tidy::without_encoded_data(&section.text));
    }
    document.sections.retain(|section| !section.text.is_empty());
    if document.sections.is_empty() {
        document.warnings.push("no text was found in it".into());
    }
    Ok(document)
}

/// Reads to the end, whatever size a header or the file system had promised.
fn within_limit(source: impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    source.take(limits::INGEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Problem::check_size(bytes.len())?;
    Ok(bytes)
}

/// Data that was copied from a chat often keeps its code fence. Lines keep their numbers.
fn unfenced(text: &str) -> &str {
    let inside = text.trim_end().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.map_or(text, |inside| inside.trim_start_matches(char::is_alphanumeric))
}
