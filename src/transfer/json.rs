//! Streams the rows of a JSON or JSON Lines file, and tells which format they are in.

use std::fmt;
use std::io::{BufRead, Read};
use std::path::Path;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::{Fields, Problem};
use super::{Item, Row, memory_service, waybook};
use crate::error::AtPath;
use crate::model::{Time, limits};
use crate::{Error, Result, text};

const UNKNOWN: &str = "it is neither a Waybook export nor mcp-memory-service's JSON export";

/// How many lines, such as a title, may come before the JSON starts.
const MAX_LEADING_LINES: usize = 10;

type Sink<'a> = &'a mut dyn FnMut(Row) -> Result<()>;
type ReadItem = fn(&mut Fields) -> Result<Item, Problem>;

/// Gives each row to `sink`, and returns the format's name.
pub(super) fn read(path: &Path, now: Time, sink: Sink<'_>) -> Result<&'static str> {
    let mut input = text::open(path)?;
    let mut line = Vec::new();
    let (mut number, mut leading_lines) = (0, 0);
    while !matches!(line.trim_ascii_start().first(), Some(b'{' | b'[')) {
        leading_lines += usize::from(!line.trim_ascii().is_empty());
        number += 1;
        if leading_lines > MAX_LEADING_LINES || !next_line(&mut input, &mut line).at(path)? {
            return Err(Error::unreadable(path, UNKNOWN));
        }
    }
    if serde_json::from_slice::<Value>(&line).is_ok_and(|first| first["kind"].is_string()) {
        read_lines(path, (&line[..]).chain(input), number, now, sink)?;
        Ok(waybook::FORMAT_NAME)
    } else {
        read_document(path, (&line[..]).chain(input), now, sink)?;
        Ok("mcp-memory-service")
    }
}

/// Reads a line, or as much of one as a row may have and a byte more. Returns false at the end.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<bool> {
    line.clear();
    Ok(input.take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', line)? > 0)
}

fn read_lines(
    path: &Path,
    mut input: impl BufRead,
    first_number: usize,
    now: Time,
    sink: Sink<'_>,
) -> Result<()> {
    let mut line = Vec::new();
    for number in first_number.. {
        if !next_line(&mut input, &mut line).at(path)? {
            break;
        }
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n').at(path)?;
        }
        let value = parse(&line);
        let is_header = value.as_ref().map_or(Ok(false), waybook::is_header)?;
        if !is_header && !line.trim_ascii().is_empty() {
            sink(row(format!("line {number}"), value, now, waybook::item))?;
        }
    }
    Ok(())
}

fn read_document(path: &Path, input: impl Read, now: Time, sink: Sink<'_>) -> Result<()> {
    let mut rows = Rows { sink, now, has_list: false, failure: None };
    let mut parser = serde_json::Deserializer::from_reader(std::io::BufReader::new(input));
    let outcome = (&mut rows).deserialize(&mut parser).and_then(|()| parser.end());
    match (rows.failure, outcome) {
        (Some(failure), _) => Err(failure),
        (None, Err(error)) => {
            Err(Error::unreadable(path, format!("it is not valid JSON: {error}")))
        }
        (None, Ok(())) if rows.has_list => Ok(()),
        (None, Ok(())) => Err(Error::unreadable(path, UNKNOWN)),
    }
}

fn parse(json: &[u8]) -> Result<Value, Problem> {
    limits::check_bytes("the row", json.len(), limits::REQUEST_BYTES)
        .map_err(|it| it.to_string())?;
    serde_json::from_slice(json).map_err(|error| format!("it is not valid JSON: {error}"))
}

fn row(place: String, value: Result<Value, Problem>, now: Time, read: ReadItem) -> Row {
    match value.and_then(|value| Fields::new(value, now)) {
        Ok(mut fields) => Row { place, item: read(&mut fields), is_repaired: fields.is_repaired },
        Err(problem) => Row { place, item: Err(problem), is_repaired: false },
    }
}

/// Visits a list of memories, or an object that has one, without holding more than a row.
struct Rows<'a> {
    sink: Sink<'a>,
    now: Time,
    has_list: bool,
    /// The sink's error, which serde cannot carry.
    failure: Option<Error>,
}

impl<'de> DeserializeSeed<'de> for &mut Rows<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Rows<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of memories")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(name) = object.next_key::<String>()? {
            match name.as_str() {
                "memories" => object.next_value_seed(&mut *self)?,
                _ => object.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.has_list = true;
        let mut number = 0;
        while let Some(json) = list.next_element::<Box<RawValue>>()? {
            number += 1;
            let value = parse(json.get().as_bytes());
            let row = row(format!("memory {number}"), value, self.now, memory_service::item);
            if let Err(failure) = (self.sink)(row) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
