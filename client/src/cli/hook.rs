use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use clap::Args;
use waybook_core::Work;

use super::Context;
use super::arguments::path;
use super::output::{self, Text};
use crate::hook::{Event, Input, Told};
use crate::ops::Upkeep;
use crate::reports::{BRIEF_BUDGET, RECALL_BUDGET, brief_report, recall_report};
use crate::settings::Settings;
use crate::variables::expand_tilde;

const WORK_PATIENCE: Duration = Duration::from_secs(3);
/// For what other devices wrote while this one was off.
const PULL_PATIENCE: Duration = Duration::from_secs(2);
/// For pushing a note, and for closing the replica, which waits for other writers.
const CLOSING_PATIENCE: Duration = Duration::from_millis(500);

/// Brief an agent that starts, recall what bears on a request, or note finished work. It never
/// fails its client
#[derive(Args)]
#[command(after_help = "\
A client runs it once `waybook setup CLIENT --hooks` has installed it.

Examples:
  waybook hook start      show the brief for this folder
  echo '{\"prompt\": \"how do we deploy?\"}' | waybook hook prompt")]
pub(super) struct Hook {
    /// What has happened [default: what the JSON on stdin says, else start]
    event: Option<Event>,
    /// At the end, store a note that quotes the transcript, with credentials left out
    #[arg(long)]
    notes: bool,
    /// At the end, import the chat
    #[arg(long)]
    chats: bool,
    /// The most characters that a brief may have
    #[arg(long, value_name = "CHARS", default_value_t = BRIEF_BUDGET)]
    budget: usize,
    /// Waybook's home, for a client that passes on no variables [env: WAYBOOK_HOME]
    #[arg(long, value_name = "FOLDER", value_parser = path())]
    home: Option<PathBuf>,
    /// Likewise its cache [env: WAYBOOK_CACHE]
    #[arg(long, value_name = "FOLDER", value_parser = path())]
    cache: Option<PathBuf>,
    /// Likewise its model [env: WAYBOOK_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Likewise ONNX Runtime [env: ORT_DYLIB_PATH]
    #[arg(long, value_name = "FILE", value_parser = path())]
    runtime: Option<PathBuf>,
}

impl Hook {
    /// Whatever goes wrong, be it a panic or a wait without end, is only a warning.
    pub(super) fn run(self, book: Option<String>, is_json: bool) {
        let input = match Input::read() {
            Ok(input) => input,
            Err(_) if matches!(self.event, None | Some(Event::Start)) => Input::default(),
            Err(error) => {
                return output::warn(format_args!("Waybook's hook cannot read stdin: {error}"));
            }
        };
        let Some(event) = self.event.or(input.event()) else { return };
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || match self.settings(book) {
            Ok(settings) => {
                // A client that ends leaves no time for a model.
                let upkeep = if event == Event::End { Upkeep::Never } else { Upkeep::AsItIs };
                let mut context = Context::new(settings, upkeep, input.folder().as_deref());
                context.is_json = is_json;
                let _ = sender.send(match event {
                    Event::Start => self.brief(&input, &context),
                    Event::Prompt => recall(&input, &context),
                    Event::End => self.finish(&input, &context),
                });
                context.call.shelf.close();
                // This lets the process end, without waiting for the model to be freed.
                drop(sender);
            }
            Err(error) => drop(sender.send(Err(error))),
        });
        let outcome = receiver.recv_timeout(WORK_PATIENCE);
        match outcome.unwrap_or_else(|_| Err(anyhow!("it did not finish in time"))) {
            Ok(()) => drop(receiver.recv_timeout(CLOSING_PATIENCE)),
            Err(error) if output::is_closed_pipe(&error) => {}
            Err(error) => output::warn(format_args!("Waybook's hook did nothing: {error:#}")),
        }
    }

    fn settings(&self, book: Option<String>) -> Result<Settings> {
        let mut settings = Settings::load(book, self.home.clone())?;
        let model = &mut settings.model;
        self.cache.iter().for_each(|cache| model.cache.clone_from(cache));
        self.model.iter().for_each(|name| model.name.clone_from(name));
        model.runtime = self.runtime.clone().or(model.runtime.take());
        Ok(settings)
    }

    /// Neither job waits for the other to succeed.
    fn finish(&self, input: &Input, context: &Context) -> Result<()> {
        let path = input.transcript_path.clone().map(expand_tilde);
        let path = || path.as_deref().context("stdin names no transcript_path");
        let noted = self.notes.then(|| note(path()?, input, context));
        let imported = self.chats.then(|| import_chat(path()?, context));
        noted.into_iter().chain(imported).collect()
    }

    fn brief(&self, input: &Input, context: &Context) -> Result<()> {
        // Cursor runs Claude Code's hooks beside its own.
        if input.is_from_cursor()
            && !Told::in_chat(&context.settings().home, input.chat()).mark("brief")
        {
            return Ok(());
        }
        context.call.pull_within(PULL_PATIENCE)?;
        let text = brief_report(&context.call.brief(None)?, self.budget);
        if text.is_none() && std::io::stdout().is_terminal() {
            output::note("There is nothing to tell an agent about this folder's project yet.");
        }
        print(&input.answer(Event::Start, &text.unwrap_or_default(), context.is_json))
    }
}

fn recall(input: &Input, context: &Context) -> Result<()> {
    let settings = context.settings();
    if !settings.options_of(&settings.book).has_replica() && settings.shared_books().is_empty() {
        return Ok(());
    }
    let mut hits = context.call.recall(&input.request())?;
    let told = Told::in_chat(&settings.home, input.chat());
    hits.retain(|hit| told.mark(hit.memory.key.as_str()));
    let answer = |text: &str| input.answer(Event::Prompt, text, context.is_json);
    let fits = |text: &str| answer(text).chars().count() < RECALL_BUDGET;
    recall_report(&hits, fits).map_or(Ok(()), |text| print(&answer(&text)))
}

/// Its vectors are left to a server, or to the next import.
fn import_chat(path: &Path, context: &Context) -> Result<()> {
    let subagents = [path.with_extension(""), path.with_file_name("subagents")];
    let paths = [path.into()].into_iter().chain(subagents.into_iter().filter(|it| it.is_dir()));
    let report = context.call.import_chats(paths.collect())?;
    report.failed.first().map_or(Ok(()), |file| Err(anyhow!("{file}")))
}

fn note(path: &Path, input: &Input, context: &Context) -> Result<()> {
    let work = Work::from_transcript(path, &input.folder().unwrap_or_default())?;
    // A note that was erased leaves no trace, and must not return when its chat is closed again.
    let (told, state) = (
        Told::in_chat(&context.settings().home, input.chat()),
        format!("{:?} {}", work.requests, work.outcome),
    );
    if !told.has(&state) {
        context.call.note_work(work.with_id(input.chat().unwrap_or_default()))?;
        told.mark(&state);
    }
    Ok(())
}

fn print(answer: &str) -> Result<()> {
    let mut text = Text::default();
    answer.lines().for_each(|line| text.line(line));
    Ok(text.print()?)
}
