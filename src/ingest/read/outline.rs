//! Gathers text into sections under its headings.

use super::{Document, Section, table, tidy};
use crate::ingest::problem::Problem;

/// A longer heading is cut in metadata. The text keeps all of it.
const HEADING_CHARS: usize = 120;

#[derive(Default)]
pub(super) struct Outline {
    finished: Vec<Section>,
    /// The open headings with their levels, outermost first.
    headings: Vec<(usize, String)>,
    text: String,
    has_body: bool,
    /// Sections repeat their headings, and rows their columns' names, so a small file can unfold
    /// into a huge one.
    repeated_bytes: usize,
}

impl Outline {
    /// Starts a section. `line` is the heading as it should read in the text.
    pub(super) fn heading(&mut self, level: usize, title: &str, line: &str) {
        let title: String = tidy::one_line(title).chars().take(HEADING_CHARS).collect();
        if title.is_empty() {
            return;
        }
        // A heading with nothing under it says too little alone, so it joins the next section.
        if self.has_body {
            self.finish_section();
        }
        self.headings.retain(|(open, _)| *open < level);
        self.headings.push((level, title));
        self.text.push_str(line);
    }

    pub(super) fn body(&mut self, text: &str) {
        self.has_body |= !text.trim().is_empty();
        self.text.push_str(text);
    }

    /// Text that is too little for a section of its own, and so opens the first.
    pub(super) fn preface(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(super) fn table(&mut self, rows: &[table::Row], has_header: bool) {
        let (names, rows) = match rows.split_first() {
            Some((names, others)) if has_header && table::is_long(rows) => (&names[..], others),
            _ => (&[][..], rows),
        };
        for row in rows {
            if Problem::check_size(self.repeated_bytes).is_ok() {
                let line = table::line(row, names);
                self.repeated_bytes += line.len();
                self.body(&line);
            }
        }
        self.body("\n");
    }

    pub(super) fn is_empty(&self) -> bool {
        self.finished.is_empty() && self.text.trim().is_empty()
    }

    pub(super) fn has_body(&self) -> bool {
        self.has_body || !self.finished.is_empty()
    }

    pub(super) fn finish(mut self) -> Result<Document, Problem> {
        // Headings at the very end have no next section to join.
        match self.finished.last_mut().filter(|_| !self.has_body) {
            Some(last) => last.text += &self.text,
            None => self.finish_section(),
        }
        Problem::check_size(self.repeated_bytes)?;
        Ok(Document { sections: self.finished, ..Document::default() })
    }

    fn finish_section(&mut self) {
        let titles: Vec<_> = self.headings.iter().map(|(_, title)| title.as_str()).collect();
        let heading = (!titles.is_empty()).then(|| titles.join(" > "));
        self.repeated_bytes += heading.as_ref().map_or(0, String::len);
        let text = std::mem::take(&mut self.text);
        if Problem::check_size(self.repeated_bytes).is_ok() {
            self.finished.push(Section { text, heading, page: None });
        }
        self.has_body = false;
    }
}
