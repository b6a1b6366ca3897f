//! Keys, times, figures and texts as people see them.

use waybook_core::{Key, Time};

/// Long enough to be unique among millions, and accepted wherever a key is.
pub(crate) const SHORT_KEY_CHARS: usize = 12;

/// Hashes and UUIDs are shortened. Other imported ids may differ only at their end.
pub(crate) fn short_key(key: &Key) -> &str {
    if key.may_be_shortened() { &key.as_str()[..SHORT_KEY_CHARS] } else { key.as_str() }
}

pub(crate) fn day(time: Time) -> String {
    local(time, "%Y-%m-%d")
}

pub(crate) fn minute(time: Time) -> String {
    local(time, "%Y-%m-%d %H:%M")
}

fn local(time: Time, format: &str) -> String {
    jiff::Timestamp::from(time)
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime(format)
        .to_string()
}

pub(crate) fn on_one_line(text: &str, max_chars: usize) -> String {
    let mut line =
        text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let start: String = line.by_ref().take(max_chars).collect();
    if line.next().is_some() { start + "…" } else { start }
}

pub(crate) fn megabytes(bytes: u64) -> f64 {
    rounded(bytes as f64 / f64::from(1 << 20))
}

pub(crate) fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

pub(crate) fn joined(keys: &[Key], separator: &str) -> String {
    Vec::from_iter(keys.iter().map(Key::as_str)).join(separator)
}
