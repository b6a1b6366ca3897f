use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::{Keyring, Remote, SealingKey};
use crate::{Error, Result};

const PREFIX: &str = "waybook";
const FORMAT: char = '1';
const CHECKSUM_BYTES: usize = 4;

/// The address, token and key that another device needs. It is also the recovery secret.
///
/// As text it is `waybook1`, then base64 of those in postcard, followed by a checksum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invite {
    pub(crate) remote: Remote,
    pub(crate) key: SealingKey,
}

impl Invite {
    /// The invite as one line. There is no `Display`, so that it cannot be logged by accident.
    pub fn reveal(&self) -> String {
        let bytes = postcard::to_stdvec(&(self.key.0, &self.remote));
        Self::text_of(bytes.expect("writing to a vector cannot fail"))
    }

    /// Whether the two open the same entries, whatever their addresses and tokens.
    pub fn has_key_of(&self, other: &Self) -> bool {
        self.key == other.key
    }

    /// The keys of a device that joins. It keeps its retired ones only if its key stays.
    pub(crate) fn keys(&self, saved: Option<Keyring>) -> Keyring {
        saved.filter(|it| it.key == self.key).unwrap_or_else(|| Keyring::new(self.key.clone()))
    }

    pub(crate) fn text_of(mut bytes: Vec<u8>) -> String {
        bytes.extend_from_slice(&Sha256::digest(&bytes)[..CHECKSUM_BYTES]);
        format!("{PREFIX}{FORMAT}{}", URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl FromStr for Invite {
    type Err = Error;

    /// Ignores the line breaks and quotes that an invite gathers on its way through a message.
    fn from_str(text: &str) -> Result<Self> {
        let invalid = |problem| Error::invalid("invite", problem);
        let text = text.replace(|c: char| c.is_whitespace() || "\"'`\u{feff}".contains(c), "");
        let mut rest =
            (text.strip_prefix(PREFIX)).ok_or_else(|| invalid("this is not one"))?.chars();
        match rest.next() {
            Some(FORMAT) => {}
            Some(digit @ '2'..='9') => {
                let found = u64::from(digit) - u64::from('0');
                return Err(Error::NewerFormat { what: "the invite", found });
            }
            _ => return Err(invalid("this is not one")),
        }
        let decode = |bytes: Vec<u8>| {
            let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
            let (key, remote) = postcard::from_bytes(body).ok()?;
            Sha256::digest(body)
                .starts_with(checksum)
                .then_some(Self { remote, key: SealingKey(key) })
        };
        (URL_SAFE_NO_PAD.decode(rest.as_str()).ok().and_then(decode))
            .ok_or_else(|| invalid("it is incomplete or mistyped; copy the whole line again"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invite() -> Invite {
        let remote = Remote::new("https://sync.example.com", "a-token", false).unwrap();
        Invite { remote, key: SealingKey([9; 32]) }
    }

    #[test]
    fn an_invite_survives_wrapping_and_quoting() {
        let text = invite().reveal();
        let wrapped = format!("\u{feff} \"{}\r\n  {}\"\n", &text[..30], &text[30..]);
        assert_eq!(wrapped.parse::<Invite>().unwrap(), invite());
    }

    #[test]
    fn a_cut_or_mistyped_invite_is_refused_without_being_quoted() {
        let text = invite().reveal();
        for at in 0..text.len() {
            let other = if text.as_bytes()[at] == b'A' { "B" } else { "A" };
            for wrong in [text[..at].to_owned(), [&text[..at], other, &text[at + 1..]].concat()] {
                let error = wrong.parse::<Invite>().unwrap_err().to_string();
                assert!(!error.contains(&text[10..20]), "{error}");
            }
        }
    }

    #[test]
    fn debug_output_holds_no_secret() {
        let shown = format!("{:?}", invite());
        assert!(!shown.contains("a-token") && !shown.contains("0909") && !shown.contains("9, 9"));
    }
}
