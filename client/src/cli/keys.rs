use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::Context;
use super::output::{self, day};
use crate::keys::{Key, KeyFile, Ring};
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
        #[arg(value_parser = name)]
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

fn name(text: &str) -> Result<String, &'static str> {
    let is_usable = (1..=64).contains(&text.chars().count()) && !text.contains(char::is_control);
    is_usable
        .then(|| text.into())
        .ok_or("give 1 to 64 characters, none of them a control character")
}

impl Keys {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let call = &context.call;
        match self.action {
            Action::Create { name, scope } => {
                let file = KeyFile::in_folder(call.whole_book_to_change()?.folder());
                let key = file.change(|ring| ring.create(&name, scope))??;
                if call.hints().book.is_some() {
                    context.advise("It opens only `waybook serve`, with this book.");
                }
                context.tell(json!({"name": name, "scope": scope, "key": key}), |_| key.clone())
            }
            Action::List => list(context, KeyFile::in_folder(call.whole_book()?.folder()).read()?),
            Action::Revoke { name } => {
                let file = KeyFile::in_folder(call.whole_book()?.folder());
                let Key { name, .. } = file.change(|ring| ring.revoke(&name))??;
                context.tell(json!({"revoked": name}), |_| format!("Revoked {name}."))
            }
        }
    }
}

fn list(context: &Context, mut ring: Ring) -> Result<()> {
    ring.drop_expired();
    let client = |key: &Key| Some(&ring.client(&key.grant.as_ref()?.client)?.name);
    let data = ring.keys.iter().map(|key @ Key { name, scope, created_at, .. }| {
        json!({"name": name, "scope": scope, "created_at": created_at, "client": client(key)})
    });
    let width = ring.keys.iter().map(|key| key.name.chars().count()).max().unwrap_or(0);
    context.report(&json!({"keys": Value::from_iter(data)}), |text| {
        for key @ Key { name, scope, created_at, .. } in &ring.keys {
            let holder = client(key).map(|it| format!("  granted to {}", on_one_line(it, 100)));
            let day = day((*created_at).into());
            text.line(format_args!(
                "{name:width$}  {scope:5}  {day}{}",
                holder.unwrap_or_default()
            ));
        }
    })?;
    if ring.keys.is_empty() {
        output::note("No keys, beside the server's own.");
    }
    Ok(())
}
