//! Puts a table's cells into their columns, also where some span several.

use crate::ingest::read::table::{self, Row};
use crate::ingest::read::tidy;

/// Cells reach down only in so many columns, since each row pays for them all.
const MOST_COLUMNS: usize = 64;

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    row: Row,
    /// The columns and rows that the open cell spans.
    cell: Option<(usize, usize)>,
    /// By column: a cell from above, and for how many more rows it holds.
    hanging: Vec<(String, usize)>,
    /// Its header is a column then.
    has_data_in_first_row: bool,
    pub(super) inner_tables: usize,
}

impl Table {
    /// Starts a row or a cell. `text` is that of the cell before.
    pub(super) fn open(&mut self, name: &str, spans: (usize, usize), text: &mut String) {
        if let Some((columns, rows)) = self.cell.take() {
            let start = self.row.len();
            table::add_cell(
                &mut self.row,
                tidy::one_line(&std::mem::take(text)),
                columns,
                self.rows.is_empty(),
            );
            for column in (start..self.row.len().min(MOST_COLUMNS)).filter(|_| rows > 1) {
                self.hanging.resize(self.hanging.len().max(column + 1), <_>::default());
                self.hanging[column] = (table::repeated(&self.row[column]), rows - 1);
            }
        }
        self.has_data_in_first_row |= self.rows.is_empty() && name == "td" && !self.row.is_empty();
        if name != "tr" {
            while let Some((cell, rows @ 1..)) = self.hanging.get_mut(self.row.len()) {
                *rows -= 1;
                self.row.push(cell.clone());
            }
            self.cell = Some(spans);
        } else if !self.row.is_empty() {
            // Those to the right of its last cell end here too.
            let passed = self.hanging.iter_mut().skip(self.row.len());
            passed.for_each(|(_, rows)| *rows = rows.saturating_sub(1));
            self.rows.push(std::mem::take(&mut self.row));
        }
    }

    /// Also tells whether the first row names the columns.
    pub(super) fn finish(mut self, text: &mut String) -> (Vec<Row>, bool) {
        self.open("tr", (1, 1), text);
        (self.rows, !self.has_data_in_first_row)
    }
}
