//! Streams the rows of a JSON or JSON Lines file. Each row's fields tell which format it is in.

use std::io::{BufRead, Read};

use serde_json::Value;

use super::fields::{Fields, Problem, ReadItem};
use super::server_memory::{self, Entities};
use super::{TextFile, memory_service, memorygraph, waybook};
use crate::error::AtPath;
use crate::json::Scanner;
use crate::model::{Metadata, limits};
use crate::transfer::{Row, Sink};
use crate::{Error, Result, text};

const UNKNOWN: &str = "it is no export or database of Waybook, mcp-memory-service, MemoryGraph \
                       or the reference memory server";

/// How many lines, such as a title, may come before the JSON starts.
const MAX_LEADING_LINES: usize = 10;

/// The fields of a document that hold its rows.
const LISTS: [&str; 4] = ["memories", "relationships", "entities", "relations"];

/// An object, and whether it had to be repaired.
type Parsed = Result<(Metadata, bool), Problem>;

/// Gives each row to `sink`, and returns the format's name.
pub(super) fn read(file: &TextFile, sink: Sink<'_>) -> Result<&'static str> {
    let (mut input, mut line) = (text::open(&file.path)?, Vec::new());
    let (mut number, mut leading_lines) = (0, 0);
    while !matches!(line.trim_ascii_start().first(), Some(b'{' | b'[')) {
        leading_lines += usize::from(!line.trim_ascii().is_empty());
        number += 1;
        if leading_lines > MAX_LEADING_LINES || !next_line(&mut input, &mut line).at(&file.name)? {
            return Err(Error::unreadable(&file.name, UNKNOWN));
        }
    }
    let mut reader = Reader { file, sink, format: None, entities: Entities::default() };
    let input = (&line[..]).chain(input);
    if parse(&line).is_ok_and(|(first, _)| shape(&first).is_some()) {
        reader.lines(input, number)?;
    } else {
        reader.documents(&mut Scanner::new(input, number, limits::REQUEST_BYTES))?;
    }
    reader.format.ok_or_else(|| Error::unreadable(&file.name, UNKNOWN))
}

/// Reads a line, or as much of one as a row may have and a byte more. Returns false at the end.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<bool> {
    line.clear();
    Ok(input.take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', line)? > 0)
}

fn parse_value(json: &[u8]) -> Result<(Value, bool), Problem> {
    limits::check_bytes("the row", json.len(), limits::REQUEST_BYTES)
        .map_err(|it| it.to_string())?;
    let json = str::from_utf8(json).or(Err("it is not UTF-8; save the file as that"))?;
    crate::json::parse(json).map_err(|error| format!("it is not valid JSON: {error}"))
}

fn parse(json: &[u8]) -> Parsed {
    match parse_value(json)? {
        (Value::Object(fields), is_repaired) => Ok((fields, is_repaired)),
        _ => Err("it is not a JSON object".into()),
    }
}

/// The format that a row is in, and how to read it.
fn shape(row: &Metadata) -> Option<(&'static str, ReadItem)> {
    let has = |name| row.contains_key(name);
    let is = |kind: &str| !has("content") && row.get("type").is_some_and(|it| it == kind);
    Some(match () {
        () if has("kind") => (waybook::FORMAT_NAME, waybook::item),
        () if has("content_hash") => (memory_service::FORMAT_NAME, memory_service::memory),
        () if has("from_memory_id") => (memorygraph::FORMAT_NAME, memorygraph::relationship),
        () if is("entity") || has("entityType") => {
            (server_memory::FORMAT_NAME, server_memory::entity)
        }
        () if is("relation") || has("relationType") => {
            (server_memory::FORMAT_NAME, server_memory::relation)
        }
        () if has("id") && (has("title") || has("type") && has("content")) => {
            (memorygraph::FORMAT_NAME, memorygraph::node)
        }
        () if has("content") => (memory_service::FORMAT_NAME, memory_service::memory),
        () => return None,
    })
}

struct Reader<'a> {
    file: &'a TextFile,
    sink: Sink<'a>,
    /// That of the first row.
    format: Option<&'static str>,
    entities: Entities,
}

