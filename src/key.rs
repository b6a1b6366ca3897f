use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What users know a memory or a link by: a content hash, or the id that it was imported with.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Key(String);

impl Key {
    /// The `content_hash` of a text, as mcp-memory-service computes it.
    pub fn of_content(text: &str) -> Self {
        Self(hex::encode(Sha256::digest(trim(text).to_lowercase())))
    }

    /// A hash of several texts, in which it matters where each ends.
    pub(crate) fn of_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let add = |hash: Sha256, part: &str| {
            hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
        };
        Self(hex::encode(parts.into_iter().fold(Sha256::new(), add).finalize()))
    }

    pub(crate) fn new(key: impl Into<String>) -> Self {
        Self(key.into())
    }

    /// Whether it is a hash or a UUID, whose start means nothing else. That of a name may be
    /// another name.
    pub fn may_be_shortened(&self) -> bool {
        let digits = self.0.chars().filter(|&c| c != '-');
        digits.clone().all(|c| c.is_ascii_hexdigit()) && digits.count() >= 32
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Python's `strip`, which also removes the four separator controls.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_hashes_match_mcp_memory_service() {
        let hello = "b94d27b9934d3e08a52e52d7da7dabfac484efe37a5380ee9088f7ace2efcde9";
        for (text, hash) in [
            ("Hello World", hello),
            ("  hello WORLD\n\t", hello),
            ("hello  world", "e519e9540ff8a84d732c6f6e8db424d9abf4125078130221763fa573067a9059"),
            (
                "Café ÜBER 日本語 🚀",
                "ba7bb1880de03ff643ce4d53e38b3b699dd4877af8225bcf08e089ec6650c262",
            ),
            (
                "ΟΔΟΣ İstanbul Straße",
                "bb76c3143434e65f28b186eb8bb84b1c7ad26732ec28635ec54f1aacaab816cf",
            ),
            (
                "\u{1f}\u{a0}Cafe\u{301}\u{3000}",
                "81ef060bcd98adc7824eb5c1ada83c32491b16018e11e79f00ab9d09e04b015a",
            ),
        ] {
            assert_eq!(Key::of_content(text).as_str(), hash, "{text:?}");
        }
    }
}
