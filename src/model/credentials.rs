//! Recognises text that looks like a secret, to warn of it or to leave it out.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A kind of credential: its name, a lowercase text that every match contains, and its pattern.
const KINDS: [(&str, &str, &str); 12] = [
    ("a private key", "private key", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    ("an AWS access key", "akia", r"\bAKIA[0-9A-Z]{16}\b"),
    ("a GitHub token", "_", r"\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    ("a Slack token", "xox", r"\bxox[abprs]-[A-Za-z0-9-]{10,}"),
    ("a Google API key", "aiza", r"\bAIza[\w-]{30,}"),
    ("an API key", "sk-", r"\bsk-[\w-]{20,}"),
    ("an API key", "k_", r"\b[sr]k_(live|test)_\w{16,}"),
    ("a JSON web token", "eyj", r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    ("a Waybook invite", "waybook1", r"\bwaybook1[\w-]{40,}"),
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

/// Too eager to warn by, but losing a word costs less than keeping a secret.
const SUSPECTS: [&str; 4] = [
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|$)",
    r#"(?i)(pass(word|wd|phrase|code)|pwd|secret|token|(api|access|private)[_ -]?key|credential)\w*["'`*]*(\s*[:=]|\s+(is|was|to)\s)\s*("[^"\n]*"|'[^'\n]*'|\S+)"#,
    r"(?i)(\bbearer|authorization:\s*\w+|--(password|token|secret|api-key))\s+\S+",
    r"(?i)\b(pass(word|wd|phrase|code)|secret|token|key)\s+\S*\d\S*",
];
/// A run of letters and digits this long is taken for random.
const RANDOM_CHARS: usize = 20;
const REMOVED: &str = "[removed]";

/// The text, with every word replaced that may be or hold a credential.
pub(crate) fn without_credentials(text: &str) -> String {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let all = SUSPECTS.iter().chain(KINDS.iter().map(|(.., pattern)| pattern));
        let any = all.map(|pattern| format!("(?:{pattern})")).collect::<Vec<_>>().join("|");
        let whole_words = RegexBuilder::new(&format!(r"\S*?(?:{any})\S*")).unicode(false).build();
        whole_words.expect("the patterns are valid")
    });
    let is_random = |run: &str| {
        run.len() >= RANDOM_CHARS
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let known_removed = ANY.replace_all(text.as_bytes(), REMOVED.as_bytes());
    let mut kept = String::new();
    for spaced in String::from_utf8_lossy(&known_removed).split_inclusive(char::is_whitespace) {
        let (word, space) = spaced.split_at(spaced.trim_end().len());
        let holds_random = word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random);
        kept.extend([if holds_random { REMOVED } else { word }, space]);
    }
    kept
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
            "postgres://app:hunter2@db/app".to_owned(),
            "The wifi password is hunter2".to_owned(),
            format!("API_KEY={filler}"),
        ];
        for (sample, (name, ..)) in samples.iter().zip(KINDS) {
            assert_eq!(credential_in(sample), Some(name), "{sample}");
            let kept = without_credentials(&format!("Try this: {sample}"));
            assert!(kept.starts_with("Try this: ") && kept.ends_with(REMOVED), "{kept}");
        }
    }

    #[test]
    fn what_only_might_be_a_credential_is_left_out_too() {
        for (text, kept) in [
            ("Set the password to swordfish now", "Set the [removed] now"),
            ("DB_PASSWORD='two words' is set", "[removed] is set"),
            ("curl -H 'Authorization: Basic YTpi' it", "curl -H [removed] it"),
            ("Use wJalrXUtnFEMI7K7MDENGbPxRfiCY here", "Use [removed] here"),
            ("a -----BEGIN PRIVATE KEY-----\nMII\n-----END PRIVATE KEY----- b", "a [removed] b"),
            ("Fix src/auth/token_store.rs for Zoë", "Fix src/auth/token_store.rs for Zoë"),
        ] {
            assert_eq!(without_credentials(text), kept);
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
