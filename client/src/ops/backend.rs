//! Turns what a user says about one end of a migration, and the environment, into a backend.

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::{Backend, BoltLogin, Replica};

use self::BackendKind::{Cloud, Memgraph, Neo4j, Sqlite, Turso};
use crate::variables::{expand_tilde, variable};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum BackendKind {
    Sqlite,
    Turso,
    Cloud,
    Neo4j,
    Memgraph,
}

/// It has no `Debug`, since it holds credentials.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct BackendConfig {
    /// Or a path.
    #[schemars(extend("aliases" = ["uri", "path"]))]
    pub(crate) url: Option<String>,
    #[schemars(extend("aliases" = ["username"]))]
    pub(crate) user: Option<String>,
    #[serde(rename = "auth_token")]
    #[schemars(extend("aliases" = ["password", "token", "api_key"]))]
    pub(crate) secret: Option<String>,
    pub(crate) database: Option<String>,
    pub(crate) invite: Option<String>,
    pub(crate) allow_http: bool,
}

pub(crate) struct End {
    /// What errors call it.
    pub(crate) name: &'static str,
    pub(crate) kind: BackendKind,
    pub(crate) config: BackendConfig,
}

impl End {
    pub(crate) fn is_this_replica(&self) -> bool {
        self.kind == Sqlite && self.config.url.is_none()
    }

    pub(super) fn resolve(self, replica: &Replica) -> Result<Backend> {
        self.config.resolve(self.kind, replica).context(self.name)
    }
}

impl BackendConfig {
    fn resolve(self, kind: BackendKind, replica: &Replica) -> Result<Backend> {
        let (is_log, is_bolt) = (matches!(kind, Turso | Cloud), matches!(kind, Neo4j | Memgraph));
        for (is_misplaced, what) in [
            (self.invite.is_some() && !is_log, "an invite"),
            ((self.user.is_some() || self.database.is_some()) && !is_bolt, "a user or a database"),
            (self.secret.is_some() && kind == Sqlite, "a token or a password"),
            (self.invite.is_some() && self.url.is_some(), "both an invite and an address"),
            (self.invite.is_some() && self.secret.is_some(), "both an invite and a token"),
        ] {
            if is_misplaced {
                bail!("{kind} does not take {what}");
            }
        }
        match (&self.invite, &self.url) {
            (Some(invite), _) => Ok(Backend::invited(&invite.parse()?)),
            _ if is_log => self.log(kind, replica),
            _ if is_bolt => self.bolt(kind),
            (None, Some(path)) => Ok(Backend::sqlite(expand_tilde(path.into()))),
            (None, None) => Ok(Backend::this_replica()),
        }
    }

    fn log(self, kind: BackendKind, replica: &Replica) -> Result<Backend> {
        let is_turso = kind == Turso;
        let of_turso = |name| variable(name).filter(|_| is_turso);
        let turso_url = of_turso("TURSO_DATABASE_URL");
        let url = self.url.or(turso_url.clone()).context("give a url or an invite")?;
        let sync_url = replica.sync_status()?.remote;
        let token = (self.secret)
            .or_else(|| of_turso("TURSO_AUTH_TOKEN").filter(|_| may_go_to(&url, turso_url)))
            .or_else(|| variable("WAYBOOK_TOKEN").filter(|_| may_go_to(&url, sync_url)))
            .unwrap_or_default();
        let backend = if is_turso { Backend::turso } else { Backend::cloud };
        Ok(backend(&url, &token, self.allow_http)?)
    }

    fn bolt(self, kind: BackendKind) -> Result<Backend> {
        // MemoryGraph's names, and then Neo4j's own.
        let prefix = kind.to_string().to_uppercase();
        let setting = |name| {
            variable(&format!("MEMORY_{prefix}_{name}"))
                .or_else(|| variable(&format!("{prefix}_{name}")))
        };
        let uri =
            self.url.or(setting("URI")).context("give a uri, such as bolt://localhost:7687")?;
        let saved = |name| setting(name).filter(|_| may_go_to(&uri, setting("URI")));
        let mut login = BoltLogin::default();
        login.user = self.user.or(saved("USER")).or(saved("USERNAME"));
        login.password = self.secret.or(saved("PASSWORD"));
        login.database = self.database.or(saved("DATABASE"));
        let backend = if kind == Neo4j { Backend::neo4j } else { Backend::memgraph };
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
