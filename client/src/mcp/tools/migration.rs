//! MemoryGraph's tools for moving a database, and for checking that it arrived.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybook_core::MigrationOptions;

use crate::ops::{BackendConfig, BackendKind, Call, End};

/// More would crowd an agent's context. The reply has the full count.
const LISTED_DISCREPANCIES: usize = 200;

/// Merge all memories and links from one backend into another. Safe to run again.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Migration {
    #[serde(flatten)]
    ends: Ends,
    /// Connect and count, and write nothing
    dry_run: bool,
    /// Erase all else from the target, after a backup
    replace: bool,
}

/// Compare every memory and link of two backends, and name what differs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Ends {
    /// Default: this replica
    source_backend: Option<BackendKind>,
    /// cloud is a Waybook server
    target_backend: BackendKind,
    /// As target_config
    source_config: Option<BackendConfig>,
    /// sqlite: {path}. turso, cloud: {url, auth_token} or {invite}. neo4j, memgraph: {uri, user,
    /// password, database}. Credentials may come from the environment
    target_config: Option<BackendConfig>,
}

impl Ends {
    fn read(self) -> Result<[End; 2]> {
        let end = |name, kind, it: Option<_>| End { name, kind, config: it.unwrap_or_default() };
        let source_kind = self.source_backend.unwrap_or(BackendKind::Sqlite);
        let target = end("target_config", self.target_backend, self.target_config);
        ensure!(!target.is_this_replica(), "target_config: give a path");
        Ok([end("source_config", source_kind, self.source_config), target])
    }
}

pub(super) fn migrate(call: &Call, request: Migration) -> Result<String> {
    let Migration { ends, dry_run, replace } = request;
    let options = MigrationOptions::default().with_dry_run(dry_run).with_replace(replace);
    let (report, _) = call.migrate(ends.read()?, options)?;
    let reply = serde_json::to_string(&report)?;
    ensure!(report.success, "not all of the source could be taken: {reply}");
    Ok(reply)
}

pub(super) fn validate(call: &Call, ends: Ends) -> Result<Value> {
    let mut found = call.validate(ends.read()?)?;
    found.discrepancies.truncate(LISTED_DISCREPANCIES);
    let mut reply = json!(found);
    reply["success"] = true.into();
    Ok(reply)
}
