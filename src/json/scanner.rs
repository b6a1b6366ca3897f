//! Cuts a stream of JSON into values without parsing them, so that a document of any size is read
//! a row at a time, and one odd row spoils no other.

use std::io::{self, BufRead};

pub(crate) struct Scanner<R> {
    input: R,
    /// The number of the line that is being read.
    pub(crate) line: usize,
    /// The most bytes that a row may have.
    limit: usize,
}

impl<R: BufRead> Scanner<R> {
    pub(crate) fn new(input: R, line: usize, limit: usize) -> Self {
        Self { input, line, limit }
    }

    /// The next byte that means something. Commas only separate, so they count as space.
    pub(crate) fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.input.fill_buf()?.first().copied() {
                Some(byte) if byte <= b' ' || byte == b',' => self.pass(byte),
                other => return Ok(other),
            }
        }
    }

    /// Moves past `expected`, if that comes next.
    pub(crate) fn skip(&mut self, expected: u8) -> io::Result<bool> {
        let is_next = self.peek()? == Some(expected);
        if is_next {
            self.pass(expected);
        }
        Ok(is_next)
    }

    /// The next value, or as much of it as a row may have and a byte more. `None` if there is no
    /// whole value here.
    pub(crate) fn value(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.peek()?;
        let (mut value, mut depth, mut in_text, mut is_escaped) =
            (Vec::new(), 0_usize, false, false);
        while let Some(&byte) = self.input.fill_buf()?.first() {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' if in_text => is_escaped = true,
                b'"' => in_text = !in_text,
                _ if in_text => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 0 => depth -= 1,
                b'}' | b']' | b',' | ..=b' ' if depth == 0 => {
                    return Ok(Some(value).filter(|value| !value.is_empty()));
                }
                _ => {}
            }
            self.pass(byte);
            if value.len() <= self.limit {
                value.push(byte);
            }
            if depth == 0 && !in_text && matches!(byte, b'"' | b'}' | b']') {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn pass(&mut self, byte: u8) {
        self.line += usize::from(byte == b'\n');
        self.input.consume(1);
    }
}
