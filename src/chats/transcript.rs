//! One chat as a reader puts it together, whichever client wrote it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::typed::typed;
use crate::model::Time;

/// Its name is part of each exchange's key.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Client {
    ChatGpt,
    Claude,
    #[strum(to_string = "claude-code")]
    ClaudeCode,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    OpenCode,
}

pub(crate) struct Transcript {
    pub(crate) client: Client,
    pub(crate) id: String,
    pub(crate) title: Option<String>,
    pub(crate) is_subagent: bool,
    /// For a sub-agent, the chat that started it.
    pub(crate) parent: Option<String>,
    /// Where it began.
    pub(crate) folder: Option<PathBuf>,
    /// Other folders that it has worked in.
    pub(crate) visited: BTreeSet<String>,
    /// For a client that has no ids for requests, the chat that this one was first forked from, or
    /// its own id. It keeps apart two chats that begin with the same words.
    pub(crate) lineage: Option<String>,
    pub(crate) remote: Option<String>,
    /// The branch that it is on.
    pub(crate) branch: Option<String>,
    turns: Vec<Turn>,
    /// The turn that answers go to. A client that replays rows takes it back to an earlier one.
    current: usize,
    turn_by_request: HashMap<(Time, String), usize>,
    answered: HashSet<(usize, String)>,
    failed_calls: HashSet<String>,
}

/// A request and what came of it. The request is empty if the file starts after it.
#[derive(Default)]
pub(crate) struct Turn {
    /// The client's id of the request.
    pub(crate) id: Option<String>,
    pub(crate) at: Option<Time>,
    pub(crate) ended_at: Option<Time>,
    pub(crate) request: String,
    pub(crate) answers: Vec<String>,
    pub(crate) branch: Option<String>,
    edits: Vec<Edit>,
}

struct Edit {
    file: String,
    call: Option<String>,
}

impl Transcript {
    pub(super) fn new(client: Client, id: &str) -> Self {
        Self {
            client,
            id: id.into(),
            title: None,
            is_subagent: false,
            parent: None,
            folder: None,
            visited: BTreeSet::new(),
            lineage: None,
            remote: None,
            branch: None,
            turns: Vec::new(),
            current: 0,
            turn_by_request: HashMap::new(),
            answered: HashSet::new(),
            failed_calls: HashSet::new(),
        }
    }

    /// Starts a turn, unless the blocks hold nothing but the client's own notices.
    pub(super) fn ask(
        &mut self,
        id: Option<&str>,
        at: Option<Time>,
        blocks: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        let typed = Vec::from_iter(blocks.into_iter().filter_map(|it| typed(it.as_ref())));
        if typed.is_empty() {
            return;
        }
        let (request, next) = (typed.join("\n\n"), self.turns.len());
        self.current = at
            .map_or(next, |at| *self.turn_by_request.entry((at, request.clone())).or_insert(next));
        if self.current == next {
            let (id, branch) = (id.map(Into::into), self.branch.clone());
            self.turns.push(Turn { id, at, request, branch, ..Turn::default() });
        }
    }

    pub(super) fn answer(&mut self, at: Option<Time>, text: &str) {
        let text = text.trim();
        if !text.is_empty() && self.answered.insert((self.current, text.into())) {
            let turn = self.turn();
            turn.answers.push(text.into());
            turn.at = turn.at.or(at);
            turn.ended_at = turn.ended_at.max(at);
        }
    }

    /// Notes a change to a file, which counts unless its `call` turns out to have failed.
    pub(super) fn edit(&mut self, file: &str, call: Option<&str>) {
        self.turn().edits.push(Edit { file: file.into(), call: call.map(Into::into) });
    }

    pub(super) fn fail(&mut self, call: &str) {
        self.failed_calls.insert(call.into());
    }

    pub(super) fn first_request(&self) -> Option<&str> {
        self.turns.first().map(|turn| turn.request.as_str())
    }

    pub(super) fn has_answer(&self) -> bool {
        !self.answered.is_empty()
    }

    /// Takes out the turns that say something.
    pub(crate) fn take_turns(&mut self) -> Vec<Turn> {
        let mut turns = std::mem::take(&mut self.turns);
        turns.retain(Turn::has_talk);
        for turn in &mut turns {
            turn.edits
                .retain(|it| it.call.as_ref().is_none_or(|it| !self.failed_calls.contains(it)));
        }
        turns
    }

    fn turn(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        &mut self.turns[self.current]
    }
}

impl Turn {
    /// Those that it changed, each once, as they are named from `folder`.
    pub(crate) fn files(&self, folder: Option<&Path>) -> Vec<String> {
        let mut seen = HashSet::new();
        let paths = self.edits.iter().map(|edit| Path::new(&edit.file));
        let names =
            paths.map(|path| folder.and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path));
        names.filter(|name| seen.insert(*name)).map(|name| name.display().to_string()).collect()
    }

    fn has_talk(&self) -> bool {
        !self.answers.is_empty() || self.has_words()
    }

    /// A command without arguments, such as `/clear`, says nothing about the work.
    pub(crate) fn has_words(&self) -> bool {
        let is_bare_command = self.request.starts_with('/') && !self.request.contains([' ', '\n']);
        !self.request.is_empty() && !is_bare_command
    }
}
