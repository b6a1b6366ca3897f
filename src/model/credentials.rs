//! Recognises text that looks like a secret, so that a reply can warn of it.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A kind of credential: its name, a lowercase text that every match contains, and its pattern.
pub(super) const KINDS: [(&str, &str, &str); 13] = [
    ("a private key", "private key", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    ("an AWS access key", "akia", r"\bAKIA[0-9A-Z]{16}\b"),
    ("a GitHub token", "_", r"\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    ("a Slack token", "xox", r"\bxox[abprs]-[A-Za-z0-9-]{10,}"),
    ("a Google API key", "aiza", r"\bAIza[\w-]{30,}"),
    ("an API key", "sk-", r"\bsk-[\w-]{20,}"),
    ("an API key", "k_", r"\b[sr]k_(live|test)_\w{16,}"),
    ("a JSON web token", "eyj", r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    ("a Waybook invite", "waybook", r"\bwaybook[12][\w-]{40,}"),
    ("a Waybook token", "wb", r"\bwb[a-z]?_\w*[0-9a-f]{48}"),
    ("a password in an address", "://", r"://[^\s:/@]+:[^\s:/@]{3,}@"),
    ("a password", "pass", r#"(?i)pass(word|wd|phrase)["']?(\s*[:=]\s*\S{6,}|\s+is\s+\S*\d\S*)"#),
    ("a secret", "", r#"(?i)(secret|token|api[_ -]?key)\w*["']?\s*[:=]\s*["']?[\w+/.-]{12,}"#),
];

/// Names the first kind of credential that `text` seems to hold.
pub(crate) fn credential_in(text: &str) -> Option<&'static str> {
    static PATTERNS: LazyLock<[std::sync::OnceLock<Option<Regex>>; KINDS.len()]> =
        LazyLock::new(Default::default);
    let lowercase = text.to_ascii_lowercase();
    // A pattern is compiled only once its cue is seen, which spares a short command the time.
    let found = KINDS.iter().zip(&*PATTERNS).find(|((_, cue, pattern), compiled)| {
        let compile = || RegexBuilder::new(pattern).unicode(false).build().ok();
        lowercase.contains(cue)
            && compiled.get_or_init(compile).as_ref().is_some_and(|it| it.is_match(text.as_bytes()))
    });
    found.map(|((name, ..), _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_recognised() {
        let filler = "a1B2".repeat(12);
        let samples = [
            "-----BEGIN OPENSSH PRIVATE KEY-----".to_owned(),
            format!("AKIA{}", "AB12".repeat(4)),
            format!("use ghp_{filler}"),
            format!("xoxb-{filler}"),
            format!("AIza{filler}"),
            format!("key sk-{filler}"),
            format!("sk_live_{filler}"),
            format!("eyJ{filler}.{filler}.{filler}"),
            format!("waybook1{filler}"),
            format!("wb_0a1b_{}", "0a1b".repeat(16)),
            "postgres://app:hunter2@db/app".to_owned(),
            "The wifi password is hunter2".to_owned(),
            format!("API_KEY={filler}"),
        ];
        for (sample, (name, ..)) in samples.iter().zip(KINDS) {
            assert_eq!(credential_in(sample), Some(name), "{sample}");
            let kept = crate::model::without_credentials(&format!("Try this: {sample}"));
            assert!(kept.starts_with("Try this: ") && kept.ends_with("[removed]"), "{kept}");
        }
    }

    #[test]
    fn talk_about_credentials_is_no_credential() {
        for text in [
            "The password is stored in the vault",
            "Rotate the API key every month",
            "See https://example.com:8080/a@b and the risk-assessment-for-the-next-quarter",
        ] {
            assert_eq!(credential_in(text), None, "{text}");
        }
    }
}
