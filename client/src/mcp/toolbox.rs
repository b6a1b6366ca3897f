//! The tools that a server offers, by their names and their old ones.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use waybook_core::Metadata;

use super::meter::Meter;
use super::tool::{Reply, Tool};
use super::{old_names, tools};
use crate::ops::{Call, Forbidden, Scope};
use crate::reports::as_data;
use crate::settings::Profile;

pub(super) struct Toolbox {
    profile: Profile,
    tools: Vec<Tool>,
    meter: Arc<Meter>,
}

pub(super) struct Failure {
    pub(super) text: String,
    /// The scope that the caller would have needed.
    pub(super) lacks: Option<Scope>,
}

impl Failure {
    fn of(call: &Call, opening: &str, error: anyhow::Error) -> Self {
        let error = call.locate(error);
        let text = match call.hints().explain(&error) {
            (message, Some(remedy)) => format!("{opening}: {message}; {remedy}"),
            (message, None) => format!("{opening}: {message}"),
        };
        Self { text: as_data(&text), lacks: Forbidden::scope_in(&error) }
    }
}

impl Toolbox {
    pub(super) fn new(profile: Profile) -> Self {
        let meter = Arc::default();
        Self { profile, tools: tools::all(&meter, profile), meter }
    }

    pub(super) fn listed(&self, scope: Scope) -> impl Iterator<Item = &Tool> {
        self.tools
            .iter()
            .filter(move |tool| tool.profile <= self.profile && tool.least_scope <= scope)
    }

    /// Runs a tool by its name or an old one.
    pub(super) fn run(
        &self,
        call: &Call,
        name: &str,
        mut given: Metadata,
    ) -> Result<Reply, Failure> {
        let call = &call.as_asked(&mut given).map_err(|error| Failure::of(call, "Error", error))?;
        let (tool, given) =
            self.find_tool(name, given).map_err(|error| Failure::of(call, "Error", error))?;
        let started = Instant::now();
        let outcome = tool.run(call, given);
        self.meter.record(tool.name, started.elapsed(), outcome.is_err());
        let opening = if tool.name == "memory_store" { "Error storing memory" } else { "Error" };
        outcome.map_err(|error| Failure::of(call, opening, error))
    }

    fn find_tool(&self, name: &str, mut given: Metadata) -> Result<(&Tool, Metadata)> {
        // Gemini CLI adds it to calls, for its own use.
        given.remove("wait_for_previous");
        let name = old_names::translate(name, &mut given)?.unwrap_or(name);
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            bail!("Unknown tool: {name:.100}; tools/list names the tools");
        };
        let (needed, active) = (tool.profile, self.profile);
        ensure!(
            needed <= active,
            "{name} is not in the {active} profile; start the server with --profile {needed}"
        );
        Ok((tool, given))
    }
}
