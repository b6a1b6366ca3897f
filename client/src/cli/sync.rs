use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;
use waybook_core::{Invite, SyncReport, SyncStatus};

use super::Context;
use super::arguments::text_or_stdin;
use super::context::InBook;
use super::output::{self, Text, minute};
use super::progress::Bar;
use crate::ops::{Call, lacks_remote};
use crate::reports::set_aside;

const READERS_WAY_OUT: &str = "a reader's own changes stay on this device until it has a token \
                               that may write, or removes the book and joins again";

/// Sync once with your other devices and your teams, or set that up
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook sync init libsql://memory-you.turso.io --token TOKEN   on the first device
  waybook sync invite                                            there too
  waybook sync join -                                            on the next; paste the invite")]
pub(super) struct Sync {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Set up sync on the first device, which makes the key; later, change the address or token
    Init {
        /// https:// for a Waybook server, libsql:// for Turso
        url: String,
        /// The remote's token [env: WAYBOOK_TOKEN]
        #[arg(long, allow_hyphen_values = true)]
        token: Option<String>,
        /// Allow plain HTTP beyond this machine, which shows the token to the network
        #[arg(long)]
        allow_http: bool,
    },
    /// Print the invite for another device. It is also the recovery secret: keep it safe
    Invite {
        /// Put this token in it, such as a member's own, in place of this device's
        #[arg(long, allow_hyphen_values = true)]
        token: Option<String>,
        /// Put no token in it, for those who join again after a rekey and keep theirs
        #[arg(long, conflicts_with = "token")]
        no_token: bool,
    },
    /// Join your other devices and merge with what is here, or join a shared book beside it
    Join {
        /// The invite, or - to read it from stdin and keep it out of the shell's history
        invite: String,
        /// Join although this book has synced with another log or a later key, and give all of it
        #[arg(long)]
        merge: bool,
    },
    /// Show what waits, the last success and the last error
    Status,
    /// Compare every record with the log, by hashes
    Verify,
    /// Shut out a lost device or a member: seal the log with a new key. The others must join again
    Rekey {
        /// A new token to use from now on, so that the old one can be revoked
        #[arg(long, allow_hyphen_values = true)]
        token: Option<String>,
    },
    /// Stop syncing, and forget the key and token. The memories stay
    Leave,
}

impl Sync {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self.action {
            None => sync(context),
            Some(Action::Init { url, token, allow_http }) => init(context, &url, token, allow_http),
            Some(Action::Invite { token, no_token }) => {
                invite(context, token.or(no_token.then(String::new)))
            }
            Some(Action::Join { invite, merge }) => join(context, invite, merge),
            Some(Action::Status) => {
                let status = context.call.sync_status()?;
                context.report(&status, |text| describe_status(text, &status, context))
            }
            Some(Action::Verify) => verify(context),
            Some(Action::Rekey { token }) => rekey(context, token),
            Some(Action::Leave) => leave(context),
        }
    }
}

/// No book's failure keeps another from its turn.
fn sync(context: &Context) -> Result<()> {
    let (own, shared) = (context.call.sync(), context.call.sync_shared());
    if shared.is_empty() {
        return report(context, &context.call, own?);
    }
    let own =
        (!lacks_remote(&own)).then(|| (context.call.clone(), context.settings().book.clone(), own));
    let (mut data, mut lines, mut failed) = (json!(SyncReport::default()), Vec::new(), Vec::new());
    for (call, name, outcome) in own.into_iter().chain(shared) {
        match outcome {
            Ok(done) => {
                *(if call.shared_book().is_some() {
                    &mut data["books"][&name]
                } else {
                    &mut data
                }) = json!(done);
                lines.push(format!("{name}: pulled {}, pushed {}.", done.pulled, done.pushed));
                warn_of_unread_entries(&call)?;
            }
            Err(error) => {
                output::report_failure(
                    call.hints().explain(&error.context(format!("the book {name}"))),
                );
                failed.push(name);
            }
        }
    }
    context.report(&data, |text| lines.iter().for_each(|line| text.line(line)))?;
    ensure!(failed.is_empty(), "not synced: {}", failed.join(", "));
    Ok(())
}

fn init(context: &Context, url: &str, token: Option<String>, allow_http: bool) -> Result<()> {
    let token = token.or(context.settings().token.clone()).unwrap_or_default();
    let replica = context.call.whole_book_to_change()?;
    report(context, &context.call, replica.init_sync(url, &token, allow_http, &Bar)?)?;
    context.advise(match replica.shared_name() {
        Some(_) => "Sync is set up. Run `waybook sync invite --token THEIRS` to add a member.",
        None => {
            "Sync is set up. Run `waybook sync invite` to add a device, and keep that invite \
                 safe: without it or a device, the log cannot be read."
        }
    });
    Ok(())
}

fn invite(context: &Context, token: Option<String>) -> Result<()> {
    let own = context.call.invite()?;
    if own.shared_book().is_some() && token.is_none() {
        output::note(
            "It has this device's token. With --token, a member gets one that can be revoked alone.",
        );
    }
    if std::io::stdout().is_terminal() {
        output::note(match own.shared_book() {
            Some(_) => "Send this in private: it opens the book. They run `waybook sync join -` and paste it.".into(),
            None => context.call.hints().in_book(
                "Keep this secret: it opens all of your memories. On the other device, \
                 run `waybook sync join -` and paste it.",
            ),
        });
    }
    let invite = token.iter().fold(own, |invite, token| invite.with_token(token)).reveal();
    context.report(&json!({"invite": invite}), |text| text.line(&invite))
}

