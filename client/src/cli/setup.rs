use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use super::arguments::agrees;
use super::output::{self, Text, count};
use super::transfer::Import;
use crate::histories::{self, History};
use crate::ops::invalid;
use crate::setup::{self, Change, Client, Entry, Folders, Hooks, Installation, Peer, quoted};

const SHOWN_HISTORIES: usize = 3;

/// Add Waybook to your MCP clients. Their other settings stay, and each file is backed up
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook setup                               every client that is installed
  waybook setup claude-code --hooks           and brief each new agent on its project
  waybook setup codex --hooks --recall        and recall memories at each request
  waybook setup cursor --book work --dry-run
  waybook setup --remove")]
pub(super) struct Setup {
    /// Which clients [default: those that are installed]
    #[arg(value_name = "CLIENT")]
    clients: Vec<Client>,
    /// Show which files would change, and change none
    #[arg(long)]
    dry_run: bool,
    /// Take Waybook's entry and hooks out again, or only the hooks that you name. Your memories stay
    #[arg(long)]
    remove: bool,
    /// Start each agent with a brief of its project, in Claude Code, Codex, Gemini CLI and Cursor
    #[arg(long)]
    hooks: bool,
    /// Also give an agent the few memories that bear on each request
    #[arg(long)]
    recall: bool,
    /// Also store a short note when an agent's work ends
    #[arg(long)]
    notes: bool,
    /// Also import each chat when it ends
    #[arg(long)]
    chats: bool,
}

