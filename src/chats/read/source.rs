//! What a reader reads from: the rows of a JSON file, or a database.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use waybook_sql::{Database, params};

use crate::chats::Transcript;
use crate::error::AtPath;
use crate::files::with_suffix;
use crate::json::{self, Scanner};
use crate::model::limits::CHAT_ROW_BYTES;
use crate::{Error, Result};

/// A file is known by this many rows, or by as many as start in this many bytes.
const TELLING_ROWS: usize = 64;
const TELLING_BYTES: usize = 1 << 20;

const COPY: &str = "copy.db";

pub(crate) trait Sink {
    /// Whether a chat is worth reading, in a file of many. `state` changes whenever it does.
    fn is_new(&mut self, _chat: &str, _state: &str) -> Result<bool> {
        Ok(true)
    }

    fn take(&mut self, chat: Transcript) -> Result<()>;
}

impl<F: FnMut(Transcript) -> Result<()>> Sink for F {
    fn take(&mut self, chat: Transcript) -> Result<()> {
        self(chat)
    }
}

/// What reading a file came to, apart from its chats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) is_known: bool,
    /// Valid JSON that is of no known kind.
    pub(crate) unknown_rows: usize,
    /// Rows that are no JSON, or are too large.
    pub(crate) broken_rows: usize,
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.is_known |= other.is_known;
        self.unknown_rows += other.unknown_rows;
        self.broken_rows += other.broken_rows;
    }
}

type Input<'a> = Box<dyn BufRead + 'a>;

enum Contents<'a> {
    Lines(Input<'a>),
    /// The items of a list, or a document that is spread over lines.
    Values(Scanner<Input<'a>>),
    Database {
        database: Database,
        tables: Vec<String>,
        _copy: Option<TempDir>,
    },
}

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    contents: Contents<'a>,
    rows_ahead: VecDeque<Value>,
    bytes_read: usize,
    tally: Tally,
}

impl<'a> Source<'a> {
    pub(super) fn json(path: &'a Path, input: impl BufRead + 'a) -> Result<Self> {
        let mut source = Self::of(path, Contents::json(input).at(path)?);
        while source.rows_ahead.len() < TELLING_ROWS
            && source.bytes_read < TELLING_BYTES
            && source.read_on()?
        {}
        Ok(source)
    }

    pub(super) fn database(path: &'a Path) -> Result<Self> {
        let unreadable = |error| Error::unreadable(path, error);
        let is_beside = |suffix| with_suffix(path, suffix).exists();
        let copy = (is_beside("-wal") && !is_beside("-shm"))
            .then(|| copy_with_log(path))
            .transpose()
            .at(path)?;
        let mut database = match &copy {
            Some(folder) => Database::open_read_only(&folder.path().join(COPY)),
            None => Database::open_as_guest(path),
        }
        .map_err(unreadable)?;
        let names = "SELECT name FROM sqlite_schema WHERE type = 'table'";
        let tables = database.read(|sql| sql.column(names, params![])).map_err(unreadable)?;
        Ok(Self::of(path, Contents::Database { database, tables, _copy: copy }))
    }

    fn of(path: &'a Path, contents: Contents<'a>) -> Self {
        Self { path, contents, rows_ahead: VecDeque::new(), bytes_read: 0, tally: Tally::default() }
    }

    /// The file's name, which stands in for a chat's id.
    pub(super) fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub(super) fn has_row(&self, is_telling: impl Fn(&Value) -> bool) -> bool {
        self.rows_ahead.iter().any(is_telling)
    }

    pub(super) fn has_table(&self, name: &str) -> bool {
        matches!(&self.contents, Contents::Database { tables, .. } if tables.iter().any(|it| it == name))
    }

    pub(super) fn next_row(&mut self) -> Result<Option<Value>> {
        while self.rows_ahead.is_empty() && self.read_on()? {}
        Ok(self.rows_ahead.pop_front())
    }

    pub(super) fn ids(&mut self, query: &str) -> Result<Vec<String>> {
        Ok(self
            .column(query, params![])?
            .iter()
            .map(|it| String::from_utf8_lossy(it).into())
            .collect())
    }

