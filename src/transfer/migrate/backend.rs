//! Names the places that memories can be moved between.

use std::fmt;
use std::path::PathBuf;

use derive_setters::Setters;
use url::Url;
use waybook_protocol::Address;

use crate::sync::{Invite, Remote};
use crate::{Error, Result};

/// One end of a migration. Showing it shows no credential.
#[derive(Clone)]
pub struct Backend(pub(super) Location);

#[derive(Clone)]
pub(super) enum Location {
    ThisReplica,
    File(PathBuf),
    /// Without an invite, this replica's key seals it.
    Log(Remote, Option<Invite>),
    Bolt(Dialect, Url, BoltLogin),
}

/// How to log in to Neo4j or Memgraph. What is left out has the server's usual default.
#[derive(Clone, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct BoltLogin {
    /// The user's name.
    pub user: Option<String>,
    /// The user's password.
    pub password: Option<String>,
    /// Which of the server's databases to use. On Neo4j, the default is the user's home.
    pub database: Option<String>,
}

/// The two speak the same Cypher, except about the schema.
#[derive(Clone, Copy)]
pub(super) enum Dialect {
    Neo4j,
    Memgraph,
}

impl Backend {
    /// The replica on which the migration is called.
    pub fn this_replica() -> Self {
        Self(Location::ThisReplica)
    }

    /// A replica's file or folder. A source may also be any file that an import reads.
    pub fn sqlite(path: impl Into<PathBuf>) -> Self {
        Self(Location::File(path.into()))
    }

    /// A sync log in a Turso database, sealed with this replica's key.
    pub fn turso(url: &str, token: &str, allow_http: bool) -> Result<Self> {
        // Turso shows each database under an HTTP address too.
        let url = match url.trim().split_once("://") {
            Some(("https", rest)) => format!("libsql://{rest}"),
            Some(("http", rest)) => format!("libsql+http://{rest}"),
            _ => url.to_owned(),
        };
        Self::log(&url, token, allow_http, true)
    }

    /// A sync log on a Waybook server, sealed with this replica's key.
    pub fn cloud(url: &str, token: &str, allow_http: bool) -> Result<Self> {
        Self::log(url, token, allow_http, false)
    }

    /// The sync log that an invite opens, on Turso or on a Waybook server.
    pub fn invited(invite: &Invite) -> Self {
        Self(Location::Log(invite.remote.clone(), Some(invite.clone())))
    }

    /// A Neo4j database in MemoryGraph's layout.
    pub fn neo4j(uri: &str, login: BoltLogin) -> Result<Self> {
        Ok(Self(Location::Bolt(Dialect::Neo4j, bolt_address(uri)?, login)))
    }

    /// A Memgraph database in MemoryGraph's layout.
    pub fn memgraph(uri: &str, login: BoltLogin) -> Result<Self> {
        Ok(Self(Location::Bolt(Dialect::Memgraph, bolt_address(uri)?, login)))
    }

    fn log(url: &str, token: &str, allow_http: bool, is_turso: bool) -> Result<Self> {
        let address = Address::parse(url, allow_http);
        if address.map_err(|it| Error::invalid("url", it.to_string()))?.is_turso() != is_turso {
            let problem = "Turso's starts with libsql://, and a Waybook server's with https://";
            return Err(Error::invalid("url", problem));
        }
        Ok(Self(Location::Log(Remote::new(url, token, allow_http)?, None)))
    }
}

/// Errors do not repeat the text, into which a password may have been pasted.
fn bolt_address(uri: &str) -> Result<Url> {
    const SCHEMES: [&str; 6] = ["bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"];
    let url =
        Url::parse(uri.trim()).ok().filter(|it| SCHEMES.contains(&it.scheme()) && it.has_host());
    let problem = "give bolt://HOST:PORT, or bolt+s://, neo4j:// or neo4j+s://";
    let url = url.ok_or_else(|| Error::invalid("uri", problem))?;
    let has_user = !url.username().is_empty() || url.password().is_some();
    if has_user || url.path().len() > 1 || url.query().or(url.fragment()).is_some() {
        let problem = "it must end with the port; give user, password and database separately";
        return Err(Error::invalid("uri", problem));
    }
    Ok(url)
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Location::ThisReplica => formatter.write_str("this replica"),
            Location::File(path) => path.display().fmt(formatter),
            Location::Log(remote, _) => remote.url.fmt(formatter),
            Location::Bolt(_, url, _) => url.fmt(formatter),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
