//! Word documents: paragraphs, tables and notes, as they read with all tracked changes accepted.

use std::collections::HashMap;
use std::io::Cursor;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::outline::Outline;
use super::{Document, tidy, within_limit};
use crate::ingest::problem::Problem;
use crate::text;

/// Starts the container in which Word keeps encrypted documents, and those of Word 97.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
/// Elements that hold deleted text, a second copy of text, or formatting that no longer applies.
const UNSHOWN: &[&str] = &["Fallback", "del", "moveFrom", "pPrChange", "tabs"];

pub(super) fn read(bytes: &[u8]) -> Result<Document, Problem> {
    if bytes.starts_with(COMPOUND_FILE) {
        let problem = "it is encrypted, or in the old .doc format; save a DOCX without a password";
        return Err(Problem::Unreadable(problem.into()));
    }
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(malformed)?;
    let mut package = Package { archive, unpacked_bytes: 0 };
    let heading_styles = heading_styles(&package.part("styles")?.unwrap_or_default())?;
    let mut body = Body { heading_styles, ..Body::default() };
    let main = match package.part("document")? {
        Some(main) => main,
        // Word on the web saves it under this name.
        None => package.part("document2")?.ok_or_else(|| malformed("it holds no Word document"))?,
    };
    walk(&main, |node| body.visit(node))?;

    let mut document = std::mem::take(&mut body.outline).finish()?;
    for (part, title) in [("footnotes", "Footnotes"), ("endnotes", "Endnotes")] {
        walk(&package.part(part)?.unwrap_or_default(), |node| body.visit(node))?;
        for mut section in std::mem::take(&mut body.outline).finish()?.sections {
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

enum Node<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// Visits what is shown, by local names. Entities that a document defines are never expanded.
fn walk(xml: &str, mut visit: impl FnMut(Node<'_>)) -> Result<(), Problem> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0_usize;
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(tag) if UNSHOWN.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(malformed)?;
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Node::Open(tag.local_name().as_ref(), &tag));
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Node::Close(tag.local_name().as_ref()));
            }
            Event::Text(text) => visit(Node::Text(&text.xml10_content())),
            Event::CData(text) => visit(Node::Text(&text.xml10_content())),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(malformed)? {
                Some(letter) => visit(Node::Text(&letter.to_string())),
                None => visit(Node::Text(resolve_predefined_entity(&entity).unwrap_or_default())),
            },
            Event::Eof if depth > 0 => return Err(malformed("its text is cut off")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.value.into_owned())
}

/// Outline levels count from 0, and 9 means body text.
fn outline_level(tag: &BytesStart<'_>) -> Option<usize> {
    let level: usize = attribute(tag, "val")?.parse().ok()?;
    (level < 9).then(|| level + 1)
}

/// The level of each style that makes a heading. Ids are translated, but built-in names are not.
fn heading_styles(xml: &str) -> Result<HashMap<String, usize>, Problem> {
    let (mut levels, mut style) = (HashMap::new(), None);
    let built_in = |name: String| match name.to_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading ")?.parse().ok().filter(|&level| level <= 9),
    };
    walk(xml, |node| {
        let level = match node {
            Node::Open("style", tag) => {
                style = attribute(tag, "styleId");
                None
            }
            Node::Open("name", tag) => attribute(tag, "val").and_then(built_in),
            Node::Open("outlineLvl", tag) => outline_level(tag),
            _ => None,
        };
        levels.extend(level.and_then(|level| Some((style.take()?, level))));
    })?;
    Ok(levels)
}

#[derive(Default)]
struct Body {
    heading_styles: HashMap<String, usize>,
    outline: Outline,
    /// The paragraph so far, or in a table the cell.
    text: String,
    heading_level: Option<usize>,
    cells: Vec<String>,
    open_tables: usize,
    is_in_text: bool,
}

impl Body {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Open("t", _) => self.is_in_text = true,
            Node::Close("t") => self.is_in_text = false,
            Node::Text(text) if self.is_in_text => self.text.push_str(text),
            Node::Open("tab", _) => self.text.push('\t'),
            // A paragraph opens within another where there is a text box.
            Node::Open("br" | "cr" | "p", _) => self.text.push('\n'),
            Node::Open("noBreakHyphen", _) => self.text.push('-'),
            Node::Open("pStyle", tag) => {
                let style = attribute(tag, "val").unwrap_or_default();
                self.heading_level = self.heading_styles.get(&style).copied();
            }
            Node::Open("outlineLvl", tag) => self.heading_level = outline_level(tag),
            Node::Close("p") => self.end_paragraph(),
            Node::Open("tbl", _) => self.open_tables += 1,
            Node::Close("tc") => self.cells.push(tidy::one_line(&std::mem::take(&mut self.text))),
            Node::Close("tr") => {
                self.outline.body(&(std::mem::take(&mut self.cells).join(" | ") + "\n"));
            }
            Node::Close("tbl") => {
                self.open_tables = self.open_tables.saturating_sub(1);
                self.outline.body("\n");
            }
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let level = self.heading_level.take();
        if self.open_tables > 0 {
            return;
        }
        let paragraph = format!("{}\n\n", std::mem::take(&mut self.text).trim());
        match level {
            Some(level) => self.outline.heading(level, &paragraph, &paragraph),
            None => self.outline.body(&paragraph),
        }
    }
}

fn malformed(reason: impl ToString) -> Problem {
    Problem::malformed("DOCX", reason)
}
