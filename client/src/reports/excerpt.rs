//! Fits stored texts into a reply: within its size, and without posing as a part of it.

use std::ops::Range;

/// Clients cut or refuse replies that are much longer.
pub(crate) const REPLY_CHARS: usize = 16_000;

/// The starts of the lines by which callers find a reply's hits.
const LABELS: [&str; 3] = ["Hash:", "Chat:", "Book:"];
/// Some readers also end a line at these.
const RARE_LINE_ENDS: [char; 8] =
    ['\u{b}', '\u{c}', '\u{1c}', '\u{1d}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'];

/// `text`, in which no line but the first starts with a label. Such a line is quoted with `>`.
pub(crate) fn as_data(text: &str) -> String {
    let is_line_end = |c| matches!(c, '\n' | '\r') || RARE_LINE_ENDS.contains(&c);
    let is_blank = |c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}';
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive(is_line_end) {
        if LABELS.iter().any(|label| line.trim_start_matches(is_blank).starts_with(label)) {
            match shown.pop() {
                // An escape means the same within JSON, where such an end may stand as it is.
                Some(end) if RARE_LINE_ENDS.contains(&end) => {
                    shown += &format!("\\u{:04x}", u32::from(end))
                }
                Some(end) => shown.extend([end, '>', ' ']),
                None => {}
            }
        }
        shown += line;
    }
    shown
}

/// The most characters that each text may keep, so that together they fit `budget`. Short texts
/// stay whole, and leave what they do not need to the long ones.
pub(crate) fn fair_share(mut lengths: Vec<usize>, mut budget: usize) -> usize {
    lengths.sort_unstable();
    for (index, &length) in lengths.iter().enumerate() {
        let share = budget / (lengths.len() - index);
        if length > share {
            return share;
        }
        budget -= length;
    }
    usize::MAX
}

/// At most `limit` characters of `text`, with the bytes `focus` among them, and `…` where it is cut.
pub(crate) fn excerpt(text: &str, focus: &Range<usize>, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    let room = limit.saturating_sub(2);
    let (before, rest) = text.split_at(text.floor_char_boundary(focus.start));
    let focus_chars = rest[..rest.floor_char_boundary(focus.len())].chars().take(room).count();
    // A third of the spare room goes to what leads up to it, and more if the text ends sooner.
    let lead = ((room - focus_chars) / 3).max(room - rest.chars().take(room).count());
    let start = before.char_indices().rev().take(lead).last().map_or(before.len(), |(at, _)| at);
    let end = text[start..].char_indices().nth(room).map_or(text.len(), |(at, _)| start + at);
    let mark = |is_cut| if is_cut && limit >= 2 { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
}

/// The start of a text, on one line.
pub(crate) fn preview(text: &str, limit: usize) -> String {
    excerpt(text.trim(), &(0..0), limit).replace(['\n', '\r'], " ").replace(RARE_LINE_ENDS, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_texts_leave_room_to_long_ones() {
        assert_eq!(fair_share(vec![10, 500, 500], 110), 50);
        assert_eq!(fair_share(vec![10, 20], 30), usize::MAX);
    }

    #[test]
    fn an_excerpt_keeps_its_focus_and_its_limit() {
        let text = format!("{}key{}", "é".repeat(50), "ü".repeat(50));
        for limit in 0..110 {
            let shown = excerpt(&text, &(100..103), limit);
            assert!(shown.chars().count() <= limit, "{limit}: {shown}");
            assert_eq!(shown.contains("key"), limit >= 5, "{limit}: {shown}");
        }
    }
}
