//! Takes out of a text whatever may be a credential. Losing a word costs less than keeping a secret.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::credentials::{KINDS, credential_in};

const REMOVED: &str = "[removed]";

/// A run of letters and digits this long may be random.
const RANDOM_CHARS: usize = 20;

/// Words after which even a plain word is a secret, and words after which a long one is.
const PASSWORD: &str = r"pass(wor[dt]|wd|code)\w*|(\b|_)(pass|pwd?|pin|cvv|creds|credentials?)\b";
const TOKEN: &str = r"(secret|token)s?(_\w+)?|_key|(api|access|private|secret)[ -]?key";
/// Between such a word and its value: `":`, `>`, ` is`, ` for the staging box was`.
const LINK: &str =
    r#"["'`*]*((\s+(for|of|on)(\s+\S+){1,4}?)?(\s*[:=>]|\s+(is|was)\b:?)|\s+to\s)(\*+\s)?\s*"#;
const QUOTED: &str = r#""[^"\n]*"|'[^'\n]*'|`[^`\n]*`"#;

const OTHER_FORMS: [&str; 10] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.*?)-----END [A-Z ]*-----|(\s+\S{16,})*)",
    r"(?i)pass ?phrase\W*(:|=|is\b|was\b)[^\n]+",
    r"(?i)\bbearer\s+\S{8,}|authorization:\s*((basic|digest|token|api-?key)\s[^\n']+|\S{12,})|cookie:\s*\S+=[^\n']+",
    r#"(?i)(\bpassword|identified by)\s+("[^"\n]*"|'[^'\n]*')|\blogin \S+ password \S+"#,
    r"(?i)\|\s*password\s*\|\s*\S+|\bpassword's \S+|://[^\s:/@]{12,}@|_auth\s*=\s*\S{8,}",
    r"(?i)--(password|token|secret|api-key)\s+\S+|\B(-u|--user)\s*\S+:\S+",
    r"\b(mysql\w*|sshpass|login|redis-cli)\b[^\n]*?\s-[pa]\s?\S+",
    r"(?i)\b(pass(wor[dt]|wd|code)|secret|token|key|cvv|pin)\s+\S*\d\S*",
    r"(?i)://[^\s:/@]*:\S+@|[?&](key|sig|signature|auth|code)=",
    r"\b\d{4}([ -]?\d{4}){3}\b",
];

/// Talk about code that has the form of a secret, with the few letters before it.
const HARMLESS: &str = r"(?ix) (tests?|checks?|---) \s pass: \s* \S+ $
    | \b (foreign|primary|sort|partition|cache)_key \W+ [a-z_.]+ \W* $
    | \b (pin|pass) \s to \s \S+ $
    | \s (is|was) \s (hashed|stored|required|refreshed|expired|encrypted|missing|invalid) \W* $";
const LETTERS_BEFORE: usize = 8;

/// The text, with every word replaced that may be or hold a credential.
pub(crate) fn without_credentials(text: &str) -> String {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let named = [
            format!(r"(?i)({PASSWORD}){LINK}({QUOTED}|\S+)"),
            format!(r"(?i)({TOKEN}){LINK}({QUOTED}|\S{{8,}})"),
        ];
        let known = KINDS.map(|(.., pattern)| pattern);
        let all = OTHER_FORMS.into_iter().chain(named.iter().map(String::as_str)).chain(known);
        let any = all.map(|pattern| format!("(?:{pattern})")).collect::<Vec<_>>().join("|");
        let whole_words = RegexBuilder::new(&format!(r"\S*?(?:{any})\S*")).unicode(false).build();
        whole_words.expect("the patterns are valid")
    });
    static KEPT: LazyLock<Regex> = LazyLock::new(|| {
        RegexBuilder::new(HARMLESS).unicode(false).build().expect("the pattern is valid")
    });
    let known_removed = ANY.replace_all(text.as_bytes(), |found: &Captures<'_>| {
        let span = found.get_match().range();
        let around = &text.as_bytes()[span.start.saturating_sub(LETTERS_BEFORE)..span.end];
        let is_harmless = KEPT.is_match(around) && credential_in(last_word(&found[0])).is_none();
        if is_harmless { found[0].to_vec() } else { REMOVED.into() }
    });
    let mut kept = String::new();
    for spaced in String::from_utf8_lossy(&known_removed).split_inclusive(char::is_whitespace) {
        let (word, space) = spaced.split_at(spaced.trim_end().len());
        kept.extend([if looks_random(word) { REMOVED } else { word }, space]);
    }
    kept
}

