use std::time::Duration;

use reqwest::StatusCode;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::http::Remote;
use crate::{Appended, Log, LogError, Mark, NewEntry, Page, rules, wire};

/// A log that a Waybook server keeps.
pub(crate) struct ServerLog(pub(crate) Remote);

impl ServerLog {
    fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        request: &impl Serialize,
        patience: Duration,
    ) -> Result<T, LogError> {
        let reply = self.0.post(path, wire::CONTENT_TYPE, wire::encode(request)?, patience)?;
        if reply.status != StatusCode::OK {
            return Err(self.0.refusal(&reply));
        }
        if !reply.has_type(wire::CONTENT_TYPE) {
            return Err(LogError::NotFound("what answers there is not a Waybook server".into()));
        }
        wire::decode(&reply.body).ok_or_else(|| LogError::Failed("its answer is malformed".into()))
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
        match self.call(wire::APPEND_PATH, &request, Duration::ZERO)? {
            Appended::Accepted(mark) if mark != new_head => {
                Err(LogError::Failed("it acknowledged another append".into()))
            }
            outcome => Ok(outcome),
        }
    }

    fn wait(&self, head: Option<Mark>, mut patience: Duration) -> Result<bool, LogError> {
        loop {
            let turn = patience.min(wire::MAX_PATIENCE);
            let news = self.call(wire::WAIT_PATH, &wire::Wait { head, patience: turn }, turn)?;
            patience -= turn;
            if news || patience.is_zero() {
                return Ok(news);
            }
        }
    }
}
