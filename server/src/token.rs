//! The `token` commands.

use std::io::{Write, stdout};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use waybook_protocol::{Grant, Rights};

use crate::cli::{TokenAction, TokenOptions};
use crate::secret;

type Token = (Grant, Rights);

pub(crate) fn run(action: TokenAction) -> Result<()> {
    let report = match action {
        TokenAction::Create { space, label, read_only, options } => {
            let rights = if read_only { Rights::Read } else { Rights::Write };
            create(space, label.unwrap_or_default(), rights, &options)
        }
        TokenAction::List { options } => list(&options),
        TokenAction::Revoke { id, options } => revoke(&id, &options),
    };
    Ok(writeln!(stdout(), "{}", report?)?)
}

fn create(space: String, label: String, rights: Rights, options: &TokenOptions) -> Result<String> {
    let (token, id) = secret::generate();
    let grant = Grant { id, space, label, created_at: Timestamp::now().as_second() };
    let hash = secret::hash(token.as_bytes());
    options.storage.create()?.add_token_with(hash, grant.clone(), rights)?;
    if options.json {
        let mut report = to_json(&(grant, rights));
        report["token"] = token.into();
        return Ok(report.to_string());
    }
    let verb = if rights == Rights::Read { "only reads" } else { "opens" };
    eprintln!("Token {} {verb} the space {:?}. It is shown only once.", grant.id, grant.space);
    Ok(token)
}

fn list(options: &TokenOptions) -> Result<String> {
    let tokens = options.storage.open()?.tokens_with_rights()?;
    if options.json {
        return Ok(json!({ "tokens": Value::from_iter(tokens.iter().map(to_json)) }).to_string());
    }
    let line = |columns: [&str; 4]| {
        let [id, created, space, label] = columns.map(printable);
        format!("{id:12}  {created:20}  {space:16}  {label}").trim_end().to_owned()
    };
    let mut lines = vec![line(["ID", "CREATED", "SPACE", "LABEL"])];
    for (grant, rights) in &tokens {
        let remark = if *rights == Rights::Read { "  (read-only)" } else { "" };
        lines.push(line([&grant.id, &created_at(grant), &grant.space, &grant.label]) + remark);
    }
    Ok(lines.join("\n"))
}

/// No message repeats what was `given`, in case that was a token.
fn revoke(given: &str, options: &TokenOptions) -> Result<String> {
    const UNKNOWN: &str = "no token has that id; see `waybook-server token list`";
    let store = options.storage.open()?;
    let tokens = store.tokens_with_rights()?;
    let labelled =
        Vec::from_iter(tokens.iter().filter(|it| !given.is_empty() && it.0.label == given));
    let token @ (grant, _) = match (tokens.iter().find(|it| it.0.id == given), &labelled[..]) {
        (Some(token), _) | (None, &[token]) => token,
        (None, []) => bail!(UNKNOWN),
        (None, _) => bail!("several tokens have that label; give the id of one"),
    };
    store.revoke_token(&grant.id)?.context(UNKNOWN)?;
    Ok(if options.json {
        to_json(token).to_string()
    } else {
        format!("Revoked token {} of the space {:?}", printable(&grant.id), grant.space)
    })
}

fn to_json((grant, rights): &Token) -> Value {
    let Grant { id, space, label, .. } = grant;
    let (created_at, read_only) = (created_at(grant), *rights == Rights::Read);
    json!({ "id": id, "space": space, "label": label, "created_at": created_at, "read_only": read_only })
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
