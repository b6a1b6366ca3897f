//! Keeps stored text from steering a terminal.

use std::fmt::Display;
use std::io::Write;

/// Writes a line to stderr. Unlike `eprintln`, it does not panic if that is closed.
pub(crate) fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(message));
}

/// Shows control characters and direction overrides as escapes.
pub(crate) fn harmless(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().replace("\r\n", "\n").chars() {
        if is_steering(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// Whether a character can move a terminal's cursor, or turn text around.
pub(crate) fn is_steering(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
