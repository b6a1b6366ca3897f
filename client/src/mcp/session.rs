//! What a serving process holds: the replica, its background work, and the figures of its calls.

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use waybook_core::{Author, Background, Metadata, Options, Progress, Replica};

use super::arguments::Arguments;
use super::excerpt::as_data;
use super::schema::{Profile, Tool};
use super::{old_names, tools};
use crate::project;
use crate::settings::Settings;

/// Latency is reported over this many of a tool's latest calls.
const TIMED_CALLS: usize = 1000;
const LAST_PUSH_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    pub(super) profile: Profile,
    /// For new memories that name none.
    pub(super) project: Option<String>,
    pub(super) started: Instant,
    pub(super) calls: Mutex<BTreeMap<&'static str, Timings>>,
    checkout: Option<PathBuf>,
    author: Author,
    options: Options,
    open: Mutex<Option<(Replica, Background)>>,
}

#[derive(Default)]
pub(super) struct Timings {
    pub(super) count: u64,
    pub(super) failures: u64,
    pub(super) latest: VecDeque<Duration>,
}

/// What a tool works with.
pub(super) struct Call<'a> {
    pub(super) replica: &'a Replica,
    pub(super) session: &'a Session,
    pub(super) progress: &'a dyn Progress,
    data: OnceCell<Value>,
}

/// A tool's answer: text, and for some tools the same as data.
pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) data: Option<Value>,
}

impl Call<'_> {
    /// Returns `outcome` in words, and sends it along as data.
    pub(super) fn with_data<T: Serialize>(
        &self,
        outcome: &T,
        describe: impl FnOnce(&T) -> String,
    ) -> String {
        self.data.get_or_init(|| json!(outcome));
        describe(outcome)
    }
}

impl Session {
    /// Opens the replica on another thread, so that the handshake waits for nothing.
    pub(crate) fn start(
        settings: &Settings,
        profile: Profile,
        checkout: Option<PathBuf>,
    ) -> Arc<Self> {
        let (options, author) = (settings.replica_options(), settings.author(None));
        let project = checkout.as_deref().and_then(project::of_folder);
        let (calls, open, started) = (Mutex::default(), Mutex::default(), Instant::now());
        let session =
            Arc::new(Self { profile, project, started, calls, checkout, author, options, open });
        let opener = Arc::clone(&session);
        std::thread::spawn(move || opener.replica().map_err(|error| tracing::error!("{error}")));
        session
    }

    /// A replica that cannot be opened is tried again at each call, which reports why.
    pub(crate) fn replica(&self) -> waybook_core::Result<Replica> {
        let mut open = self.open.lock();
        if let Some((replica, _)) = &*open {
            return Ok(replica.clone());
        }
        let replica = Replica::open(self.options.clone())?.used_by(self.author.clone());
        *open = Some((replica.clone(), replica.run_in_background()));
        Ok(replica)
    }

    /// Stops the background work, and pushes what waits if that is quick.
    pub(crate) fn close(&self) {
        if let Some((replica, background)) = self.open.lock().take() {
            drop(background);
            replica.push_within(LAST_PUSH_PATIENCE);
        }
    }

    /// Runs a tool by its name or an old one, and returns its reply or the text of its failure.
    pub(crate) fn call(
        &self,
        client: Option<String>,
        name: &str,
        arguments: Metadata,
        progress: &dyn Progress,
    ) -> Result<Reply, String> {
        let mut arguments = Arguments::new(arguments);
        let tool = self.find_tool(name, &mut arguments).map_err(|it| failure("Error", &it))?;
        let started = Instant::now();
        let outcome = tool.check(&arguments).and_then(|()| {
            let mut author = project::at_work(
                self.author.clone(),
                self.project.as_deref(),
                self.checkout.as_deref(),
            );
            author.origin.client = client;
            let replica = &self.replica()?.used_by(author);
            let call = Call { replica, session: self, progress, data: OnceCell::new() };
            let text = (tool.run)(&call, &arguments)?;
            // Only a search has lines of its own that stored text could pose as, and sees to that.
            let text = if tool.name == "memory_search" { text } else { as_data(&text) };
            Ok(Reply { text, data: call.data.into_inner() })
        });

        let mut calls = self.calls.lock();
        let timings = calls.entry(tool.name).or_default();
        timings.count += 1;
        timings.failures += u64::from(outcome.is_err());
        timings.latest.push_front(started.elapsed());
        timings.latest.truncate(TIMED_CALLS);

        let opening = if tool.name == "memory_store" { "Error storing memory" } else { "Error" };
        outcome.map_err(|error| failure(opening, &error))
    }

    fn find_tool(&self, name: &str, arguments: &mut Arguments) -> Result<&'static Tool> {
        let name = old_names::translate(name, arguments)?.unwrap_or(name);
        let Some(tool) = tools::ALL.iter().find(|tool| tool.name == name) else {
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

fn failure(opening: &str, error: &anyhow::Error) -> String {
    as_data(&match crate::reports::explain(error) {
        (message, Some(remedy)) => format!("{opening}: {message}; {remedy}"),
        (message, None) => format!("{opening}: {message}"),
    })
}
