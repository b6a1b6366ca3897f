//! Starts the server as each client would, and asks it for its tools.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::{Check, Status};
use crate::hook::Event;
use crate::setup::{self, Client, Folders, Launch};

/// The least that any of the clients waits.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn check_all() -> Vec<Check> {
    let Ok(folders) = Folders::find() else { return Vec::new() };
    let files = Client::value_variants()
        .iter()
        .flat_map(|&client| folders.installed(client).into_iter().map(move |file| (client, file)));
    let hooks = files.clone().filter_map(|(client, file)| check_hooks(&folders, client, &file));
    let checks: Vec<Check> =
        files.map(|(client, file)| check(client, &file)).chain(hooks).collect();
    if checks.is_empty() {
        vec![Check::new("clients", Status::Skipped, "none found")]
    } else {
        checks
    }
}

fn check(client: Client, file: &Path) -> Check {
    let (set_up, path) = (format!("run `waybook setup {client}`"), file.display());
    match setup::launch_in(client, file).map(|launch| launch.as_ref().map(count_tools)) {
        Ok(Some(Ok(tools))) => {
            Check::new(client, Status::Ok, format!("its entry starts, and lists {tools} tools"))
        }
        Ok(Some(Err(error))) => {
            Check::new(client, Status::Failed, format!("its entry in {path} fails: {error:#}"))
                .remedy(set_up)
        }
        Ok(None) => Check::new(client, Status::Skipped, "it does not start Waybook").remedy(set_up),
        Err(error) => Check::new(client, Status::Warning, format!("{path}: {error:#}"))
            .remedy(format!("mend that file, then {set_up}")),
    }
}

fn check_hooks(folders: &Folders, client: Client, settings: &Path) -> Option<Check> {
    let file = folders.hooks_file(client)?;
    let check = |status, seen: String| Check::new("hooks", status, format!("{client}: {seen}"));
    let hooks = match setup::hooks_in(client, &file) {
        Ok(hooks) => hooks,
        Err(error) => {
            return Some(
                check(Status::Warning, format!("{}: {error:#}", file.display()))
                    .remedy("mend that file"),
            );
        }
    };
    let names = hooks.iter().map(|hook| match hook.event {
        Event::Start => "the brief",
        Event::Prompt => "recall",
        Event::End => "notes",
    });
    let in_place = format!("in place for {}", Vec::from_iter(names).join(", "));
    let mut programs = hooks.iter().filter_map(|hook| hook.program.as_ref());
    Some(match programs.find(|it| it.is_absolute() && !it.is_file()) {
        Some(gone) => check(Status::Failed, format!("{} is not there", gone.display()))
            .remedy(format!("run `waybook setup {client}`")),
        None if hooks.is_empty() => check(Status::Skipped, "none".into())
            .remedy(format!("run `waybook setup {client} --hooks --recall`")),
        None if client == Client::Codex
            && !hooks.iter().all(|it| setup::codex_trusts(settings, &file, it.event)) =>
        {
            check(Status::Warning, in_place + ", but not all trusted yet")
                .remedy("trust them in Codex, with /hooks")
        }
        None => check(Status::Ok, in_place),
    })
}

fn count_tools(launch: &Launch) -> Result<usize> {
    let mut server = Command::new(&launch.program)
        .args(&launch.arguments)
        .envs(&launch.variables)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start {}", launch.program))?;
    let pipes = server.stdin.take().zip(server.stdout.take());
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        sender.send(pipes.and_then(|(input, output)| converse(input, BufReader::new(output))))
    });
    let tools = receiver.recv_timeout(PATIENCE).ok().flatten();
    // One that answered ends by itself, now that its stdin is closed.
    if tools.is_none() {
        let _ = server.kill();
    }
    std::thread::spawn(move || server.wait());
    tools.with_context(|| format!("{} does not answer as an MCP server", launch.program))
}

fn converse(mut input: impl Write, output: impl BufRead) -> Option<usize> {
    let mut replies = output.lines().map_while(Result::ok);
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        writeln!(input, "{message}").ok()
    };
    let client = json!({"name": "waybook doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    send(json!({"id": 1, "method": "initialize", "params": hello}))?;
    replies.next()?;
    send(json!({"method": "notifications/initialized"}))?;
    send(json!({"id": 2, "method": "tools/list"}))?;
    let listed: Value = serde_json::from_str(&replies.next()?).ok()?;
    Some(listed["result"]["tools"].as_array()?.len())
}
