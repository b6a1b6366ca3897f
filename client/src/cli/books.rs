use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::Context;
use super::arguments::agrees;
use super::output::{self, memories, short};
use crate::ops::Removed;
use crate::settings::book_name;

/// List, make and remove books: separate memories, private or shared with a team
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook books
  waybook books create team --shared
  waybook --book team sync init https://sync.example.com --token TOKEN")]
pub(super) struct Books {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the books on this device
    List,
    /// Make a book. It stays private, or shared, for good
    Create {
        /// Letters, digits, - and _
        #[arg(value_parser = book_name)]
        name: String,
        /// Let others join it, and search it along with your own
        #[arg(long)]
        shared: bool,
    },
    /// Remove a book from this device. Its log and its other devices keep it
    Remove {
        /// The book
        #[arg(value_parser = book_name)]
        name: String,
        /// Keep no copy, even of what only this device may have
        #[arg(long, alias = "yes", short_alias = 'y')]
        no_backup: bool,
    },
}

impl Books {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(context),
            Action::Create { name, shared } => create(context, &name, shared),
            Action::Remove { name, no_backup } => {
                context.tell(context.call.remove_book(&name, !no_backup)?, describe_removal)
            }
        }
    }
}

fn list(context: &Context) -> Result<()> {
    let books = context.call.books()?;
    let width = books.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    context.report(&json!({"books": books}), |text| {
        for book in &books {
            let (mark, name) = (if book.current { '*' } else { ' ' }, &book.name);
            let kind = if book.shared { "shared" } else { "private" };
            let limit = if book.read_only { ", read-only" } else { "" };
            let facts = || format!("{}, sync {}{limit}", memories(book.memories), book.sync);
            let facts = book.error.clone().unwrap_or_else(facts);
            text.line(format_args!("{mark} {name:width$}  {kind:7}  {facts}"));
        }
    })
}

fn create(context: &Context, name: &str, is_shared: bool) -> Result<()> {
    context.call.create_book(name, is_shared)?;
    let kind = if is_shared { "shared" } else { "private" };
    context.tell(json!({"name": name, "shared": is_shared}), |_| {
        format!("Made the {kind} book {name}.")
    })?;
    if is_shared {
        output::note(format_args!(
            "Next, run `waybook --book {name} sync init URL --token TOKEN` with a space or a \
             database of its own, and `waybook --book {name} sync invite --token THEIRS` for each member."
        ));
    }
    Ok(())
}

fn describe_removal(Removed { name, backup }: &Removed) -> String {
    let kept = backup
        .as_ref()
        .map(|file| format!("\nThis copy of it is yours to import or remove: {}", file.display()));
    format!("Removed the book {name} from this device.{}", kept.unwrap_or_default())
}

/// Copy memories to a shared book: their text, tags, type and project, under your name
#[derive(Args)]
#[command(after_help = "Example:\n  waybook share 3f9a --to team")]
pub(super) struct Share {
    /// Their keys, or the starts of them
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<String>,
    /// The shared book
    #[arg(long, value_name = "BOOK", value_parser = book_name)]
    to: String,
}

impl Share {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (call, to) = (&context.call, &self.to);
        for key in self.keys.iter().filter(|_| std::io::stdin().is_terminal()) {
            let memory = call.get(key, false)?;
            if let Some(kind) = memory.credential() {
                let question = format!("{} looks like {kind}. Share it?", short(&memory.key));
                ensure!(agrees(&question)?, "nothing was shared");
            }
        }
        let shared = call.share(&self.keys, to)?;
        context.report(&json!({"book": to, "memories": shared}), |text| {
            for memory in &shared {
                let outcome = if memory.is_new { "is now" } else { "was already" };
                text.line(format_args!("{} {outcome} in {to}.", short(&memory.content_hash)));
            }
        })?;
        for (key, kind) in
            shared.iter().filter_map(|it| Some((short(&it.content_hash), it.credential?)))
        {
            output::warn(format_args!(
                "{key} looks like a credential ({kind}); `waybook --book {to} erase {key}` takes it from every member"
            ));
        }
        Ok(())
    }
}
