use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::{Keyring, Remote, SealingKey};
use crate::{Error, Result};

const PREFIX: &str = "waybook";
const PRIVATE: char = '1';
/// The first release refuses it, and so cannot upload its private book to a team.
const SHARED: char = '2';
const CHECKSUM_BYTES: usize = 4;

/// The address, token and key that another device needs. It is also the recovery secret.
///
/// As text it is `waybook1`, then base64 of those in postcard, followed by a checksum. That of a
/// shared book is `waybook2`, and has the book's name after them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invite {
    pub(crate) remote: Remote,
    pub(crate) key: SealingKey,
    pub(crate) book: Option<String>,
}

impl Invite {
    /// The invite as one line. There is no `Display`, so that it cannot be logged by accident.
    pub fn reveal(&self) -> String {
        let (format, bytes) = match &self.book {
            None => (PRIVATE, postcard::to_stdvec(&(self.key.0, &self.remote))),
            Some(book) => (SHARED, postcard::to_stdvec(&(self.key.0, &self.remote, book))),
        };
        Self::text_of(format, bytes.expect("writing to a vector cannot fail"))
    }

    /// The name of its book, if that is a shared one. It is what the sender says.
    pub fn shared_book(&self) -> Option<&str> {
        self.book.as_deref()
    }

    /// The same with another token. With an empty one, a device that joins again keeps its own.
    pub fn with_token(mut self, token: &str) -> Self {
        self.remote.token = token.trim().into();
        self
    }

    /// Whether the two open the same entries, whatever their addresses and tokens.
    pub fn has_key_of(&self, other: &Self) -> bool {
        self.key == other.key
    }

    /// The keys of a device that joins. It keeps its retired ones only if its key stays.
    pub(crate) fn keys(&self, saved: Option<Keyring>) -> Keyring {
        saved.filter(|it| it.key == self.key).unwrap_or_else(|| Keyring::new(self.key.clone()))
    }

    /// The remote of a device that joins. Its token goes to no other address.
    pub(crate) fn remote(&self, saved: Option<Remote>) -> Remote {
        let is_kept = |it: &Remote| self.remote.token.is_empty() && it.url == self.remote.url;
        saved.filter(is_kept).unwrap_or_else(|| self.remote.clone())
    }

    pub(crate) fn text_of(format: char, mut bytes: Vec<u8>) -> String {
        bytes.extend(checksum(format, &bytes));
        format!("{PREFIX}{format}{}", URL_SAFE_NO_PAD.encode(bytes))
    }
}

/// That of a shared book covers the format, so that no slip makes the one kind into the other.
fn checksum(format: char, body: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let salt = if format == SHARED { &[SHARED as u8][..] } else { &[] };
    let digest = Sha256::new_with_prefix(salt).chain_update(body).finalize();
    std::array::from_fn(|index| digest[index])
}

impl FromStr for Invite {
    type Err = Error;

    /// Ignores the line breaks and quotes that an invite gathers on its way through a message.
    fn from_str(text: &str) -> Result<Self> {
        let invalid = |problem| Error::invalid("invite", problem);
        let text = text.replace(|c: char| c.is_whitespace() || "\"'`\u{feff}".contains(c), "");
        let mut rest =
            (text.strip_prefix(PREFIX)).ok_or_else(|| invalid("this is not one"))?.chars();
        let format = match rest.next() {
            Some(format @ (PRIVATE | SHARED)) => format,
            Some(digit @ '3'..='9') => {
                let found = u64::from(digit) - u64::from('0');
                return Err(Error::NewerFormat { what: "the invite", found });
            }
            _ => return Err(invalid("this is not one")),
        };
        let decode = |bytes: Vec<u8>| {
            let (body, sum) = bytes.split_last_chunk()?;
            let ((key, remote), name) = postcard::take_from_bytes(body).ok()?;
            let book = (format == SHARED).then(|| postcard::from_bytes(name)).transpose().ok()?;
            (*sum == checksum(format, body)).then_some(Self { remote, key: SealingKey(key), book })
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
        Invite { remote, key: SealingKey([9; 32]), book: None }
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
    fn no_change_of_its_digit_makes_one_kind_into_the_other() {
        let shared = Invite { book: Some("team".into()), ..invite() };
        assert_eq!(shared.reveal().parse::<Invite>().unwrap(), shared);
        assert!(shared.reveal().replace("waybook2", "waybook1").parse::<Invite>().is_err());
        assert!(invite().reveal().replace("waybook1", "waybook2").parse::<Invite>().is_err());
    }

    #[test]
    fn debug_output_holds_no_secret() {
        let shown = format!("{:?}", invite());
        assert!(!shown.contains("a-token") && !shown.contains("0909") && !shown.contains("9, 9"));
    }
}
