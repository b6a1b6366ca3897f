//! The command line. Results go to stdout and all else to stderr.

mod arguments;
mod completions;
mod consolidate;
mod context;
mod doctor;
mod graph;
mod hook;
mod ingest;
mod migrate;
mod output;
mod progress;
mod reading;
mod removal;
mod serving;
mod setup;
mod sync;
mod transfer;
mod upkeep;
mod writing;

use std::io::ErrorKind;

use anyhow::Result;
use clap::{Parser, Subcommand};
use context::Context;
use output::note;
use waybook_core::Error;

use crate::settings::{self, Settings};

/// One memory for all of your AI agents, on all of your machines.
#[derive(Parser)]
#[command(
    name = "waybook",
    version,
    after_help = "\
Examples:
  waybook setup
  waybook add \"Our beagle gets sick in cars\" --tag pets
  waybook search \"which pet has travel nausea?\"
  waybook sync init https://sync.example.com --token TOKEN"
)]
struct Cli {
    /// Use a separate replica, with its own key and remote [env: WAYBOOK_BOOK]
    #[arg(long, global = true, value_name = "NAME", value_parser = settings::book_name, help_heading = "Global options")]
    book: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: AnyCommand,
}

#[derive(Subcommand)]
enum AnyCommand {
    #[command(flatten)]
    Usual(Box<Command>),
    Hook(hook::Hook),
}

#[derive(Subcommand)]
enum Command {
    Setup(setup::Setup),
    Add(writing::Add),
    Search(reading::Search),
    List(reading::List),
    Show(reading::Show),
    Edit(writing::Edit),
    Revert(writing::Revert),
    Delete(removal::Delete),
    Restore(removal::Restore),
    Erase(removal::Erase),
    Link(graph::Link),
    Unlink(graph::Unlink),
    Graph(graph::Graph),
    History(graph::History),
    Changes(graph::Changes),
    Quality(upkeep::Quality),
    Cleanup(upkeep::Cleanup),
    Consolidate(consolidate::Consolidate),
    Ingest(ingest::Ingest),
    #[command(name = crate::ingest::PDF_COMMAND, hide = true)]
    ReadPdf(ingest::ReadPdf),
    Import(transfer::Import),
    Export(transfer::Export),
    Backup(transfer::Backup),
    Migrate(migrate::Migrate),
    Validate(migrate::Validate),
    Sync(sync::Sync),
    Mcp(serving::Mcp),
    Serve(serving::Serve),
    Health(upkeep::Health),
    Doctor(doctor::Doctor),
    Model(upkeep::Model),
    Completions(completions::Completions),
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Setup(command) => command.run(context),
            Self::Doctor(command) => command.run(context),
            Self::Completions(command) => command.run(),
            Self::Mcp(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Add(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::List(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Edit(command) => command.run(context),
            Self::Revert(command) => command.run(context),
            Self::Delete(command) => command.run(context),
            Self::Restore(command) => command.run(context),
            Self::Erase(command) => command.run(context),
            Self::Link(command) => command.run(context),
            Self::Unlink(command) => command.run(context),
            Self::Graph(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Changes(command) => command.run(context),
            Self::Quality(command) => command.run(context),
            Self::Cleanup(command) => command.run(context),
            Self::Consolidate(command) => command.run(context),
            Self::Ingest(command) => command.run(context),
            Self::ReadPdf(command) => command.run(),
            Self::Import(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Backup(command) => command.run(context),
            Self::Migrate(command) => command.run(context),
            Self::Validate(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Health(command) => command.run(context),
            Self::Model(command) => command.run(context),
        }
    }
}

/// Returns the exit code.
pub(crate) fn run() -> u8 {
    let Cli { book, json, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            // To a client, a hook's exit code 2 means "stop what you are doing".
            return if error.use_stderr() && !is_hook() { 2 } else { 0 };
        }
    };
    let command = match command {
        AnyCommand::Usual(command) => command,
        AnyCommand::Hook(hook) => {
            hook.run(book, json);
            return 0;
        }
    };
    let outcome = Settings::load(book, None).and_then(|settings| {
        start_logging(&settings.log_filter);
        let context = Context::new(settings, json);
        let outcome = command.run(&context);
        context.close();
        outcome
    });
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            output::report_failure(&error);
            if is_misuse(&error) { 2 } else { 1 }
        }
        _ => 0,
    }
}

/// Whether the command is `hook`, even if its arguments cannot be parsed.
fn is_hook() -> bool {
    let arguments: Vec<_> = std::env::args_os().collect();
    let is_command = |pair: &&[std::ffi::OsString]| {
        pair[0] != "--book" && !pair[1].as_encoded_bytes().starts_with(b"-")
    };
    arguments.windows(2).find(is_command).is_some_and(|pair| pair[1] == "hook")
}

fn start_logging(filter: &str) {
    // Dependencies log whole requests and statements, with texts and tokens, at their finer levels.
    let is_safe = tracing_subscriber::filter::filter_fn(|event| {
        // The verifier of certificates logs what it also returns.
        event.target().starts_with("waybook")
            || *event.level() <= tracing::Level::WARN && !event.target().starts_with("rustls")
    });
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
    let wanted = tracing_subscriber::EnvFilter::builder().parse_lossy(filter);
    use tracing_subscriber::prelude::*;
    tracing_subscriber::registry()
        .with(wanted)
        .with(is_safe)
        .with(lines.log_internal_errors(false))
        .init();
}

/// The reader, such as `head`, has all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io = match error.downcast_ref() {
        Some(Error::Io { reason, .. }) => Some(reason),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    io.is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}

/// A flag's value was not understood, or a needed flag is missing.
fn is_misuse(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Invalid { argument, .. }) if argument.starts_with("--"))
}
