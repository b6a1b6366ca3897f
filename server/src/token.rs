//! The `token` commands.

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};
use waybook_protocol::Grant;

use crate::cli::{TokenAction, TokenOptions};
use crate::secret;

pub(crate) fn run(action: TokenAction) -> Result<()> {
    let report = match action {
        TokenAction::Create { space, label, options } => {
            create(space, label.unwrap_or_default(), &options)
        }
        TokenAction::List { options } => list(&options),
        TokenAction::Revoke { id, options } => revoke(&id, &options),
    };
    Ok(writeln!(stdout(), "{}", report?)?)
}

fn create(space: String, label: String, options: &TokenOptions) -> Result<String> {
    let (token, id) = secret::generate();
    let grant = Grant { id, space, label, created_at: Timestamp::now().as_second() };
    options.storage.create()?.add_token(secret::hash(token.as_bytes()), grant.clone())?;
    if options.json {
        let mut report = to_json(&grant);
        report["token"] = token.into();
        return Ok(report.to_string());
    }
    eprintln!("Token {} opens the space {:?}. It is shown only once.", grant.id, grant.space);
    Ok(token)
}

fn list(options: &TokenOptions) -> Result<String> {
    let grants = options.storage.open()?.tokens()?;
    if options.json {
        return Ok(json!({ "tokens": Value::from_iter(grants.iter().map(to_json)) }).to_string());
    }
    let line = |columns: [&str; 4]| {
        let [id, created, space, label] = columns.map(printable);
        format!("{id:12}  {created:20}  {space:16}  {label}").trim_end().to_owned()
    };
    let mut lines = vec![line(["ID", "CREATED", "SPACE", "LABEL"])];
    for grant in &grants {
        lines.push(line([&grant.id, &created_at(grant), &grant.space, &grant.label]));
    }
    Ok(lines.join("\n"))
}

fn revoke(id: &str, options: &TokenOptions) -> Result<String> {
    // The message does not repeat the id, in case a token was given by mistake.
    let grant = options.storage.open()?.revoke_token(id)?;
    let grant = grant.context("no token has that id; see `waybook-server token list`")?;
    Ok(if options.json {
        to_json(&grant).to_string()
    } else {
        format!("Revoked token {} of the space {:?}", printable(&grant.id), grant.space)
    })
}

fn to_json(grant: &Grant) -> Value {
    let Grant { id, space, label, .. } = grant;
    json!({ "id": id, "space": space, "label": label, "created_at": created_at(grant) })
}

fn created_at(grant: &Grant) -> String {
    Timestamp::from_second(grant.created_at).unwrap_or_default().to_string()
}

/// Escapes whatever a terminal would act on, since others may write to a shared database.
fn printable(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}