fn join(context: &Context, invite: String, merges: bool) -> Result<()> {
    let invite: Invite = if invite == "-" { pasted_invite()? } else { invite }.parse()?;
    let (call, outcome) = context.call.join(&invite, merges);
    let book = invite.shared_book().and(call.shared_book());
    let done = outcome.map_err(|error| {
        let is_there = book.is_some() || invite.shared_book().is_none();
        if is_there && call.invite().is_ok_and(|own| own.has_key_of(&invite)) {
            output::note("This device has the invite's key, but could not sync.");
        }
        if book.is_some() { error.context(InBook(call.hints().clone())) } else { error }
    })?;
    report(context, &call, done)?;
    let status = call.sync_status()?;
    if status.is_read_only && status.waiting > 0 {
        output::warn(format_args!("what you changed before was never sent; {READERS_WAY_OUT}"));
    }
    output::note(match book {
        None => "This device has joined your others.".into(),
        Some(name) if status.is_read_only => {
            format!(
                "You have joined the shared book {name} as a reader. Searches now cover it too."
            )
        }
        Some(name) => format!(
            "You have joined the shared book {name}. Searches now cover it too, and \
             `waybook share KEY --to {name}` adds to it."
        ),
    });
    Ok(())
}

fn rekey(context: &Context, token: Option<String>) -> Result<()> {
    let replica = context.call.whole_book()?;
    let before = replica.invite()?;
    let done = replica.rekey(token.as_deref(), &Bar).inspect_err(|_| {
        output::note(match replica.invite().is_ok_and(|it| it.has_key_of(&before)) {
            true => "The key is unchanged.",
            false => "There is a new key, and the next sync finishes the rekey.",
        });
    });
    report(context, &context.call, done?)?;
    context.advise(match replica.shared_name() {
        Some(_) => {
            "The log has a new key. Revoke the token of whoever has left, and have the others \
                    join again with the invite that `waybook sync invite --no-token` prints."
        }
        None => {
            "The log has a new key. Join every other device again with a new invite, and revoke \
                 the old token: with it, a lost device can no longer read the log, but could still \
                 damage it."
        }
    });
    Ok(())
}

fn leave(context: &Context) -> Result<()> {
    let replica = context.call.whole_book()?;
    // Leaving is also the way out of settings that cannot be read.
    let waiting = replica.sync_status().map_or(0, |status| status.waiting);
    replica.leave_sync()?;
    context.report(&json!({"left": true, "never_pushed": waiting}), |text| {
        text.line("This device no longer syncs. Its memories stay, and an invite brings it back.");
        if waiting > 0 {
            text.line(format_args!("{waiting} changed records were never pushed."));
        }
    })
}

fn report(context: &Context, call: &Call, done: SyncReport) -> Result<()> {
    context.tell(done, |it| format!("Pulled {}, pushed {}.", it.pulled, it.pushed))?;
    warn_of_unread_entries(call)
}

fn warn_of_unread_entries(call: &Call) -> Result<()> {
    if let Some((problem, remedy)) = set_aside(&call.sync_status()?, call.hints()) {
        output::warn(format_args!("{problem}: {remedy}"));
    }
    Ok(())
}

/// At a terminal, Enter ends the invite.
fn pasted_invite() -> Result<String> {
    if !std::io::stdin().is_terminal() {
        return text_or_stdin("-".into());
    }
    output::note("Paste the invite:");
    Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default())
}

fn verify(context: &Context) -> Result<()> {
    let found = context.call.whole_book()?.verify_sync(&Bar)?;
    context.report(&found, |text| {
        text.field("Equal", found.equal);
        text.field("Different", found.different);
        text.field("Only here", found.only_here);
        text.field("Only in log", found.only_in_log);
        text.field("Unreadable", found.unreadable);
        text.optional_field("Of another key", Some(found.foreign).filter(|&count| count > 0));
    })?;
    let advice = match context.call.sync_status()?.is_read_only && found.only_in_log == 0 {
        true => READERS_WAY_OUT.into(),
        false => context.call.hints().in_book("`waybook sync` brings them together"),
    };
    ensure!(found.agrees(), "the replica and the log differ; {advice}");
    Ok(())
}

pub(super) fn describe_status(text: &mut Text, status: &SyncStatus, context: &Context) {
    text.field("Sync", status.state);
    context.call.shared_problems().into_iter().for_each(output::warn);
    let Some(remote) = &status.remote else { return };
    text.field("Remote", remote);
    text.optional_field("Access", status.is_read_only.then_some("read-only"));
    text.field("Waiting", output::count(status.waiting, "change", "changes"));
    text.field("Last success", status.last_success.map_or_else(|| "never".into(), minute));
    let remark = if status.is_process_stopped { ", which is stopped" } else { "" };
    text.optional_field("Synced by", status.process.map(|id| format!("process {id}{remark}")));
    if let Some(error) = &status.last_error {
        text.field("Last error", format_args!("{}: {}", minute(error.at), error.message));
        text.field("Remedy", &error.remedy);
    }
    if let Some((problem, remedy)) = set_aside(status, context.call.hints()) {
        text.field("Set aside", format_args!("{problem}: {remedy}"));
    }
}
