//! Gathers a document's runs into paragraphs and tables.

use super::numbering::{Item, Numbering};
use super::styles::{Styles, outline_level};
use super::xml::{Node, attribute, number};
use crate::ingest::problem::Problem;
use crate::ingest::read::math::Math;
use crate::ingest::read::outline::Outline;
use crate::ingest::read::tidy::Shift;
use crate::ingest::read::{Document, table, tidy};

#[derive(Default)]
pub(super) struct Body {
    styles: Styles,
    numbering: Numbering,
    outline: Outline,
    /// The paragraph so far, or in a table the cell.
    text: String,
    heading_level: Option<usize>,
    item: Item,
    math: Math,
    run: Run,
    /// That of the text before.
    last_run: Run,
    rows: Vec<Vec<String>>,
    cell_columns: usize,
    has_header_row: bool,
    open_tables: usize,
    is_in_text: bool,
}

/// How a run of text is set, as far as that changes its meaning.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Run {
    shift: Option<Shift>,
    is_struck: bool,
}

impl Body {
    pub(super) fn new(styles: Styles, numbering: Numbering) -> Self {
        Self { styles, numbering, ..Self::default() }
    }

    /// All that was visited since the last call.
    pub(super) fn take(&mut self) -> Result<Document, Problem> {
        std::mem::take(&mut self.outline).finish()
    }

    pub(super) fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Open(name, tag) if name == "oMath" || self.math.is_open() => {
                self.math.open(name, attribute(tag, "val"), &mut self.text);
            }
            Node::Close(_) => self.math.close(&mut self.text),
            _ => {}
        }
        self.item.visit(&node);
        let is_on = |tag| !matches!(attribute(tag, "val").as_deref(), Some("0" | "false" | "off"));
        match node {
            Node::Open("r", _) => self.run = Run::default(),
            Node::Open("vertAlign", tag) => {
                self.run.shift = match attribute(tag, "val").as_deref() {
                    Some("superscript") => Some(Shift::Raised),
                    Some("subscript") => Some(Shift::Lowered),
                    _ => None,
                };
            }
            Node::Open("strike" | "dstrike", tag) => self.run.is_struck |= is_on(tag),
            Node::Open("t", _) => self.is_in_text = true,
            Node::Close("t") => self.is_in_text = false,
            Node::Text(text) if self.is_in_text => self.write(text, self.run),
            Node::Open("tab", _) => self.text.push('\t'),
            // A paragraph opens within another where there is a text box.
            Node::Open("br" | "cr" | "p", _) => self.text.push('\n'),
            Node::Open("noBreakHyphen", _) => self.text.push('-'),
            Node::Open("pStyle", tag) => {
                let style = attribute(tag, "val").unwrap_or_default();
                self.heading_level = self.styles.heading_level(&style);
                self.item = self.item.or(self.styles.item(&style));
            }
            Node::Open("outlineLvl", tag) => self.heading_level = outline_level(tag),
            Node::Close("pPr") => {
                let label = self.numbering.next(std::mem::take(&mut self.item));
                self.text.extend(label.map(|label| label + " "));
            }
            Node::Close("p") => self.end_paragraph(),
            Node::Open("tbl", _) => self.open_tables += 1,
            Node::Open("tblHeader", tag) => self.has_header_row |= is_on(tag),
            // A table within a cell is text in that cell.
            Node::Open("tr", _) if self.open_tables == 1 => self.rows.push(Vec::new()),
            Node::Open("gridSpan", tag) if self.open_tables == 1 => {
                self.cell_columns = number(tag, "val").unwrap_or(1)
            }
            Node::Close("tc") if self.open_tables == 1 => {
                let cell = tidy::one_line(&std::mem::take(&mut self.text));
                let (columns, is_header) =
                    (std::mem::take(&mut self.cell_columns), self.rows.len() == 1);
                if let Some(row) = self.rows.last_mut() {
                    table::add_cell(row, cell, columns, is_header);
                }
            }
            Node::Close("tbl") => self.end_table(),
            _ => {}
        }
    }

    fn write(&mut self, text: &str, run: Run) {
        if run.is_struck != self.last_run.is_struck {
            self.text.push_str(tidy::STRUCK);
        }
        if let Some(shift) = run.shift.filter(|_| run.shift != self.last_run.shift) {
            self.text.push_str(shift.sign(&self.text, text));
        }
        self.text.push_str(text);
        self.last_run = run;
    }

    fn end_paragraph(&mut self) {
        self.write("", Run::default());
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

    fn end_table(&mut self) {
        self.open_tables = self.open_tables.saturating_sub(1);
        if self.open_tables == 0 {
            let rows = std::mem::take(&mut self.rows);
            // Few people mark the header, and two columns are as often names with their values.
            let has_header = std::mem::take(&mut self.has_header_row)
                || rows.first().is_some_and(|row| row.len() > 2 && table::are_names(row));
            self.outline.table(&rows, has_header);
        }
    }
}