impl Setup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let were_named = !self.clients.is_empty();
        let clients = if were_named { &self.clients } else { Client::value_variants() };
        let (folders, is_about_hooks) =
            (Folders::find()?, self.hooks || self.recall || self.notes || self.chats);
        ensure!(
            !is_about_hooks || clients.iter().any(|&client| folders.hooks_file(client).is_some()),
            invalid("hooks", "only claude-code, codex, gemini and cursor have hooks")
        );
        let problem = "agents search shared books along with your own, so set them up for that";
        ensure!(self.remove || context.call.shared_book().is_none(), invalid("--book", problem));
        let setup = setup::Setup {
            folders,
            installation: Installation::current(context.settings())?,
            hooks: self.wishes(),
            entry: match (self.remove, is_about_hooks) {
                (false, _) => Entry::Written,
                (true, false) => Entry::Removed,
                (true, true) => Entry::Kept,
            },
            is_dry_run: self.dry_run,
        };
        let changes: Vec<Change> =
            clients.iter().flat_map(|&client| setup.apply(client, were_named)).collect();
        let peers = if self.remove { Vec::new() } else { setup::peers(&setup.folders) };
        let histories =
            if self.remove || has_chats(context) { Vec::new() } else { histories::found() };

        let data = json!({"dry_run": self.dry_run, "files": changes, "importable": peers, "chats": histories});
        context.report(&data, |text| {
            self.describe(text, &changes, &peers, context);
            describe_histories(text, &histories, context);
        })?;
        let mut failures = 0;
        for Change { file, error, .. } in &changes {
            failures += usize::from(error.is_some());
            error.iter().for_each(|error| output::warn(format_args!("{file}: {error}")));
        }
        if !self.dry_run && !context.is_json && std::io::stdout().is_terminal() {
            offer_imports(context, &peers)?;
            let question = "Import those chats now? Their files are only read.";
            if !histories.is_empty() && std::io::stdin().is_terminal() && agrees(question)? {
                super::chats::import(context, Vec::new())?;
            }
        }
        let failures_in_words = count(failures, "file was", "files were");
        ensure!(failures == 0, "{failures_in_words} left untouched; mend that, and run this again");
        Ok(())
    }

    fn wishes(&self) -> Hooks {
        let Self { recall, notes, chats, .. } = *self;
        let [brief, recall, notes, chats] =
            match (self.remove, self.hooks, recall || notes || chats) {
                (true, false, true) => {
                    [false, recall, notes, chats].map(|is_named| is_named.then_some(false))
                }
                (true, ..) => [Some(false); 4],
                // It states all that is wanted.
                (false, true, _) => [true, recall, notes, chats].map(Some),
                (false, false, names_one) => {
                    [names_one, recall, notes, chats].map(|is_named| is_named.then_some(true))
                }
            };
        Hooks { brief, recall, notes, chats }
    }

    fn describe(&self, text: &mut Text, changes: &[Change], peers: &[Peer], context: &Context) {
        for Change { client, part, file, changed, error, .. } in changes {
            let outcome = match (changed, self.remove, self.dry_run) {
                _ if error.is_some() => "left untouched in",
                (false, false, _) => "already in",
                (false, true, _) => "not in",
                (true, false, false) => "written to",
                (true, false, true) => "would be written to",
                (true, true, false) => "removed from",
                (true, true, true) => "would be removed from",
            };
            text.field(&client.to_string(), format_args!("{part} {outcome} {file}"));
        }
        if self.hooks && !self.remove {
            let state = if self.recall { "on" } else { "off; --recall turns it on" };
            text.field("", format_args!("recall at each request is {state}"));
            let state = if self.notes { "on" } else { "off; --notes turns them on" };
            text.field("", format_args!("notes are {state}"));
            let state = if self.chats { "on" } else { "off; --chats turns it on" };
            text.field("", format_args!("importing each chat is {state}"));
        }
        if !self.remove
            && changes
                .iter()
                .any(|it| it.client == Client::Codex && it.part == "hooks" && it.changed)
        {
            text.line("Codex runs new or changed hooks only once you have trusted them there, with /hooks.");
        }
        if changes.iter().any(|change| change.backup.is_some()) {
            text.line("Each changed file has a backup beside it, ending in .bak.");
        }
        if changes.is_empty() {
            text.line("No MCP client was found. Name one, as in `waybook setup claude-code`, or");
            text.line(
                "give any other this server: {\"command\": \"waybook\", \"args\": [\"mcp\"]}",
            );
        } else if !self.dry_run && changes.iter().any(|change| change.changed) {
            text.line("Restart those clients, and they will see the change.");
        }
        for Peer { name, file } in peers {
            text.line(format_args!("\n{name} has memories here. If you have not yet, bring them along, and\ntake that server out of your clients:"));
            text.line(format_args!("  {} import {}", context.call.hints().program(), quoted(file)));
        }
    }
}

/// Looking makes no replica.
fn has_chats(context: &Context) -> bool {
    let settings = context.settings();
    settings.options_of(&settings.book).has_replica()
        && context.call.chats(None, 0).is_ok_and(|(_, total)| total > 0)
}

fn describe_histories(text: &mut Text, histories: &[History], context: &Context) {
    if !histories.is_empty() {
        let program = context.call.hints().program();
        text.line(format_args!(
            "\n`{program} chats import` makes your past chats searchable. It would read:"
        ));
    }
    for of_client in histories.chunk_by(|a, b| a.client == b.client) {
        let more = of_client.get(SHOWN_HISTORIES..).filter(|it| !it.is_empty());
        let paths = of_client.iter().take(SHOWN_HISTORIES).map(|it| it.path.clone());
        for path in paths.chain(more.map(|it| format!("and {} more like these", it.len()))) {
            text.field(of_client[0].client, path);
        }
    }
}

fn offer_imports(context: &Context, peers: &[Peer]) -> Result<()> {
    if peers.is_empty() || !std::io::stdin().is_terminal() {
        return Ok(());
    }
    // Only a newcomer is asked, so that the question does not return with every setup.
    let is_empty = context.call.list(Default::default())?.total == 0;
    for Peer { name, file } in peers {
        if is_empty && agrees(&format!("Import {name}'s memories now? Its file is only read."))? {
            Import::all_of(file.into()).run(context)?;
        }
    }
    Ok(())
}
