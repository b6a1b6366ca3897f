use std::fmt;

use url::{Host, Url};

use crate::LogError;

/// Where a log is kept. It never holds a token, so it is safe to show.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    /// Always `http` or `https`, whatever scheme the user wrote.
    base: Url,
    turso: bool,
}

impl Address {
    /// Reads an address.
    ///
    /// `https://` and `http://` name a Waybook server. `libsql://` and `turso://` name a Turso
    /// database, as does any address at `turso.io`, and `libsql+http://` one without TLS. Errors do
    /// not repeat the text, into which a token may have been pasted.
    pub fn parse(url: &str, allow_plain_http: bool) -> Result<Self, LogError> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        let (transport, turso) = match scheme.to_ascii_lowercase().as_str() {
            "https" => ("https", false),
            "http" => ("http", false),
            "libsql" | "turso" => ("https", true),
            "libsql+http" => ("http", true),
            _ => {
                return Err(unusable(
                    "must start with https:// or http:// for a Waybook server, \
                     or with libsql://, turso:// or libsql+http:// for Turso",
                ));
            }
        };
        let mut base = Url::parse(&format!("{transport}://{rest}"))
            .map_err(|error| unusable(&format!("is not valid: {error}")))?;
        let has_user = !base.username().is_empty() || base.password().is_some();
        if has_user || base.query().is_some() || base.fragment().is_some() {
            return Err(unusable(
                "must hold no user name, password, query or fragment; give the token separately",
            ));
        }
        let path = base.path().trim_end_matches('/').to_owned();
        base.set_path(&path);

        // Turso shows each database under an https address too.
        let turso = turso || base.domain().is_some_and(|it| it.ends_with(".turso.io"));
        let address = Self { base, turso };
        if !(address.uses_tls() || address.is_loopback() || allow_plain_http) {
            return Err(unusable("would send the token unencrypted"));
        }
        Ok(address)
    }

    /// Whether this is a Turso database rather than a Waybook server.
    pub fn is_turso(&self) -> bool {
        self.turso
    }

    pub(crate) fn uses_tls(&self) -> bool {
        self.base.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self.base.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(ip)) => ip.is_loopback(),
            Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback(),
            None => false,
        }
    }

    /// The HTTP address of `path`, which starts with a slash.
    pub(crate) fn endpoint(&self, path: &str) -> String {
        format!("{}{path}", self.base.as_str().trim_end_matches('/'))
    }
}

fn unusable(reason: &str) -> LogError {
    LogError::Address(format!("the address {reason}"))
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match (self.turso, self.uses_tls()) {
            (true, true) => "libsql",
            (true, false) => "libsql+http",
            (false, _) => self.base.scheme(),
        };
        let rest = &self.base[url::Position::BeforeHost..];
        write!(formatter, "{scheme}://{}", rest.trim_end_matches('/'))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_shown_in_a_form_that_parses_to_the_same() {
        for (given, shown, endpoint) in [
            (" HTTPS://Sync.Example:443/ ", "https://sync.example", "https://sync.example/x"),
            ("https://example.org/way//", "https://example.org/way", "https://example.org/way/x"),
            ("turso://db.example", "libsql://db.example", "https://db.example/x"),
            ("https://db.turso.io", "libsql://db.turso.io", "https://db.turso.io/x"),
            ("libsql://db.example:80", "libsql://db.example:80", "https://db.example:80/x"),
            ("libsql+http://[::1]:81", "libsql+http://[::1]:81", "http://[::1]:81/x"),
            ("http://localhost:81", "http://localhost:81", "http://localhost:81/x"),
        ] {
            let address = Address::parse(given, false).unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(address.endpoint("/x"), endpoint);
            assert_eq!(address.is_turso(), shown.starts_with("libsql"));
            assert_eq!(Address::parse(shown, false).unwrap(), address);
        }
    }

    #[test]
    fn plain_http_beyond_loopback_needs_the_flag() {
        for url in ["http://nas.example", "libsql+http://192.0.2.1", "http://localhost.example"] {
            assert!(Address::parse(url, false).unwrap_err().to_string().contains("unencrypted"));
            assert!(Address::parse(url, true).is_ok());
        }
    }

    #[test]
    fn a_refusal_does_not_repeat_the_address() {
        for url in [
            "secret",
            "secret://example.org",
            "https://secret@example.org",
            "https://:secret@example.org",
            "https://example.org:secret",
            "libsql://example.org?authToken=secret",
            "https://example.org#secret",
            "https://",
        ] {
            assert!(!Address::parse(url, true).unwrap_err().to_string().contains("secret"));
        }
    }
}
