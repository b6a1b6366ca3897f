//! What a server's calls share: the books, who calls, and the tools.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use waybook_core::{Guard, Metadata, Progress};

use super::meter::Meter;
use super::tool::{Reply, Tool};
use super::{old_names, tools};
use crate::ops::{Call, Caller, Files, Scope, Shelf};
use crate::reports::as_data;
use crate::settings::Profile;

pub(super) struct Session {
    shelf: Arc<Shelf>,
    caller: Caller,
    profile: Profile,
    tools: Vec<Tool>,
    meter: Arc<Meter>,
}

impl Session {
    pub(super) fn new(shelf: &Arc<Shelf>, profile: Profile, workplace: Option<&Path>) -> Self {
        let mut guard = Guard::default().with_private_folders([shelf.settings.home.clone()]);
        guard.checkout = crate::project::current_checkout();
        let scope = if profile == Profile::Admin { Scope::Admin } else { Scope::Write };
        let caller = Caller::new(&shelf.settings, None, scope, Files::Guarded(guard));
        let (shelf, meter) = (Arc::clone(shelf), Arc::default());
        let tools = tools::all(&meter, profile);
        Self { shelf, caller: caller.working_in(workplace), profile, tools, meter }
    }

    pub(super) fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.profile <= self.profile)
    }

    pub(super) fn call(
        &self,
        client: Option<String>,
        progress: impl Progress + Send + 'static,
    ) -> Call {
        let mut caller = self.caller.clone();
        caller.origin.client = client;
        Call::new(&self.shelf, caller, progress)
    }

    /// Runs a tool by its name or an old one, and returns its reply or the text of its failure.
    pub(super) fn run(
        &self,
        call: &Call,
        name: &str,
        mut given: Metadata,
    ) -> Result<Reply, String> {
        let failure = |opening: &str, error| {
            as_data(&match call.hints().explain(&error) {
                (message, Some(remedy)) => format!("{opening}: {message}; {remedy}"),
                (message, None) => format!("{opening}: {message}"),
            })
        };
        let tool = self.find_tool(name, &mut given).map_err(|error| failure("Error", error))?;
        let started = Instant::now();
        let outcome = tool.run(call, given);
        self.meter.record(tool.name, started.elapsed(), outcome.is_err());
        let opening = if tool.name == "memory_store" { "Error storing memory" } else { "Error" };
        outcome.map_err(|error| failure(opening, error))
    }

    fn find_tool(&self, name: &str, arguments: &mut Metadata) -> Result<&Tool> {
        let name = old_names::translate(name, arguments)?.unwrap_or(name);
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            bail!("Unknown tool: {name:.100}; tools/list names the tools");
        };
        let (needed, active) = (tool.profile, self.profile);
        ensure!(
            needed <= active,
            "{name} is not in the {active} profile; start the server with --profile {needed}"
        );
        Ok(tool)
    }
}
