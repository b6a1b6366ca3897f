//! Turns what a user says about one end of a migration, and the environment, into a backend.

use anyhow::{Context, Result, bail};
use waybook_core::{Backend, BoltLogin, Replica};

use crate::settings::{expand_tilde, variable};

pub(crate) const KINDS: &[&str] = &["sqlite", "turso", "cloud", "neo4j", "memgraph"];

/// One end, as it was given. It has no `Debug`, since it holds credentials.
#[derive(Default)]
pub(crate) struct BackendConfig {
    /// A path or an address.
    pub(crate) location: Option<String>,
    pub(crate) user: Option<String>,
    /// A token or a password.
    pub(crate) secret: Option<String>,
    pub(crate) database: Option<String>,
    pub(crate) invite: Option<String>,
    pub(crate) allow_http: bool,
}

impl BackendConfig {
    /// `kind` is one of [`KINDS`]. A `sqlite` without a path is this replica.
    pub(crate) fn resolve(self, kind: &str, replica: &Replica) -> Result<Backend> {
        let (is_log, is_bolt) =
            (matches!(kind, "turso" | "cloud"), matches!(kind, "neo4j" | "memgraph"));
        for (is_misplaced, what) in [
            (self.invite.is_some() && !is_log, "an invite"),
            ((self.user.is_some() || self.database.is_some()) && !is_bolt, "a user or a database"),
            (self.secret.is_some() && kind == "sqlite", "a token or a password"),
            (self.invite.is_some() && self.location.is_some(), "both an invite and an address"),
            (self.invite.is_some() && self.secret.is_some(), "both an invite and a token"),
        ] {
            if is_misplaced {
                bail!("{kind} does not take {what}");
            }
        }
        match (&self.invite, &self.location) {
            (Some(invite), _) => Ok(Backend::invited(&invite.parse()?)),
            _ if is_log => self.log(kind, replica),
            _ if is_bolt => self.bolt(kind),
            (None, Some(path)) => Ok(Backend::sqlite(expand_tilde(path.into()))),
            (None, None) => Ok(Backend::this_replica()),
        }
    }

    fn log(self, kind: &str, replica: &Replica) -> Result<Backend> {
        let is_turso = kind == "turso";
        let of_turso = |name| variable(name).filter(|_| is_turso);
        let turso_url = of_turso("TURSO_DATABASE_URL");
        let url = self.location.or(turso_url.clone()).context("give a url or an invite")?;
        let sync_url = replica.sync_status()?.remote;
        let token = (self.secret)
            .or_else(|| of_turso("TURSO_AUTH_TOKEN").filter(|_| may_go_to(&url, turso_url)))
            .or_else(|| variable("WAYBOOK_TOKEN").filter(|_| may_go_to(&url, sync_url)))
            .unwrap_or_default();
        let backend = if is_turso { Backend::turso } else { Backend::cloud };
        Ok(backend(&url, &token, self.allow_http)?)
    }

    fn bolt(self, kind: &str) -> Result<Backend> {
        // MemoryGraph's names, and then Neo4j's own.
        let prefix = kind.to_uppercase();
        let setting = |name| {
            variable(&format!("MEMORY_{prefix}_{name}"))
                .or_else(|| variable(&format!("{prefix}_{name}")))
        };
        let uri = self
            .location
            .or(setting("URI"))
            .context("give a uri, such as bolt://localhost:7687")?;
        let saved = |name| setting(name).filter(|_| may_go_to(&uri, setting("URI")));
        let mut login = BoltLogin::default();
        login.user = self.user.or(saved("USER")).or(saved("USERNAME"));
        login.password = self.secret.or(saved("PASSWORD"));
        login.database = self.database.or(saved("DATABASE"));
        let backend = if kind == "neo4j" { Backend::neo4j } else { Backend::memgraph };
        Ok(backend(&uri, login)?)
    }
}

/// A credential from the environment goes only to the server that it was set for, if that is known.
fn may_go_to(address: &str, intended: Option<String>) -> bool {
    let server = |address: &str| {
        let address = address.trim().trim_end_matches('/');
        address.split_once("://").map_or(address, |(_, server)| server).to_lowercase()
    };
    intended.is_none_or(|intended| server(&intended) == server(address))
}
