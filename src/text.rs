//! Opens a text file however it was saved, and gives UTF-8.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Result;
use crate::error::AtPath;

/// Streams a file as UTF-8, without its byte order mark. Invalid UTF-8 is passed on as it is.
pub(crate) fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).at(path)?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    Ok(BufReader::new(decoded))
}
