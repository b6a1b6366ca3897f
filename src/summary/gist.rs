//! The few words by which a summary quotes a memory.

use crate::embed::sentences;
use crate::model::Memory;

const MAX_GIST_CHARS: usize = 240;
/// A shorter start, such as "Decided." or "Dr.", says nothing without the next sentence.
const MIN_GIST_CHARS: usize = 20;
/// However long the text, only its start is quoted.
const READ_BYTES: usize = 4000;

/// The first sentence, after the title if there is one.
pub(super) fn gist(memory: &Memory) -> String {
    let mut gist = String::new();
    for point in points(&memory.content) {
        gist = if gist.is_empty() { point } else { format!("{gist} {point}") };
        if gist.chars().count() >= MIN_GIST_CHARS {
            break;
        }
    }
    match memory.title().map(one_line) {
        Some(title) if !gist.starts_with(&title) => shortened(&format!("{title}: {gist}")),
        _ => shortened(&gist),
    }
}

/// A text's sentences, list items and headings, each on one line and without its marker.
pub(crate) fn points(text: &str) -> Vec<String> {
    let text = text.trim_start();
    let mut unwrapped = String::new();
    for line in text[..text.floor_char_boundary(READ_BYTES)].lines().map(str::trim) {
        let unmarked = without_marker(line);
        // A line that starts in lowercase, or follows one that stops mid-sentence, was only wrapped.
        let follows_lowercase = unwrapped.ends_with(|c: char| c.is_lowercase() || c == ',');
        let continues =
            unmarked == line && line.starts_with(char::is_lowercase) && follows_lowercase;
        unwrapped.push(if continues { ' ' } else { '\n' });
        unwrapped += unmarked;
        if line.starts_with('#') && !line.ends_with([':', '.', '?', '!']) {
            unwrapped.push(':');
        }
    }
    sentences(&unwrapped).map(|span| one_line(&unwrapped[span])).collect()
}

/// Cuts at a word, where the text has any.
pub(crate) fn shortened(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(MAX_GIST_CHARS) else { return text.into() };
    let cut = if text[end..].starts_with(' ') { None } else { text[..end].rfind(' ') };
    format!(
        "{}…",
        text[..cut.filter(|&at| at > end / 2).unwrap_or(end)].trim_end_matches([' ', ',', ';'])
    )
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn without_marker(line: &str) -> &str {
    let Some((marker, rest)) = line.split_once(' ') else { return line };
    let is_number = marker.len() <= 3
        && marker.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u8>().is_ok());
    if is_number || marker.chars().all(|c| "#-*•>".contains(c)) {
        rest.trim_start()
    } else {
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Key, Time};

    #[test]
    fn a_gist_is_the_first_thing_that_a_text_says() {
        let long = format!("We chose {}tea.", "very ".repeat(60));
        for (text, expected) in [
            (
                "We chose Postgres 16.2 for billing. It is cheap.",
                "We chose Postgres 16.2 for billing.",
            ),
            (
                "Dr. Vance approved the new ferry plan. Later on.",
                "Dr. Vance approved the new ferry plan.",
            ),
            (
                "# Decision\n\nUse ULIDs for order ids.\nThey sort.",
                "Decision: Use ULIDs for order ids.",
            ),
            (
                "Use ULIDs for all of the\norder ids. They sort.",
                "Use ULIDs for all of the order ids.",
            ),
            (&long, &format!("We chose {}very…", "very ".repeat(45))),
        ] {
            assert_eq!(gist(&Memory::new(Key::of_content(text), text.into(), Time::MIN)), expected);
        }
    }
}
