//! The tools that a server offers, by their names and their old ones.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use waybook_core::Metadata;

use super::meter::Meter;
use super::tool::{Reply, Tool};
use super::{old_names, tools};
use crate::ops::Call;
use crate::reports::as_data;
use crate::settings::Profile;

pub(super) struct Toolbox {
    profile: Profile,
    tools: Vec<Tool>,
    meter: Arc<Meter>,
}

impl Toolbox {
    pub(super) fn new(profile: Profile) -> Self {
        let meter = Arc::default();
        Self { profile, tools: tools::all(&meter, profile), meter }
    }

    pub(super) fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.profile <= self.profile)
    }

    /// Runs a tool by its name or an old one, and returns its reply or the text of its failure.
    pub(super) fn run(&self, call: &Call, name: &str, given: Metadata) -> Result<Reply, String> {
        let failure = |opening: &str, error| {
            as_data(&match call.hints().explain(&error) {
                (message, Some(remedy)) => format!("{opening}: {message}; {remedy}"),
                (message, None) => format!("{opening}: {message}"),
            })
        };
        let (tool, given) = self.find_tool(name, given).map_err(|error| failure("Error", error))?;
        let started = Instant::now();
        let outcome = tool.run(call, given);
        self.meter.record(tool.name, started.elapsed(), outcome.is_err());
        let opening = if tool.name == "memory_store" { "Error storing memory" } else { "Error" };
        outcome.map_err(|error| failure(opening, error))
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
