use anyhow::{Result, ensure};
use clap::Args;
use waybook_core::MigrationOptions;

use super::Context;
use super::arguments::text_or_stdin;
use super::output::{self, count, memories};
use crate::ops::BackendKind::{self, Cloud, Neo4j, Sqlite, Turso};
use crate::ops::{BackendConfig, End};
use crate::variables::variable;

/// Merge everything from one backend into another. After an interruption, run it again
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook migrate --to libsql://memory-you.turso.io      with TURSO_AUTH_TOKEN set
  waybook migrate --from bolt://localhost:7687           with NEO4J_PASSWORD set
  waybook migrate --from backup.db --replace             go back to a backup")]
pub(super) struct Migrate {
    #[command(flatten)]
    ends: Ends,
    /// Connect and count, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Erase all else from the target, and from the devices that sync with it, after a backup
    #[arg(long)]
    replace: bool,
}

/// Compare every memory and link of two backends, and fail if any differs
#[derive(Args)]
#[command(after_help = "Example:\n  waybook validate --to libsql://memory-you.turso.io")]
pub(super) struct Validate {
    #[command(flatten)]
    ends: Ends,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("an_end").args(["from", "to"]).multiple(true).required(true))]
struct Ends {
    /// A file, an address, an invite, or - to read one from stdin [default: this replica]
    ///
    /// libsql:// is Turso, https:// a Waybook server, and bolt:// or neo4j:// Neo4j. Put a kind in
    /// front to say otherwise, as in memgraph:bolt://HOST. A kind alone (turso, neo4j, memgraph)
    /// takes its address from the environment.
    #[arg(long, alias = "source", value_name = "BACKEND")]
    from: Option<String>,
    /// The target, named like the source [default: this replica]
    #[arg(long, alias = "target", value_name = "BACKEND")]
    to: Option<String>,
    /// The source's user, for Neo4j and Memgraph
    #[arg(long, value_name = "USER")]
    from_user: Option<String>,
    /// The source's token or password [env: WAYBOOK_FROM_SECRET]
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    from_secret: Option<String>,
    /// The source's database, for Neo4j and Memgraph
    #[arg(long, value_name = "NAME")]
    from_database: Option<String>,
    /// The target's user
    #[arg(long, value_name = "USER")]
    to_user: Option<String>,
    /// The target's token or password [env: WAYBOOK_TO_SECRET]
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    to_secret: Option<String>,
    /// The target's database
    #[arg(long, value_name = "NAME")]
    to_database: Option<String>,
    /// Allow plain HTTP beyond this machine, which shows the token to the network
    #[arg(long)]
    allow_http: bool,
}

impl Ends {
    fn read(self) -> Result<[End; 2]> {
        let end = |name, secret_name, [given, user, secret, database]: [Option<String>; 4]| {
            let given = given.map(text_or_stdin).transpose()?.unwrap_or_default();
            let (kind, config) = parse(given.trim());
            let saved = variable(secret_name).filter(|_| kind != Sqlite && config.invite.is_none());
            let (secret, allow_http) = (secret.or(saved), self.allow_http);
            let config = BackendConfig { user, secret, database, allow_http, ..config };
            anyhow::Ok(End { name, kind, config })
        };
        let from = [self.from, self.from_user, self.from_secret, self.from_database];
        let to = [self.to, self.to_user, self.to_secret, self.to_database];
        Ok([end("--from", "WAYBOOK_FROM_SECRET", from)?, end("--to", "WAYBOOK_TO_SECRET", to)?])
    }
}

/// The kind of backend that a text names, and where it is.
fn parse(given: &str) -> (BackendKind, BackendConfig) {
    let (prefix, rest) = given.split_once(':').unwrap_or((given, ""));
    let named = prefix.parse().ok().filter(|_| !rest.starts_with("//"));
    let place = if named.is_some() { rest } else { given };
    // However mistyped an invite is, it must not be shown as the name of a missing file.
    let is_invite = place.starts_with("waybook") && place.len() > 40 && !place.contains(['/', '.']);
    let kind = named.unwrap_or(match place.split_once("://") {
        None if is_invite => Cloud,
        None => Sqlite,
        Some((scheme, _)) if scheme.starts_with("bolt") || scheme.starts_with("neo4j") => Neo4j,
        Some((scheme, _)) if scheme.starts_with("libsql") || scheme == "turso" => Turso,
        Some(_) => Cloud,
    });
    let place = Some(place.to_owned()).filter(|place| !place.is_empty());
    let (invite, url) = if is_invite { (place, None) } else { (None, place) };
    (kind, BackendConfig { invite, url, ..BackendConfig::default() })
}

impl Migrate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let options =
            MigrationOptions::default().with_dry_run(self.dry_run).with_replace(self.replace);
        let (report, [source, target]) = context.call.migrate(self.ends.read()?, options)?;
        context.report(&report, |text| {
            text.field("From", &source);
            text.field("To", &target);
            let moved = memories_and_links(report.memories_migrated, report.relationships_migrated);
            text.field(if self.dry_run { "Would migrate" } else { "Migrated" }, moved);
            text.optional_field("Of chats", exchanges(report.exchanges_migrated));
            text.field("There already", report.unchanged);
            let replaced = self.replace.then_some(report.replaced);
            text.optional_field(if self.dry_run { "Would replace" } else { "Replaced" }, replaced);
            text.optional_field("Backup", report.backup.as_ref().map(|path| path.display()));
        })?;
        report.warnings.iter().chain(&report.errors).for_each(output::warn);
        ensure!(report.success, "not all of the source could be taken");
        Ok(())
    }
}

impl Validate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let found = context.call.validate(self.ends.read()?)?;
        context.report(&found, |text| {
            let mut size = |end, count, links| text.field(end, memories_and_links(count, links));
            size("Source", found.source_memory_count, found.source_relationship_count);
            size("Target", found.target_memory_count, found.target_relationship_count);
            found.discrepancies.iter().for_each(|discrepancy| text.line(discrepancy));
            if found.validation_passed {
                text.line("They are equal in every field.");
            }
        })?;
        let discrepancies = count(found.discrepancy_count, "discrepancy", "discrepancies");
        ensure!(found.validation_passed, "the two differ: {discrepancies}");
        Ok(())
    }
}

pub(super) fn exchanges(number: usize) -> Option<String> {
    (number > 0).then(|| count(number, "exchange", "exchanges"))
}

pub(super) fn memories_and_links(memory_count: usize, link_count: usize) -> String {
    format!("{} and {}", memories(memory_count), count(link_count, "link", "links"))
}