fn last_word(text: &[u8]) -> &str {
    let word = text.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    str::from_utf8(word).unwrap_or_default()
}

/// Names in code are long too, but have one number at most, and few capitals.
fn looks_random(word: &str) -> bool {
    let has_many_numbers = |run: &str| {
        let numbers = run.split(char::is_alphabetic).filter(|it| !it.is_empty());
        run.len() >= RANDOM_CHARS && !is_commit(run) && numbers.count() > 1
    };
    let has = |kind: fn(char) -> bool| word.matches(kind).count();
    let is_file = word
        .rsplit_once('.')
        .is_some_and(|(path, extension)| path.contains('/') && (1..=4).contains(&extension.len()));
    let is_base64 = word.len() >= RANDOM_CHARS
        && !is_file
        && has(char::is_uppercase) * 4 > word.len()
        && has(char::is_lowercase) > 0
        && has(char::is_numeric) > 0;
    is_base64 || word.split(|c: char| !c.is_ascii_alphanumeric()).any(has_many_numbers)
}

/// Whole, or shorter than the keys that services spell in the same digits.
fn is_commit(run: &str) -> bool {
    matches!(run.len(), ..32 | 40) && run.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_however_it_is_written_and_the_words_before_it_stay() {
        for text in [
            "set the password to hunter now",
            "DB_PASSWORD='the hunter' is set",
            "**Password:** `hunter two`",
            "the password is: hunter",
            "the password for the staging box is hunter",
            "<password>hunter</password>",
            "passphrase: correct horse hunter staple",
            "DB_PASS=hunter",
            "STRIPE_KEY=hunter22",
            "creds: admin:hunter",
            "redis://:hunter@db",
            "postgres://app:p@ss/hunter#1@db/shop",
            "https://example.com/a?sig=hunter",
            "curl -H 'Authorization: Basic hunter'",
            "Cookie: theme=dark; id=hunter",
            "curl -u bob:hunter",
            "CREATE USER a WITH PASSWORD 'hunter';",
            "IDENTIFIED BY 'hunter'",
            "machine x login bob password hunter",
            "| password | hunter |",
            "my password's hunter",
            "https://hunterhunter@example.com/a/b",
            "HEROKU_AUTH=hunter-0000",
            "user: bob, pass: hunter",
            "-----BEGIN PRIVATE KEY-----\nhunterhunterhunter\nhunterhunterhunter",
            "mysql -u root -phunter",
            "wJalrXUtnFEMI/K7MDENG/hunterCYEXAMPLEKEY",
            "9f86d081884chunter7d659a2feaa0c5",
            "-----BEGIN PRIVATE KEY-----\nhunter\n-----END PRIVATE KEY-----",
        ] {
            let kept = without_credentials(&format!("Then use {text}"));
            assert!(kept.starts_with("Then use ") && !kept.contains("hunter"), "{kept}");
        }
    }

    #[test]
    fn what_follows_the_mention_of_a_key_stays() {
        let kept =
            without_credentials("It starts -----BEGIN RSA PRIVATE KEY----- so we convert it");
        assert_eq!(kept, "It starts [removed] so we convert it");
    }

    #[test]
    fn talk_about_code_stays() {
        for text in [
            "Fix src/auth/token_store.rs for Zoë",
            "Rename parseOAuth2AuthorizationResponse in src/UserProfileSettingsV2Panel.tsx",
            "The secret is stored in Vault, and bearer tokens expire",
            "Set max_tokens=4096, and make it token: string",
            "The password reset is broken",
            "Authorization: we chose roles, and pin to version 2",
            "All tests pass: 42 of them, with foreign_key: customer_id",
            "The password is hashed, and the token is refreshed hourly",
            "See src/API/V2/HTTPClientURLPool.ts",
            "Reverted 4f2a9c1e7b3d5a6f8091c2d3e4f5a6b7c8d9e0f1, which came after 4f2a9c1",
        ] {
            assert_eq!(without_credentials(text), text);
        }
    }
}
