//! Writes Waybook's own export: JSON Lines, with a header, then memories, then links, by key.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use super::waybook::{FORMAT_NAME, FORMAT_VERSION};
use crate::Result;
use crate::error::AtPath;
use crate::model::{Link, Memory, State};
use crate::store::Snapshot;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Line<'a> {
    Header {
        format: &'a str,
        version: u64,
    },
    Memory {
        #[serde(flatten)]
        memory: &'a Memory,
        state: State,
    },
    Link(&'a Link),
}

/// `name` stands for the output in errors.
pub(crate) fn export(db: &Snapshot<'_>, output: &mut dyn Write, name: &Path) -> Result<()> {
    let mut output = BufWriter::new(output);
    let mut write = |line: Line<'_>| {
        let written = serde_json::to_writer(&mut output, &line).map_err(std::io::Error::from);
        written.and_then(|()| output.write_all(b"\n")).at(name)
    };
    write(Line::Header { format: FORMAT_NAME, version: FORMAT_VERSION })?;
    db.for_each_memory(|_, memory| write(Line::Memory { memory: &memory, state: memory.state() }))?;
    db.for_each_link(|link| write(Line::Link(&link)))?;
    output.flush().at(name)
}
