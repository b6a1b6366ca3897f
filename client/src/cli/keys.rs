use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::Context;
use super::output::{self, day};
use crate::keys::{ListedKey, NewKey};
use crate::ops::Scope;
use crate::reports::on_one_line;

/// Make, list and revoke keys for `waybook serve`, each with a scope
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybook keys create dashboard --scope read
  waybook keys list
  waybook keys revoke dashboard")]
pub(super) struct Keys {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key and print it, which happens only this once
    Create {
        /// What to call it
        name: String,
        /// What it may do
        #[arg(long)]
        scope: Scope,
    },
    /// List the keys, and the grants of OAuth clients
    List,
    /// Refuse a key or a grant from its next request on
    Revoke {
        /// As `keys list` shows it
        name: String,
    },
}

impl Keys {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let call = &context.call;
        match self.action {
            Action::Create { name, scope } => {
                let made = call.create_key(NewKey { name, scope })?;
                if call.hints().book.is_some() {
                    context.advise("It opens only `waybook serve`, with this book.");
                }
                context.tell(made, |it| it.key.clone())
            }
            Action::List => list(context, &call.keys()?),
            Action::Revoke { name } => {
                call.revoke_key(&name)?;
                context.tell(json!({"revoked": name}), |_| format!("Revoked {name}."))
            }
        }
    }
}

fn list(context: &Context, keys: &[ListedKey]) -> Result<()> {
    let width = keys.iter().map(|key| key.name.chars().count()).max().unwrap_or(0);
    context.report(&json!({"keys": keys}), |text| {
        for ListedKey { name, scope, created_at, client } in keys {
            let holder = client.as_ref().map(|it| format!("  granted to {}", on_one_line(it, 100)));
            let (day, holder) = (day((*created_at).into()), holder.unwrap_or_default());
            text.line(format_args!("{name:width$}  {scope:5}  {day}{holder}"));
        }
    })?;
    if keys.is_empty() {
        output::note("No keys, beside the server's own.");
    }
    Ok(())
}