impl Reader<'_> {
    fn lines(&mut self, mut input: impl BufRead, first_number: usize) -> Result<()> {
        let mut line = Vec::new();
        for number in first_number.. {
            if !next_line(&mut input, &mut line).at(&self.file.name)? {
                break;
            }
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n').at(&self.file.name)?;
            }
            if line.iter().any(|&byte| byte > b' ') {
                self.row(number, None, parse(&line))?;
            }
        }
        Ok(())
    }

    /// Reads lists of rows, objects that hold such lists, and rows that spread over several lines.
    fn documents(&mut self, json: &mut Scanner<impl BufRead>) -> Result<()> {
        let mut has_lists = false;
        while self.looked(json.peek())?.is_some() {
            if self.looked(json.skip(b'['))? {
                has_lists = true;
                self.list(json, "the list")?;
            } else {
                has_lists |= self.object(json)?;
            }
        }
        // An export of nothing is still an export.
        self.format = self.format.or(has_lists.then_some("json"));
        Ok(())
    }

    /// Returns whether the object held lists of rows, rather than being a row.
    fn object(&mut self, json: &mut Scanner<impl BufRead>) -> Result<bool> {
        let (line, mut has_lists, mut own_fields) = (json.line, false, Vec::new());
        self.expect(json, b'{')?;
        while !self.looked(json.skip(b'}'))? {
            let name = self.value(json)?;
            self.expect(json, b':')?;
            let list = LISTS.into_iter().find(|list| name == format!("\"{list}\"").as_bytes());
            if let Some(list) = list
                && self.looked(json.skip(b'['))?
            {
                has_lists = true;
                self.list(json, list)?;
                continue;
            }
            let value = self.value(json)?;
            if own_fields.len() <= limits::REQUEST_BYTES {
                let separator: &[u8] = if own_fields.is_empty() { b"" } else { b"," };
                own_fields.extend([separator, &name, b":", &value].concat());
            }
        }
        if !has_lists {
            self.row(line, None, parse(&[b"{", &own_fields[..], b"}"].concat()))?;
        }
        Ok(has_lists)
    }

    fn list(&mut self, json: &mut Scanner<impl BufRead>, name: &str) -> Result<()> {
        for number in 1.. {
            if self.looked(json.skip(b']'))? {
                break;
            }
            let line = json.line;
            self.row(line, Some((number, name)), parse(&self.value(json)?))?;
        }
        Ok(())
    }

    fn row(&mut self, line: usize, in_list: Option<(usize, &str)>, parsed: Parsed) -> Result<()> {
        let place = match in_list {
            Some((number, list)) => format!("line {line}, item {number} of {list}"),
            None => format!("line {line}"),
        };
        let known = parsed.and_then(|(values, is_repaired)| match shape(&values) {
            Some((format, read)) => Ok((values, is_repaired, format, read)),
            None => Err("it has no content, and is no link".into()),
        });
        let (values, is_repaired, format, read) = match known {
            Ok(known) => known,
            Err(problem) => {
                let item = Err(problem);
                return (self.sink)(Row::new(place, item));
            }
        };
        self.format.get_or_insert(format);
        if waybook::is_header(&values)? {
            return Ok(());
        }
        let mut row = Fields::new(values, self.file.written_at, is_repaired).into_row(place, read);
        if format == server_memory::FORMAT_NAME {
            self.entities.keep_apart(&mut row);
        }
        (self.sink)(row)
    }

    fn value(&self, json: &mut Scanner<impl BufRead>) -> Result<Vec<u8>> {
        self.looked(json.value())?.ok_or_else(|| self.broken(json.line, "a whole value"))
    }

    fn expect(&self, json: &mut Scanner<impl BufRead>, byte: u8) -> Result<()> {
        let is_there = self.looked(json.skip(byte))?;
        is_there.then_some(()).ok_or_else(|| self.broken(json.line, &format!("`{}`", byte as char)))
    }

    fn looked<T>(&self, outcome: std::io::Result<T>) -> Result<T> {
        outcome.at(&self.file.name)
    }

    fn broken(&self, line: usize, expected: &str) -> Error {
        let problem = format!("it is not valid JSON, or is cut off: line {line} lacks {expected}");
        Error::unreadable(&self.file.name, problem)
    }
}
