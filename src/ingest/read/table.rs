//! Each row of a CSV or TSV file becomes a line of `column: value`, which makes sense alone.
//!
//! Values are never interpreted: dates and numbers stay as they were spelled.

use std::collections::BTreeMap;

use csv::StringRecord;
use regex::Regex;

use super::{Document, tidy};
use crate::ingest::chunk::CELL_GAP;
use crate::ingest::problem::Problem;

/// The likeliest is last, and wins a tie.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// Stands in where a file has one column, so that its commas stay.
const NO_SEPARATOR: u8 = 0x1f;
/// The separator and the column names are judged by this many rows.
const SAMPLE_ROWS: usize = 50;

/// A chunk of the usual size does not end within a paragraph that is this short.
const SHORT_TABLE_CHARS: usize = 400;
const NAME_BYTES: usize = 80;
const WIDEST_CELL: usize = 16;

pub(super) type Row = Vec<String>;

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    let (separator, text) = match text.strip_prefix("sep=").map(str::as_bytes) {
        Some([separator, b'\n', ..]) => (*separator, &text["sep=,".len()..]),
        _ => (separator_of(text), text),
    };
    let text = without_padding(text, separator);
    check_quotes(&text, separator)?;
    let sample: Vec<Row> = rows(&text, separator).take(SAMPLE_ROWS).collect();
    let header = header_of(&sample);

    let mut lines = String::new();
    for (index, row) in rows(&text, separator).enumerate() {
        let names = header.filter(|&header| index > header).map_or(&[][..], |at| &sample[at]);
        if Some(index) != header || index + 1 == sample.len() {
            lines += &line(&row, names);
            Problem::check_size(lines.len())?;
        }
    }
    let mut document = Document::plain(lines);
    if let Some(header @ 1..) = header {
        let names: String = sample[header].join(", ").chars().take(80).collect();
        document.warnings.push(format!(
            "the column names were taken to be \"{names}\"; the rows above them are kept as text"
        ));
    }
    Ok(document)
}

/// Whether a table within a text may be cut, so that each of its rows must name the columns.
pub(super) fn is_long(rows: &[Row]) -> bool {
    let chars = rows.iter().flatten().map(|cell| cell.chars().count() + CELL_GAP.len());
    rows.len() > 1 && chars.sum::<usize>() > SHORT_TABLE_CHARS
}

/// A header's cell names each column that it spans. Any other stands in the first of them.
pub(super) fn add_cell(row: &mut Row, cell: String, columns: usize, is_header: bool) {
    let filler = if is_header { repeated(&cell) } else { String::new() };
    row.push(cell);
    row.extend(std::iter::repeat_n(filler, columns.clamp(1, WIDEST_CELL) - 1));
}

/// What stands in the further places of a cell that spans several. A long text stands only once.
pub(super) fn repeated(cell: &str) -> String {
    if cell.len() <= NAME_BYTES { cell.into() } else { String::new() }
}

pub(super) fn are_names(row: &Row) -> bool {
    row.iter().all(|cell| is_name(cell) && cell.len() <= NAME_BYTES)
}

fn is_name(cell: &str) -> bool {
    cell.is_empty() || cell.contains(char::is_alphabetic)
}

pub(super) fn line(row: &Row, names: &[String]) -> String {
    let labelled = |(column, value): (usize, &String)| match names.get(column) {
        Some(name) if !name.is_empty() => format!("{name}: {value}"),
        _ => value.clone(),
    };
    let filled = row.iter().enumerate().filter(|(_, value)| !value.is_empty());
    filled.map(labelled).collect::<Vec<_>>().join(CELL_GAP) + "\n"
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    // Rows of any length, read from valid UTF-8 in memory, cannot fail.
    builder.from_reader(text.as_bytes()).into_records().flatten()
}

/// The rows that hold anything, without the empty cells at their ends.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    records(text, separator).filter_map(|record| {
        let mut row: Row = record.iter().map(tidy::one_line).collect();
        row.truncate(row.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(row)
    })
}

/// The separator that splits the most rows into the same number of cells.
fn separator_of(text: &str) -> u8 {
    let head = &text[..text.floor_char_boundary(1 << 20)];
    let agreement = |separator| {
        let head = without_padding(head, separator);
        let records = records(&head, separator).filter(|it| !it.as_slice().trim().is_empty());
        let widths: Vec<_> = records.take(SAMPLE_ROWS).map(|record| record.len()).collect();
        let split = widths.iter().copied().filter(|&width| width > 1);
        (split.clone().count() * 2 > widths.len()).then(|| (commonest(split), separator))
    };
    let best = SEPARATORS.into_iter().filter_map(agreement).max_by_key(|(score, _)| *score);
    best.map_or(NO_SEPARATOR, |(_, separator)| separator)
}

/// How often the commonest width occurs, and that width.
fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    widths.for_each(|width| *counts.entry(width).or_insert(0) += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default()
}

/// The first row that spans the table, if it holds names. Titles and comments come before it.
fn header_of(sample: &[Row]) -> Option<usize> {
    let (_, width) = commonest(sample.iter().map(Vec::len).filter(|&width| width > 1));
    let filled = |row: &Row| row.iter().filter(|cell| !cell.is_empty()).count();
    let has_names = |row: &Row| {
        // Years head columns too, but only after a name.
        let is_year = |cell: &String| matches!(cell.parse(), Ok(1900..2100));
        row.iter().enumerate().all(|(column, it)| is_name(it) || (column > 0 && is_year(it)))
    };
    let first = sample.iter().position(|row| row.len() > 1 && filled(row) * 2 > width)?;
    let is_group_row = sample[first][1..].contains(&String::new()) || sample[first].len() < width;
    let has_names_below = |row: &Row| filled(row) >= width && row.iter().all(|it| is_name(it));
    if is_group_row && sample.get(first + 1).is_some_and(has_names_below) {
        return Some(first + 1);
    }
    has_names(&sample[first]).then_some(first)
}

/// Removes the spaces before an opening quote, which would make the quote part of the value.
fn without_padding(text: &str, separator: u8) -> String {
    let separator = regex::escape(&char::from(separator).to_string());
    let quoted = Regex::new(&format!(r#"(?m)(^|{separator}) *("(?:[^"]|"")*"?)"#));
    quoted.expect("the separator is escaped").replace_all(text, "$1$2").into_owned()
}

/// A quote that is never closed would swallow all later rows.
fn check_quotes(text: &str, separator: u8) -> Result<(), Problem> {
    let text = format!("{text}\nend");
    let swallowed = records(&text, separator).last().filter(|last| last.as_slice() != "end");
    let Some(start) = swallowed.as_ref().and_then(StringRecord::position) else { return Ok(()) };
    let reason = format!("a quote in the row at line {} is never closed", start.line());
    Err(Problem::malformed("CSV", reason))
}
