//! The command line. Results go to stdout and all else to stderr.

mod arguments;
mod books;
mod chats;
mod completions;
mod consolidate;
mod context;
mod doctor;
mod editing;
mod graph;
mod hook;
mod ingest;
mod keys;
mod migrate;
mod model;
mod names;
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

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use context::Context;
use waybook_core::Error;

use crate::hints::Hints;
use crate::ops::Upkeep;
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

macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($command:ty),)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($(#[$attribute])* $name($command),)*
        }

        impl Command {
            fn run(self, context: &Context) -> Result<()> {
                match self {
                    $(Self::$name(command) => command.run(context),)*
                }
            }
        }
    };
}

commands! {
    Setup(setup::Setup),
    Add(writing::Add),
    Search(reading::Search),
    List(reading::List),
    Show(reading::Show),
    Edit(editing::Edit),
    Revert(writing::Revert),
    Delete(removal::Delete),
    Restore(removal::Restore),
    Erase(removal::Erase),
    Projects(names::Projects),
    Tags(names::Tags),
    Link(graph::Link),
    Unlink(graph::Unlink),
    Graph(graph::Graph),
    History(graph::History),
    Changes(graph::Changes),
    Quality(upkeep::Quality),
    Cleanup(upkeep::Cleanup),
    Consolidate(consolidate::Consolidate),
    Ingest(ingest::Ingest),
    #[command(name = crate::ops::PDF_COMMAND, hide = true)]
    ReadPdf(ingest::ReadPdf),
    Chats(chats::Chats),
    Import(transfer::Import),
    Export(transfer::Export),
    Backup(transfer::Backup),
    Migrate(migrate::Migrate),
    Validate(migrate::Validate),
    Sync(sync::Sync),
    Books(books::Books),
    Share(books::Share),
    Mcp(serving::Mcp),
    Serve(serving::Serve),
    Keys(keys::Keys),
    Health(upkeep::Health),
    Doctor(doctor::Doctor),
    Model(model::Model),
    Completions(completions::Completions),
}

/// Returns the exit code.
pub(crate) fn run() -> u8 {
    let parsed = Cli::command().try_get_matches();
    let parsed = parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (Cli { book, json, command }, matches) = match parsed {
        Ok(parsed) => parsed,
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
    let mut hints = Hints::default();
    let outcome = Settings::load(book, None).and_then(|settings| {
        start_logging(&settings.log_filter);
        hints = settings.hints.clone();
        let (upkeep, folder) = match *command {
            Command::Mcp(_) | Command::Serve(_) => (Upkeep::InBackground, None),
            _ => (Upkeep::AtOnce { warn: output::warn }, crate::project::current_checkout()),
        };
        let context =
            Context { is_json: json, ..Context::new(settings, upkeep, folder.as_deref()) };
        let outcome = command.run(&context).map_err(|error| context.call.locate(error));
        context.call.shelf.close();
        outcome
    });
    let failure = outcome.err().filter(|error| !output::is_closed_pipe(error));
    let Some(error) = failure else { return 0 };
    let misuse = error.downcast_ref().and_then(|it| misuse(it, &Cli::command(), &matches));
    let hints = error.downcast_ref::<context::InBook>().map_or(hints, |it| it.0.clone());
    output::report_failure(hints.explain(misuse.as_ref().unwrap_or(&error)));
    if misuse.is_some() { 2 } else { 1 }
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

/// The error in the name of a flag, if it is about one of the command's.
fn misuse(error: &Error, command: &clap::Command, given: &ArgMatches) -> Option<anyhow::Error> {
    let Error::Invalid { argument, problem } = error else { return None };
    let flag = command.get_arguments().find(|it| it.get_id() == argument);
    let flag = flag.and_then(clap::Arg::get_long).or(argument.strip_prefix("--"));
    flag.map(|flag| anyhow::anyhow!("--{flag}: {problem}")).or_else(|| {
        let (name, given) = given.subcommand()?;
        misuse(error, command.find_subcommand(name)?, given)
    })
}
