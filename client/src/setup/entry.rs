//! Our entry among a client's servers.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::document::{Document, Json, Toml};
use super::{Client, Installation};
use crate::settings::book_name;

const NAME: &str = "waybook";

/// How a client starts the server.
pub(crate) struct Launch {
    pub(crate) program: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) variables: BTreeMap<String, String>,
}

impl Launch {
    pub(super) fn book(&self) -> Option<String> {
        let joined = self.arguments.iter().find_map(|it| it.strip_prefix("--book="));
        let apart = self.arguments.iter().skip_while(|&it| it != "--book").nth(1);
        book_name(joined.or(apart.or(self.variables.get("WAYBOOK_BOOK")).map(String::as_str))?).ok()
    }
}

/// A client's settings.
pub(super) struct Servers {
    client: Client,
    document: Box<dyn Document>,
    /// The table of servers.
    path: &'static [&'static str],
    /// Our entry as it was found, or null.
    found: Value,
}

impl Servers {
    pub(super) fn parse(client: Client, text: &str) -> Result<Self> {
        let document: Box<dyn Document> = match client {
            Client::Codex => Box::new(Toml::parse(text)?),
            _ => Box::new(Json::parse(text)?),
        };
        let all = document.value()?;
        let is_nested = |servers: &Value| servers.is_object() && !servers["type"].is_string();
        let path: &[&str] = match client {
            Client::Codex => &["mcp_servers"],
            Client::Vscode => &["servers"],
            Client::Zed => &["context_servers"],
            Client::Opencode if is_nested(&all["mcp"]["servers"]) => &["mcp", "servers"],
            Client::Opencode => &["mcp"],
            _ => &["mcpServers"],
        };
        let found = path.iter().fold(&all, |table, key| &table[key])[NAME].clone();
        Ok(Self { client, document, path, found })
    }

    /// `None` if there is no entry, or one that reaches a server by its address.
    pub(super) fn launch(&self) -> Option<Launch> {
        let texts = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).ok();
        let (program, arguments) = match &self.found["command"] {
            Value::String(program) => (program.clone(), texts(&self.found["args"])),
            whole => {
                texts(whole)?.split_first().map(|(it, rest)| (it.clone(), Some(rest.into())))?
            }
        };
        let variables = serde_json::from_value(self.found[self.variables_key()].clone());
        let (arguments, variables) = (arguments.unwrap_or_default(), variables.unwrap_or_default());
        Some(Launch { program, arguments, variables })
    }

    /// Sets only what differs, so that whatever the user added to the entry stays.
    pub(super) fn with_entry(mut self, ours: &Installation) -> Result<String> {
        let is_remote = ["url", "serverUrl", "httpUrl"].iter().any(|it| self.found[it].is_string());
        ensure!(!is_remote, "its entry {NAME:?} names an address; --remove takes it out");
        let (program, mut arguments) = (&ours.program, arguments_of(self.launch())?);
        set_flag(&mut arguments, "--book", ours.book.clone());
        // These start a server in the home folder.
        let needs_workspace = matches!(self.client, Client::Cursor | Client::Vscode);
        if needs_workspace && !arguments.iter().any(|it| it.starts_with("--workspace")) {
            arguments.extend(["--workspace".into(), "${workspaceFolder}".into()]);
        }
        let mut fields = match self.client {
            Client::Opencode => {
                let command: Vec<_> = [program].into_iter().chain(&arguments).collect();
                vec![("type", json!("local")), ("command", json!(command))]
            }
            _ => vec![("command", json!(program)), ("args", json!(arguments))],
        };
        if self.client == Client::Vscode {
            fields.insert(0, ("type", json!("stdio")));
        }
        let mut variables = ours.variables.clone();
        let key = self.variables_key();
        let passed = self.found["env_vars"].as_array().cloned().unwrap_or_default();
        let is_withheld =
            |name: &&&str| self.found[key][**name].is_null() && !passed.contains(&json!(name));
        let withheld = Vec::from_iter(ours.network_variables.iter().filter(is_withheld));
        match self.client {
            Client::Codex if !withheld.is_empty() => {
                fields.push((
                    "env_vars",
                    passed.iter().cloned().chain(withheld.iter().map(|it| json!(it))).collect(),
                ));
            }
            Client::Gemini => variables.extend(withheld.iter().map(|&&it| (it, format!("${it}")))),
            _ => {}
        }
        let entry = [self.path, &[NAME]].concat();
        for (key, value) in fields.iter().filter(|(key, value)| self.found[key] != *value) {
            self.document.set(&entry, key, value)?;
        }
        for (name, value) in variables.iter().filter(|it| self.found[key][it.0] != *it.1) {
            self.document.set(&[&entry[..], &[key]].concat(), name, &json!(value))?;
        }
        Ok(self.document.to_string())
    }

    /// `None` if it has no entry.
    pub(super) fn without_entry(mut self) -> Result<Option<String>> {
        if self.found.is_null() {
            return Ok(None);
        }
        self.document.remove(self.path, NAME)?;
        Ok(Some(self.document.to_string()))
    }

    fn variables_key(&self) -> &'static str {
        if self.client == Client::Opencode { "environment" } else { "env" }
    }
}

/// The arguments of an earlier entry that started Waybook directly.
fn arguments_of(earlier: Option<Launch>) -> Result<Vec<String>> {
    match earlier {
        Some(it) if is_waybook(&it.program) && it.arguments.iter().any(|it| it == "mcp") => {
            Ok(it.arguments)
        }
        Some(it) if !is_waybook(&it.program) && it.arguments.iter().any(|it| is_waybook(it)) => {
            bail!("its entry {NAME:?} goes through {}; --remove takes it out", it.program)
        }
        _ => Ok(vec!["mcp".into()]),
    }
}

pub(super) fn is_waybook(path: &str) -> bool {
    path.trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some(NAME)
}

/// Without a new value, the one that an earlier setup chose stays.
pub(super) fn set_flag(words: &mut Vec<String>, flag: &str, value: Option<String>) {
    let Some(value) = value else { return };
    words.retain(|word| !word.starts_with(&format!("{flag}=")));
    match words.iter().position(|word| word == flag) {
        Some(at) if at + 1 < words.len() => words[at + 1] = value,
        Some(_) => words.push(value),
        None => words.extend([flag.into(), value]),
    }
}
