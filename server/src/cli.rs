//! The command line.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use waybook_protocol::DEFAULT_SPACE;

const MAX_NAME_CHARS: usize = 100;

const ENVIRONMENT: &str = "\
Environment:
  WAYBOOK_SERVER_TOKEN    A token that opens the default space
  WAYBOOK_DATABASE_TOKEN  The Turso token for --database
  WAYBOOK_METRICS_TOKEN   A token that opens /metrics, which is off without it
  WAYBOOK_LOG             The log filter [default: info]";

/// The sync server for Waybook. It keeps sealed records, and holds no key to them.
#[derive(Parser)]
#[command(name = "waybook-server", version, after_help = ENVIRONMENT)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Serve devices until SIGTERM or Ctrl-C
    #[command(after_help = ENVIRONMENT)]
    Serve(Serve),
    /// Manage tokens, also while the server runs
    #[command(subcommand)]
    Token(TokenAction),
    /// Copy the database to a new file, also while the server runs
    Backup(Backup),
}

#[derive(Args)]
pub(crate) struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = socket)]
    pub(crate) listen: SocketAddr,
    #[command(flatten)]
    pub(crate) storage: Storage,
    /// How log lines are written to stderr
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub(crate) log_format: LogFormat,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// The most that one space may hold
    #[arg(long, value_name = "MIB", default_value_t = 2048, value_parser = positive())]
    pub(crate) quota: u32,
    /// Requests a second for each token, which may save up ten seconds' worth
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = positive())]
    pub(crate) rate: u32,
    /// Open connections; further ones wait their turn
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = positive())]
    pub(crate) max_connections: u32,
    /// How long a connection may stay silent, within a request or between two, or leave an answer unread
    #[arg(long, value_name = "SECONDS", default_value_t = 75, value_parser = positive())]
    pub(crate) idle_timeout: u32,
}

#[derive(Args)]
pub(crate) struct Storage {
    /// The folder that holds the database
    #[arg(long, value_name = "DIR", required_unless_present = "database", value_parser = path())]
    pub(crate) data: Option<PathBuf>,
    /// A Turso database to use in place of a folder, such as libsql://NAME.turso.io
    #[arg(long, value_name = "URL", conflicts_with = "data")]
    pub(crate) database: Option<String>,
    /// Let --database use plain HTTP beyond loopback
    #[arg(long, conflicts_with = "data")]
    pub(crate) allow_http: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
pub(crate) enum TokenAction {
    /// Make a token and print it, which happens only this once
    Create {
        /// The space that it opens, which need not exist yet
        #[arg(long, value_name = "NAME", default_value = DEFAULT_SPACE, value_parser = name)]
        space: String,
        /// Whose it is, or another note to recognise it by
        #[arg(long, visible_alias = "name", value_name = "TEXT", value_parser = name)]
        label: Option<String>,
        /// Let it read the space, and write nothing
        #[arg(long)]
        read_only: bool,
        #[command(flatten)]
        options: TokenOptions,
    },
    /// List the ids of the tokens
    List {
        #[command(flatten)]
        options: TokenOptions,
    },
    /// Refuse a token from its next request on
    Revoke {
        /// The token's id, as `token list` shows it, or a label that no other has
        id: String,
        #[command(flatten)]
        options: TokenOptions,
    },
}

#[derive(Args)]
pub(crate) struct TokenOptions {
    #[command(flatten)]
    pub(crate) storage: Storage,
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Backup {
    /// The file to write, which must not exist
    #[arg(value_parser = path())]
    pub(crate) file: PathBuf,
    /// The folder that holds the database
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub(crate) data: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..=1 << 28)
}

fn socket(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    address.ok_or("expected HOST:PORT, such as 127.0.0.1:8080")
}

fn name(text: &str) -> Result<String, String> {
    if (1..=MAX_NAME_CHARS).contains(&text.chars().count()) && !text.contains(char::is_control) {
        Ok(text.into())
    } else {
        Err(format!("expected 1 to {MAX_NAME_CHARS} characters, none of them a control character"))
    }
}

/// No shell expands a tilde that stands in a service's or a container's command.
fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    })
}
