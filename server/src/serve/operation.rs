//! What each version of a request asks of a log.

use serde::de::DeserializeOwned;
use waybook_protocol::{Appended, Log, LogError, Page, wire};

pub(super) trait Operation<T>: DeserializeOwned + Send + 'static {
    fn run(self, log: &dyn Log) -> Result<T, LogError>;
}

impl Operation<Page> for wire::Read {
    fn run(self, log: &dyn Log) -> Result<Page, LogError> {
        log.read(self.after, self.witness)
    }
}

impl Operation<Page> for wire::ReadUnknown {
    fn run(self, log: &dyn Log) -> Result<Page, LogError> {
        log.read_unknown(&self.known, self.max_bytes)
    }
}

/// With the number of entries.
impl Operation<(Appended, usize)> for wire::Append<'static> {
    fn run(self, log: &dyn Log) -> Result<(Appended, usize), LogError> {
        Ok((log.append(self.head, &self.entries)?, self.entries.len()))
    }
}

impl Operation<(Appended, usize)> for wire::AppendIfKnown<'static> {
    fn run(self, log: &dyn Log) -> Result<(Appended, usize), LogError> {
        Ok((log.append_if_known(&self.known, &self.entries)?, self.entries.len()))
    }
}
