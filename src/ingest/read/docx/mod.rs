//! Word documents: paragraphs, tables and notes, as they read with all tracked changes accepted.

mod body;
mod numbering;
mod styles;
mod xml;

use std::io::Cursor;

use body::Body;
use numbering::Numbering;
use styles::Styles;
use xml::walk;
use zip::ZipArchive;

use super::{Document, within_limit};
use crate::ingest::problem::Problem;
use crate::text;

/// Starts the container in which Word keeps encrypted documents, and those of Word 97.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) fn read(bytes: &[u8]) -> Result<Document, Problem> {
    if bytes.starts_with(COMPOUND_FILE) {
        let problem = "it is encrypted, or in the old .doc format; save a DOCX without a password";
        return Err(Problem::Unreadable(problem.into()));
    }
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(malformed)?;
    let mut package = Package { archive, unpacked_bytes: 0 };
    let styles = Styles::read(&package.part("styles")?.unwrap_or_default())?;
    let numbering = Numbering::read(&package.part("numbering")?.unwrap_or_default())?;
    let mut body = Body::new(styles, numbering);
    let main = match package.part("document")? {
        Some(main) => main,
        // Word on the web saves it under this name.
        None => package.part("document2")?.ok_or_else(|| malformed("it holds no Word document"))?,
    };
    walk(&main, |node| body.visit(node))?;

    let mut document = body.take()?;
    for (part, title) in [("footnotes", "Footnotes"), ("endnotes", "Endnotes")] {
        walk(&package.part(part)?.unwrap_or_default(), |node| body.visit(node))?;
        for mut section in body.take()?.sections {
            section.heading = Some(title.into());
            document.sections.push(section);
        }
    }
    Ok(document)
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    unpacked_bytes: usize,
}

impl Package<'_> {
    fn part(&mut self, name: &str) -> Result<Option<String>, Problem> {
        let part = match self.archive.by_name(&format!("word/{name}.xml")) {
            Err(zip::result::ZipError::FileNotFound) => return Ok(None),
            part => part.map_err(malformed)?,
        };
        Problem::check_size(part.size().try_into().unwrap_or(usize::MAX))?;
        let bytes = within_limit(part)?;
        self.unpacked_bytes += bytes.len();
        Problem::check_size(self.unpacked_bytes)?;
        Ok(Some(text::decode(&bytes, None).map_err(malformed)?.text))
    }
}

fn malformed(reason: impl ToString) -> Problem {
    Problem::malformed("DOCX", reason)
}
