//! MemoryGraph's tools for moving a database, and for checking that it arrived.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use waybook_core::{Backend, MigrationOptions};

use super::json_reply;
use crate::backends::{BackendConfig, KINDS};
use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Kind::{Boolean, Object, OneOf};
use crate::mcp::schema::{Effect, Parameter, Profile, Tool, optional, required};
use crate::mcp::session::Call;

/// More would crowd an agent's context. The reply has the full count.
const LISTED_DISCREPANCIES: usize = 200;

const SOURCE_BACKEND: Parameter = optional("source_backend", OneOf(KINDS), "Default: this replica");
const TARGET_BACKEND: Parameter =
    required("target_backend", OneOf(KINDS), "cloud is a Waybook server");
const SOURCE_CONFIG: Parameter = optional("source_config", Object, "As target_config");
const TARGET_CONFIG: Parameter = optional(
    "target_config",
    Object,
    "sqlite: {path}. turso, cloud: {url, auth_token} or {invite}. neo4j, memgraph: {uri, user, \
     password, database}. Credentials may come from the environment",
);

pub(super) const MIGRATE: Tool = Tool {
    name: "migrate_database",
    profile: Profile::Admin,
    effect: Effect::Changes,
    description: "Merge all memories and links from one backend into another. Safe to run again.",
    parameters: &[
        SOURCE_BACKEND,
        TARGET_BACKEND,
        SOURCE_CONFIG,
        TARGET_CONFIG,
        optional("dry_run", Boolean, "Connect and count, and write nothing"),
        optional("replace", Boolean, "Erase all else from the target, after a backup"),
    ],
    unlisted: &[],
    run: migrate,
};

pub(super) const VALIDATE: Tool = Tool {
    name: "validate_migration",
    profile: Profile::Admin,
    effect: Effect::Reads,
    description: "Compare every memory and link of two backends, and name what differs.",
    parameters: &[SOURCE_BACKEND, TARGET_BACKEND, SOURCE_CONFIG, TARGET_CONFIG],
    unlisted: &[],
    run: validate,
};

fn migrate(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let (source, target) = ends(call, arguments)?;
    let mut options = MigrationOptions::default();
    (options.dry_run, options.replace) = (arguments.flag("dry_run")?, arguments.flag("replace")?);
    let report = call.replica.migrate(&source, &target, options, call.progress)?;
    let reply = json_reply(&report)?;
    ensure!(report.success, "not all of the source could be taken: {reply}");
    Ok(reply)
}

fn validate(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    let (source, target) = ends(call, arguments)?;
    let mut found = call.replica.validate_migration(&source, &target, call.progress)?;
    found.discrepancies.truncate(LISTED_DISCREPANCIES);
    let mut reply = json!(found);
    reply["success"] = true.into();
    json_reply(&reply)
}

fn ends(call: &Call<'_>, arguments: &Arguments) -> Result<(Backend, Backend)> {
    let source_kind = arguments.choice("source_backend", KINDS)?.unwrap_or("sqlite");
    let target_kind = arguments.required_choice("target_backend", KINDS)?;
    let end = |name: &'static str, kind, is_target: bool| {
        let resolve = || {
            let config = config(arguments, name)?;
            ensure!(config.location.is_some() || kind != "sqlite" || !is_target, "give a path");
            config.resolve(kind, call.replica)
        };
        resolve().context(name)
    };
    Ok((end("source_config", source_kind, false)?, end("target_config", target_kind, true)?))
}

/// No error quotes a value, since any of them may be a credential.
fn config(arguments: &Arguments, name: &str) -> Result<BackendConfig> {
    let given = arguments.object(name).map_err(|_| anyhow!("give an object"))?;
    let mut given = given.unwrap_or_default();
    let allow_http = given.flag("allow_http")?;
    given.remove("allow_http");
    let mut take = |spellings: &[&str]| {
        let values: Vec<_> = spellings.iter().filter_map(|name| given.remove(name)).collect();
        match values.into_iter().next() {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(anyhow!("give {} as text", spellings.join(" or "))),
        }
    };
    let config = BackendConfig {
        location: take(&["url", "uri", "path"])?,
        user: take(&["user", "username"])?,
        secret: take(&["auth_token", "password", "token", "api_key"])?,
        database: take(&["database"])?,
        invite: take(&["invite"])?,
        allow_http,
    };
    if let Some(unknown) = given.names_that_matter().next() {
        bail!(
            "{unknown:.20} is none of path, url, auth_token, invite, uri, user, password, database"
        );
    }
    Ok(config)
}
