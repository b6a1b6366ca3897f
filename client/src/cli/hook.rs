use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use clap::{Args, ValueEnum};
use serde::Deserialize;
use serde_json::json;
use waybook_core::limits;

use super::arguments::path;
use super::{Context, output};
use crate::ops::Upkeep;
use crate::reports::{BRIEF_BUDGET, brief_report};
use crate::settings::{Settings, expand_tilde};
use crate::transcript;

const INPUT_PATIENCE: Duration = Duration::from_millis(500);
const WORK_PATIENCE: Duration = Duration::from_secs(3);
/// For what other devices wrote while this one was off.
const PULL_PATIENCE: Duration = Duration::from_secs(2);
/// For pushing a note, and for closing the replica, which waits for other writers.
const CLOSING_PATIENCE: Duration = Duration::from_millis(500);

/// Brief an agent that starts, or note its work when it ends. It never fails its client
#[derive(Args)]
#[command(after_help = "\
Claude Code runs it once `waybook setup claude-code --hooks` has installed it.

Example:
  waybook hook start      show the brief for this folder")]
pub(super) struct Hook {
    /// What has happened [default: what the JSON on stdin says, else start]
    event: Option<Event>,
    /// At the end, store a note that quotes the transcript, with credentials left out
    #[arg(long)]
    notes: bool,
    /// The most characters that a brief may have
    #[arg(long, value_name = "CHARS", default_value_t = BRIEF_BUDGET)]
    budget: usize,
    /// Waybook's home, for a client that passes on no variables [env: WAYBOOK_HOME]
    #[arg(long, value_name = "FOLDER", value_parser = path())]
    home: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Event {
    Start,
    End,
}

/// What the client says on stdin.
#[derive(Default, Deserialize)]
struct Input {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
}

impl Hook {
    /// Whatever goes wrong, be it a panic or a wait without end, is only a warning.
    pub(super) fn run(self, book: Option<String>, is_json: bool) {
        let input = read_input().unwrap_or_default();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || match Settings::load(book, self.home.clone()) {
            Ok(settings) => {
                let folder = input.cwd.clone().map(expand_tilde).or(std::env::current_dir().ok());
                let mut context = Context::new(settings, Upkeep::Never, folder.as_deref());
                context.is_json = is_json;
                let _ = sender.send(self.handle(input, &folder.unwrap_or_default(), &context));
                context.call.shelf.close();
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

    fn handle(&self, input: Input, folder: &Path, context: &Context) -> Result<()> {
        match (self.event, input.hook_event_name.as_deref()) {
            (Some(Event::Start), _) | (None, None | Some("SessionStart")) => {
                context.call.whole_book()?.pull_within(PULL_PATIENCE);
                let text = brief_report(&context.call.brief(None)?, self.budget);
                if text.is_none() && std::io::stdout().is_terminal() {
                    output::note(
                        "There is nothing to tell an agent about this folder's project yet.",
                    );
                }
                let shown = text.as_deref().unwrap_or_default();
                let data = json!({"hookEventName": "SessionStart", "additionalContext": shown});
                context.report(&json!({"hookSpecificOutput": data}), |lines| {
                    text.iter().for_each(|text| lines.line(text));
                })
            }
            (Some(Event::End), _) | (None, Some("SessionEnd")) if self.notes => {
                let path = input.transcript_path.context("stdin names no transcript_path")?;
                let path = expand_tilde(path);
                let work = transcript::read(&path, folder).context(path.display().to_string())?;
                context.call.note_work(work.with_id(input.session_id.unwrap_or_default()))
            }
            _ => Ok(()),
        }
    }
}

/// Reads one object, so a client that leaves stdin open is not waited for.
fn read_input() -> Option<Input> {
    if std::io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        use std::io::{BufRead, Read};
        let mut stdin = std::io::stdin().lock().take(limits::REQUEST_BYTES as u64);
        // PowerShell starts what it pipes with a byte order mark.
        let has_mark = stdin.fill_buf().is_ok_and(|it| it.starts_with("\u{feff}".as_bytes()));
        stdin.consume(if has_mark { 3 } else { 0 });
        sender.send(Input::deserialize(&mut serde_json::Deserializer::from_reader(stdin)).ok())
    });
    receiver.recv_timeout(INPUT_PATIENCE).ok()?
}
