use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use waybook_core::{Chat, ChatReport, Error};

use super::Context;
use super::arguments::{path, positive};
use super::output::{self, Text, count, day, minute};
use super::removal::{confirm, finish_erasure, name_backups};
use crate::reports::on_one_line;

/// Make your past chats with agents searchable
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook chats import                        every client's history on this machine
  waybook chats import chatgpt-export.zip
  waybook search \"why did we drop Redis?\" --source chats
  waybook chats show 7c1e40")]
pub(super) struct Chats {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Take in what is new, without credentials. The clients' files are only read
    Import {
        /// Files, folders, or an export of ChatGPT or Claude [default: every client's history]
        #[arg(value_name = "PATH", value_parser = path())]
        paths: Vec<PathBuf>,
    },
    /// List chats, the latest first
    List {
        /// The most chats to show
        #[arg(long, short = 'n', default_value = "20", value_parser = positive)]
        limit: usize,
        /// Only this project's
        #[arg(long)]
        project: Option<String>,
    },
    /// Show one chat whole
    Show {
        /// Its id, or the start of that
        id: String,
    },
    /// Erase chats for good, on every device, and never take them in again
    Forget {
        /// Their ids, or the starts of them
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Keep importing new chats while a server runs
    Follow {
        /// Without it, show how it is set
        switch: Option<Switch>,
    },
    /// Choose whether this device uploads its chats. Upgrade all of your devices first
    Sync {
        /// Without it, show how it is set
        switch: Option<Switch>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Chats {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let is_on = |switch: Option<Switch>| switch.map(|it| it == Switch::On);
        match self.action {
            Action::Import { paths } => import(context, paths),
            Action::List { limit, project } => list(context, project, limit),
            Action::Show { id } => show(context, &id),
            Action::Forget { ids, yes } => forget(context, &ids, yes),
            Action::Follow { switch } => follow(context, is_on(switch)),
            Action::Sync { switch } => sync(context, is_on(switch)),
        }
    }
}

pub(super) fn import(context: &Context, paths: Vec<PathBuf>) -> Result<()> {
    let report = context.call.import_chats(paths)?;
    context.report(&report, |text| describe(&report, text))?;
    report.warnings.iter().for_each(output::warn);
    report.failed.iter().for_each(|file| output::warn(format_args!("could not read {file}")));
    let switches = context.call.switch_chats(None, None)?;
    if report.files + report.unchanged_files + report.failed.len() == 0 {
        context.advise(
            "No chats were found. `waybook chats import PATH` reads a file, a folder or an export.",
        );
    }
    if report.exchanges > 0 && !switches.sync {
        context.advise("They stay on this device. Once all of your devices are upgraded, `waybook chats sync on` shares them, encrypted.");
    }
    if report.exchanges > 0 && !switches.follow {
        context.advise("`waybook chats follow on` keeps up with new ones.");
    }
    let failures = report.failed.len();
    ensure!(failures == 0, "{} could not be read", count(failures, "file", "files"));
    Ok(())
}

fn describe(report: &ChatReport, text: &mut Text) {
    let unchanged = NonZero::new(report.unchanged_files).map(|it| format!("; {it} unchanged"));
    text.field("Read", count(report.files, "file", "files") + &unchanged.unwrap_or_default());
    text.field("New", extent(report.chats, report.exchanges));
    for (label, number, thing, remark) in [
        ("Updated", report.updated, "exchange", ""),
        ("Here already", report.unchanged, "exchange", ""),
        ("Left out", report.forgotten, "exchange", " that you had Waybook forget"),
        ("Excluded", report.excluded, "chat", ", by config.toml"),
        ("Passed over", report.unknown_rows, "row", " of an unknown kind"),
    ] {
        let amount = (number > 0).then(|| count(number, thing, &format!("{thing}s")) + remark);
        text.optional_field(label, amount);
    }
}

fn list(context: &Context, project: Option<String>, limit: usize) -> Result<()> {
    let (chats, total) = context.call.chats(project, limit)?;
    context.report(&json!({"chats": chats, "total": total}), |text| {
        for chat in &chats {
            let kind = chat.is_subagent.then_some("(sub-agent)");
            let facts = [&*chat.id, &day(chat.ended_at).to_string(), &chat.client];
            let facts = facts.into_iter().chain(chat.project.as_deref()).chain(kind);
            text.line(Vec::from_iter(facts.map(|it| on_one_line(it, usize::MAX))).join("  "));
            text.line(format_args!("    {}", on_one_line(&chat.title, 100)));
        }
    })?;
    match total {
        0 => context.advise("No chats. `waybook chats import` takes them in."),
        _ if total > chats.len() => {
            output::note(format_args!("{total} chats in all; --limit shows more."))
        }
        _ => {}
    }
    Ok(())
}

fn show(context: &Context, id: &str) -> Result<()> {
    let (chat, exchanges) = context.call.chat(id)?;
    let mut data = json!(chat);
    data["exchanges"] = json!(exchanges);
    context.report(&data, |text| {
        text.line(format_args!("{}\n", chat.title));
        text.field("Chat", &chat.id);
        text.field("Client", &chat.client);
        text.optional_field(
            "Sub-agent of",
            chat.is_subagent.then(|| chat.parent.as_deref().unwrap_or("another chat")),
        );
        text.optional_field("Project", chat.project.as_ref());
        text.optional_field("Branch", chat.branch.as_ref());
        for exchange in &exchanges {
            text.line("");
            text.row(&exchange.key, minute(exchange.started_at), "", "");
            text.line(exchange.text());
        }
    })
}

fn forget(context: &Context, ids: &[String], is_confirmed: bool) -> Result<()> {
    let call = &context.call;
    if !is_confirmed {
        let reach = call.forget_chats(ids, true)?;
        reach.also_in.iter().for_each(|chat| output::note(loses_exchanges(chat)));
        confirm(&extent(reach.chats, reach.exchanges), ids, |id| Ok(call.chat(id)?.0.title))?;
    }
    let forgotten = call.forget_chats(ids, false)?;
    context.report(&forgotten, |text| {
        text.line(format_args!("Erased {}.", extent(forgotten.chats, forgotten.exchanges)));
        forgotten.also_in.iter().for_each(|chat| text.line(loses_exchanges(chat)));
        text.line("The client's own history is as it was, and will not be taken in again.");
        name_backups(text, &forgotten.backups);
    })?;
    finish_erasure(context, forgotten.awaits_reader);
    Ok(())
}

fn loses_exchanges(chat: &Chat) -> String {
    let name = on_one_line(&format!("{} ({})", chat.id, chat.title), 140);
    format!("The chat {name} has some of the same exchanges, and loses them too.")
}

fn follow(context: &Context, is_on: Option<bool>) -> Result<()> {
    context.tell(context.call.switch_chats(is_on, None)?, |switches| match switches.follow {
        true => "Following is on: while a server runs, it imports what is new in the clients' histories.".into(),
        false => "Following is off.".into(),
    })
}

fn sync(context: &Context, is_on: Option<bool>) -> Result<()> {
    context.tell(context.call.switch_chats(None, is_on)?, |switches| match switches.sync {
        true => "This device uploads its chats, encrypted. Upgrade all of your devices first: the first \
                 release goes on syncing memories, but cannot read chats, and cannot rekey beside them.".into(),
        false => "This device keeps the chats that it imports. What it has uploaded stays shared.".into(),
    })?;
    if is_on == Some(true)
        && let Err(error) = context.call.sync()
    {
        match error.downcast_ref() {
            Some(Error::NoRemote) => {
                context.advise("Sync is not set up yet: see `waybook sync --help`.")
            }
            _ => output::warn(format_args!("they go with the next sync: {error}")),
        }
    }
    Ok(())
}

fn extent(chats: usize, exchanges: usize) -> String {
    format!("{} in {}", count(exchanges, "exchange", "exchanges"), count(chats, "chat", "chats"))
}
