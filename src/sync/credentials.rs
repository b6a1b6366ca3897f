//! The file that holds a replica's key, and the address and token of its remote.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use waybook_protocol::{Address, Log};

use super::Keyring;
use crate::error::AtPath;
use crate::files::write_atomically;
use crate::{Error, Result};

const FORMAT: u64 = 1;
/// How long the remote may be silent.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Remote {
    pub(crate) url: String,
    pub(crate) token: String,
    pub(crate) allow_http: bool,
}

impl fmt::Debug for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Remote").field("url", &self.url).finish_non_exhaustive()
    }
}

impl Remote {
    pub(crate) fn new(url: &str, token: &str, allow_http: bool) -> Result<Self> {
        let url = Address::parse(url.trim(), allow_http)?.to_string();
        Ok(Self { url, token: token.trim().into(), allow_http })
    }

    pub(crate) fn connect(&self) -> Result<Box<dyn Log>> {
        let address = Address::parse(&self.url, self.allow_http)?;
        Ok(waybook_protocol::connect(&address, &self.token, TIMEOUT)?)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Credentials {
    version: u64,
    #[serde(flatten)]
    pub(crate) keys: Keyring,
    /// Absent where the key was only made to seal a migration.
    pub(crate) remote: Option<Remote>,
}

impl Credentials {
    pub(crate) fn new(keys: Keyring, remote: Option<Remote>) -> Self {
        Self { version: FORMAT, keys, remote }
    }

    pub(crate) fn load(path: &Path) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            outcome => outcome.at(path)?,
        };
        // A parser's message could quote the key.
        let damaged = |_| Error::unreadable(path, "it is damaged; remove it and join again");
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        match json["version"].as_u64() {
            Some(found) if found > FORMAT => Err(Error::NewerFormat { what: "sync.json", found }),
            _ => serde_json::from_value(json).map(Some).map_err(damaged),
        }
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(self).expect("credentials are plain JSON");
        write_atomically(path, |file| file.write_all(&json).at(path))
    }
}
