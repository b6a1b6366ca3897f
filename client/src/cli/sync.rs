use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;
use waybook_core::{Invite, Replica, SyncStatus};

use super::Context;
use super::arguments::text_or_stdin;
use super::output::{self, Text, minute};
use super::progress::Bar;
use crate::reports::set_aside;

/// Sync once with your other devices, or set that up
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
    Invite,
    /// Join your other devices, merge with what is here, and sync once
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
    /// Shut out a lost device: seal the log with a new key. The others must join again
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
        let (call, replica) = (&context.call, context.call.whole_book()?);
        let (report, advice) = match self.action {
            None => (call.sync()?, None),
            Some(Action::Init { url, token, allow_http }) => {
                let token = token.or(context.settings().token.clone()).unwrap_or_default();
                let advice = "Sync is set up. Run `waybook sync invite` to add a device, and keep \
                              that invite safe: without it or a device, the log cannot be read.";
                (replica.init_sync(&url, &token, allow_http, &Bar)?, Some(advice))
            }
            Some(Action::Join { invite, merge }) => {
                let invite: Invite =
                    if invite == "-" { pasted_invite()? } else { invite }.parse()?;
                let join = if merge { Replica::join_and_merge } else { Replica::join };
                let report = join(&replica, &invite, &Bar).inspect_err(|_| {
                    if replica.invite().is_ok_and(|own| own.has_key_of(&invite)) {
                        output::note("This device has the invite's key, but could not sync.");
                    }
                });
                (report?, Some("This device has joined your others."))
            }
            Some(Action::Rekey { token }) => {
                let advice = "The log has a new key. Join every other device again with a new \
                              invite, and revoke the old token: with it, a lost device can no \
                              longer read the log, but could still damage it.";
                let before = replica.invite()?;
                let report = replica.rekey(token.as_deref(), &Bar).inspect_err(|_| {
                    output::note(match replica.invite().is_ok_and(|it| it.has_key_of(&before)) {
                        true => "The key is unchanged.",
                        false => "There is a new key, and the next sync finishes the rekey.",
                    });
                });
                (report?, Some(advice))
            }
            Some(Action::Invite) => {
                let invite = call.invite()?.reveal();
                if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
                    context.advise(
                        "Keep this secret: it opens all of your memories. On the other device, \
                         run `waybook sync join -` and paste it.",
                    );
                }
                return context.report(&json!({"invite": invite}), |text| text.line(&invite));
            }
            Some(Action::Status) => {
                let status = call.sync_status()?;
                return context.report(&status, |text| describe_status(text, &status, context));
            }
            Some(Action::Verify) => return verify(context),
            Some(Action::Leave) => {
                // Leaving is also the way out of settings that cannot be read.
                let waiting = replica.sync_status().map_or(0, |status| status.waiting);
                replica.leave_sync()?;
                return context.report(&json!({"left": true, "never_pushed": waiting}), |text| {
                    text.line("This device no longer syncs. Its memories stay, and an invite brings it back.");
                    if waiting > 0 {
                        text.line(format_args!("{waiting} changed records were never pushed."));
                    }
                });
            }
        };
        context.tell(report, |it| format!("Pulled {}, pushed {}.", it.pulled, it.pushed))?;
        advice.into_iter().for_each(|advice| context.advise(advice));
        if let Some((problem, remedy)) = set_aside(&call.sync_status()?, call.hints()) {
            output::warn(format_args!("{problem}: {remedy}"));
        }
        Ok(())
    }
}

/// At a terminal, Enter ends the invite.
fn pasted_invite() -> Result<String> {
    if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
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
    let advice = context.call.hints().in_book("`waybook sync` brings them together");
    ensure!(found.agrees(), "the replica and the log differ; {advice}");
    Ok(())
}

pub(super) fn describe_status(text: &mut Text, status: &SyncStatus, context: &Context) {
    text.field("Sync", status.state);
    let Some(remote) = &status.remote else { return };
    text.field("Remote", remote);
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
