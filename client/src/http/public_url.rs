//! The address at which others reach the server, and what OAuth has there.

use std::str::FromStr;

use url::{Host, Url};

use crate::ops::Scope;

#[derive(Clone)]
pub(crate) struct PublicUrl {
    origin: String,
    host: String,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).ok().filter(is_safe_for_secrets);
        let url = url.ok_or("give an address with https://; http:// works only on loopback")?;
        let origin = url.origin().ascii_serialization();
        let rest = url.as_str().strip_prefix(&origin).map(|rest| rest.trim_end_matches('/'));
        match (rest, url.host_str()) {
            (Some("" | "/mcp"), Some(host)) => Ok(Self { origin, host: host.into() }),
            _ => Err("give only the scheme, the host and a port: the server needs all paths there"),
        }
    }
}

impl PublicUrl {
    pub(super) const RESOURCE_METADATA: [&str; 2] =
        ["/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-protected-resource"];
    pub(super) const SERVER_METADATA: &str = "/.well-known/oauth-authorization-server";
    pub(super) const REGISTER: &str = "/oauth/register";
    pub(super) const AUTHORIZE: &str = "/oauth/authorize";
    pub(super) const TOKEN: &str = "/oauth/token";
    pub(super) const REVOKE: &str = "/oauth/revoke";

    /// These need no key. Where OAuth is off, a client learns so from their not being found.
    pub(super) fn is_for_oauth(path: &str) -> bool {
        path.starts_with("/.well-known/") || path.starts_with("/oauth/")
    }

    /// As OAuth spells it, where no scope includes another.
    pub(super) fn scopes_of(scope: Scope) -> &'static str {
        match scope {
            Scope::Read => "read",
            Scope::Write => "read write",
            Scope::Admin => "admin",
        }
    }

    /// It is also the issuer's name.
    pub(crate) fn origin(&self) -> &str {
        &self.origin
    }

    pub(super) fn host(&self) -> &str {
        &self.host
    }

    /// The audience of every token.
    pub(crate) fn resource(&self) -> String {
        self.at("/mcp")
    }

    /// Clients send what the user has typed.
    pub(super) fn is_resource(&self, named: &str) -> bool {
        named.parse::<Self>().is_ok_and(|it| it.origin == self.origin)
    }

    pub(super) fn resource_metadata(&self) -> String {
        self.at(Self::RESOURCE_METADATA[0])
    }

    pub(super) fn at(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }
}

pub(super) fn is_safe_for_secrets(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// Plain HTTP that does not leave the machine.
pub(super) fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http"
        && match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
}
