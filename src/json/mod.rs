//! Parses JSON, and also what Python writes for JSON: `NaN`, `Infinity` and lone surrogates.

mod scanner;

use std::sync::LazyLock;

use regex::{Captures, Regex};
pub(crate) use scanner::Scanner;
use serde_json::Value;

static TEXT_OR_ODD_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<text>"(?:[^"\\]|\\.)*")|NaN|-?Infinity"#));

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(?<lone>\\u[dD][89a-fA-F]..)|\\.")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Returns the value, and whether it had to be repaired: odd numbers become `null`, and lone
/// surrogates the replacement character.
pub(crate) fn parse(json: &str) -> serde_json::Result<(Value, bool)> {
    let error = match serde_json::from_str(json) {
        Ok(value) => return Ok((value, false)),
        Err(error) => error,
    };
    let escape =
        |found: &Captures<'_>| found.name("lone").map_or(&found[0], |_| r"\ufffd").to_owned();
    let repaired = TEXT_OR_ODD_NUMBER.replace_all(json, |found: &Captures<'_>| {
        found
            .name("text")
            .map_or("null".into(), |it| ESCAPE.replace_all(it.as_str(), escape).into_owned())
    });
    serde_json::from_str(&repaired).map(|value| (value, true)).or(Err(error))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_odd_is_changed() {
        let odd = r#"[NaN, -Infinity, "NaN \" NaN", "\ud83d \ud83d\ude80 \ude80 \\ud83d"]"#;
        let expected = json!([null, null, "NaN \" NaN", "\u{fffd} 🚀 \u{fffd} \\ud83d"]);
        assert_eq!(parse(odd).unwrap(), (expected, true));
        assert_eq!(parse("[1]").unwrap(), (json!([1]), false));
        assert!(parse("[NaN").is_err());
    }
}