    /// Runs a query with one parameter, whose one column is JSON.
    pub(super) fn select(&mut self, query: &str, parameter: &str) -> Result<Vec<Value>> {
        let rows = self.column(query, params![parameter])?;
        Ok(rows.iter().flat_map(|row| self.parse(row)).collect())
    }

    pub(super) fn count_unknown(&mut self) {
        self.tally.unknown_rows += 1;
    }

    pub(super) fn known(self) -> Tally {
        Tally { is_known: true, ..self.tally }
    }

    pub(super) fn unknown(self) -> Tally {
        Tally { unknown_rows: self.rows_ahead.len(), ..self.tally }
    }

    /// Clients store text as blobs too.
    fn column(&mut self, query: &str, params: Vec<waybook_sql::Value>) -> Result<Vec<Vec<u8>>> {
        let Contents::Database { database, .. } = &mut self.contents else { return Ok(Vec::new()) };
        let query = format!(
            "WITH found(it) AS ({query}) SELECT CAST(it AS BLOB) FROM found WHERE it IS NOT NULL"
        );
        database
            .read(|sql| sql.column(&query, params))
            .map_err(|it| Error::unreadable(self.path, it))
    }

    /// Returns whether there was more to read.
    fn read_on(&mut self) -> Result<bool> {
        let Some(bytes) = self.contents.next_row().at(self.path)? else { return Ok(false) };
        self.bytes_read += bytes.len();
        let rows = self.parse(&bytes);
        self.rows_ahead.extend(rows);
        Ok(true)
    }

    /// Two processes that write to one file may leave several rows on a line.
    fn parse(&mut self, bytes: &[u8]) -> Vec<Value> {
        let rows = (bytes.len() <= CHAT_ROW_BYTES).then(|| {
            let text = String::from_utf8_lossy(bytes);
            let rows = serde_json::Deserializer::from_str(&text).into_iter();
            rows.collect::<Result<_, _>>().or_else(|_| json::parse(&text).map(|(row, _)| vec![row]))
        });
        rows.and_then(Result::ok).unwrap_or_else(|| {
            self.tally.broken_rows += 1;
            Vec::new()
        })
    }
}

/// A log without its index was left by a crash or a backup, and reading it makes the index.
fn copy_with_log(database: &Path) -> io::Result<TempDir> {
    let folder = TempDir::new()?;
    for suffix in ["", "-wal"] {
        std::fs::copy(
            with_suffix(database, suffix),
            with_suffix(&folder.path().join(COPY), suffix),
        )?;
    }
    Ok(folder)
}

impl<'a> Contents<'a> {
    fn json(mut input: impl BufRead + 'a) -> io::Result<Self> {
        let mut start = Vec::new();
        (&mut input).take(TELLING_BYTES as u64).read_to_end(&mut start)?;
        let first_line = start.trim_ascii().split(|&it| it == b'\n').next().unwrap_or_default();
        let is_by_lines = !matches!(first_line.trim_ascii(), [b'[', ..] | b"{");
        let input: Input<'a> = Box::new(Cursor::new(start).chain(input));
        if is_by_lines {
            return Ok(Self::Lines(input));
        }
        let mut scanner = Scanner::new(input, 1, CHAT_ROW_BYTES);
        scanner.skip(b'[')?;
        Ok(Self::Values(scanner))
    }

    /// Of a row that is too large, only a byte more than the limit.
    fn next_row(&mut self) -> io::Result<Option<Vec<u8>>> {
        match self {
            Self::Lines(input) => {
                let mut line = Vec::new();
                input.take(CHAT_ROW_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
                if line.len() > CHAT_ROW_BYTES && !line.ends_with(b"\n") {
                    input.skip_until(b'\n')?;
                }
                Ok(Some(line).filter(|line| !line.is_empty()))
            }
            Self::Values(scanner) => match scanner.peek()? {
                None | Some(b']') => Ok(None),
                Some(_) => {
                    scanner.value()?.map(Some).ok_or(io::Error::other("its JSON is cut short"))
                }
            },
            Self::Database { .. } => Ok(None),
        }
    }
}
