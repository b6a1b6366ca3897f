use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::StatusCode;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::http::Remote;
use crate::{Appended, Known, Log, LogError, Mark, NewEntry, Page, Portions, rules, wire};

/// A log that a Waybook server keeps.
pub(crate) struct ServerLog {
    remote: Remote,
    lacks_version_2: AtomicBool,
}

impl ServerLog {
    pub(crate) fn new(remote: Remote) -> Self {
        Self { remote, lacks_version_2: false.into() }
    }

    fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        request: &impl Serialize,
        patience: Duration,
    ) -> Result<T, LogError> {
        let reply = self.remote.post(path, wire::CONTENT_TYPE, wire::encode(request)?, patience)?;
        if reply.status != StatusCode::OK {
            return Err(self.remote.refusal(&reply));
        }
        if !reply.has_type(wire::CONTENT_TYPE) {
            return Err(LogError::NotFound("what answers there is not a Waybook server".into()));
        }
        wire::decode(&reply.body).ok_or_else(|| LogError::Failed("its answer is malformed".into()))
    }

    /// Returns `None` from a server that has only version 1.
    fn call_version_2<T: DeserializeOwned>(
        &self,
        path: &str,
        request: &impl Serialize,
    ) -> Result<Option<T>, LogError> {
        if !self.lacks_version_2.load(Ordering::Relaxed) {
            match self.call(path, request, Duration::ZERO) {
                Err(LogError::NotFound(_)) => self.lacks_version_2.store(true, Ordering::Relaxed),
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }
}

impl Log for ServerLog {
    fn read(&self, after: u64, witness: Option<Mark>) -> Result<Page, LogError> {
        let page = self.call(wire::READ_PATH, &wire::Read { after, witness }, Duration::ZERO)?;
        rules::checked_page(page, after)
    }

    fn append(&self, head: Option<Mark>, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let new_head = rules::head_after(head, entries)?;
        let request = wire::Append { head, entries: entries.into() };
        checked(self.call(wire::APPEND_PATH, &request, Duration::ZERO)?, |it| it == new_head)
    }

    fn wait(&self, head: Option<Mark>, mut patience: Duration) -> Result<bool, LogError> {
        loop {
            let turn = patience.min(wire::MAX_PATIENCE);
            let news = self.call(wire::WAIT_PATH, &wire::Wait { head, patience: turn }, turn);
            // The server may have gone down to be upgraded.
            let news =
                news.inspect_err(|_| self.lacks_version_2.store(false, Ordering::Relaxed))?;
            patience -= turn;
            if news || patience.is_zero() {
                return Ok(news);
            }
        }
    }

    fn read_unknown(&self, known: &Known, max_bytes: usize) -> Result<Page, LogError> {
        let request = wire::ReadUnknown { known: known.clone(), max_bytes };
        match self.call_version_2(wire::READ_UNKNOWN_PATH, &request)? {
            Some(page) => rules::checked_page(page, known.after),
            None => self.read(known.after, known.head),
        }
    }

    fn append_if_known(&self, known: &Known, entries: &[NewEntry]) -> Result<Appended, LogError> {
        let first = rules::head_after(known.head, entries)?;
        let request = wire::AppendIfKnown { known: known.clone(), entries: entries.into() };
        if let Some(outcome) = self.call_version_2(wire::APPEND_IF_KNOWN_PATH, &request)? {
            return checked(outcome, |it| it.id == first.id && it.position >= first.position);
        }
        if !known.is_whole() {
            return Ok(Appended::Behind);
        }
        let before = self.remote.uplink();
        let outcome = self.append(known.head, entries)?;
        if outcome == Appended::Behind {
            // There, an append must fit between two of the other devices'.
            self.remote.back_off_from(before);
        }
        Ok(outcome)
    }

    fn is_read_only(&self) -> Result<bool, LogError> {
        Ok(self.call_version_2(wire::READ_ONLY_PATH, &())?.unwrap_or(false))
    }

    fn portions(&self) -> Portions {
        self.remote.portions()
    }
}

fn checked(outcome: Appended, is_ours: impl Fn(Mark) -> bool) -> Result<Appended, LogError> {
    match outcome {
        Appended::Accepted(head) if !is_ours(head) => {
            Err(LogError::Failed("it acknowledged another append".into()))
        }
        outcome => Ok(outcome),
    }
}
