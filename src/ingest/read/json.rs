//! JSON becomes lines of `path: value`, so that any chunk of it names what its values mean.
//!
//! Keys are sorted and positions in arrays are left out: neither reordering an object nor adding
//! an item changes other lines.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::value::RawValue;

use super::{Document, tidy};
use crate::ingest::problem::Problem;

const MAX_DEPTH: usize = 64;

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    flatten_all(text).or_else(|problem| {
        if problem == Problem::TooLarge {
            return Err(problem);
        }
        let mut document = flatten_all(&strict(text))?;
        document.warnings.push("it is not strict JSON; any comments in it were left out".into());
        Ok(document)
    })
}

/// Reads one value, or several in a row as JSON Lines has them.
fn flatten_all(text: &str) -> Result<Document, Problem> {
    let mut lines = String::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        flatten(value.map_err(malformed)?, "", 0, &mut lines)?;
        lines.push('\n');
    }
    Ok(Document::plain(lines))
}

/// Values stay raw until they are written, so that numbers keep every digit.
fn flatten(value: &RawValue, path: &str, depth: usize, lines: &mut String) -> Result<(), Problem> {
    if depth > MAX_DEPTH {
        return Err(Problem::Unreadable(format!(
            "it nests too deeply: the limit is {MAX_DEPTH} levels"
        )));
    }
    let raw = value.get();
    let is_empty = || raw[1..raw.len() - 1].trim().is_empty();
    if raw.starts_with('{') && !is_empty() {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(raw).map_err(malformed)?;
        let dot = if path.is_empty() { "" } else { "." };
        for (key, member) in members {
            flatten(member, &format!("{path}{dot}{}", tidy::one_line(&key)), depth + 1, lines)?;
        }
    } else if raw.starts_with('[') && !is_empty() {
        for item in serde_json::from_str::<Vec<&RawValue>>(raw).map_err(malformed)? {
            let gap = if item.get().starts_with(['{', '[']) { "\n" } else { "" };
            lines.push_str(gap);
            flatten(item, path, depth + 1, lines)?;
            lines.push_str(gap);
        }
    } else {
        let text = serde_json::from_str::<String>(raw).ok();
        let colon = if path.is_empty() { "" } else { ": " };
        lines.extend([path, colon, text.as_deref().unwrap_or(raw).trim(), "\n"]);
    }
    // Every line repeats its path, so a small file can unfold into a huge text.
    Problem::check_size(lines.len() + path.len())
}

/// Mends the comments and trailing commas of settings files, and Python's `NaN` and `Infinity`.
/// Lines keep their numbers.
fn strict(text: &str) -> String {
    static LENIENCES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"//.*|/\*(?s:.*?)(?:\*/|\z)", r",(\s*[\]}])", r"(NaN|-?Infinity)"].map(|lenience| {
            Regex::new(&format!(r#"("(?:[^"\\]|\\.)*"?)|{lenience}"#))
                .expect("the pattern is valid")
        })
    });
    let [comment, trailing_comma, odd_number] = &*LENIENCES;
    let text = comment.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        Some(string) => string.as_str().to_owned(),
        None => format!(" {}", "\n".repeat(found[0].matches('\n').count())),
    });
    let text = trailing_comma.replace_all(&text, "$1$2");
    let quoted = odd_number.replace_all(&text, |found: &Captures<'_>| match found.get(2) {
        Some(number) => format!("\"{}\"", number.as_str()),
        None => found[0].to_owned(),
    });
    quoted.into_owned()
}

fn malformed(error: serde_json::Error) -> Problem {
    Problem::malformed("JSON", error)
}
