//! Refuses JSON that would take many times its size in memory, before it is parsed.

use waybook_core::{Error, Result, limits};

pub(crate) fn check(json: &[u8]) -> Result<()> {
    let (mut values, mut objects, mut is_in_string) = (0, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => _ = bytes.next(),
            (b',' | b'[', false) => values += 1,
            (b'{', false) => objects += 1,
            _ => {}
        }
    }
    check_count(objects, limits::REQUEST_OBJECTS, "objects").and(check_values(values))
}

pub(crate) fn check_values(count: usize) -> Result<()> {
    check_count(count, limits::REQUEST_VALUES, "values")
}

fn check_count(count: usize, limit: usize, unit: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::TooLarge { what: "the request", limit: format!("{limit} {unit}") })
}
