//! What a run did, or would do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Horizon;
use crate::model::{Key, Time};

/// The outcome of retention, or of a run by horizon.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Consolidation {
    /// The run's time, which names it for `undo`. A run that changed nothing has none.
    pub run: Option<Time>,
    /// Whether it only looked.
    pub dry_run: bool,
    /// Of a dry run. It names the changes, so that a run can be held to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The horizon, unless it was retention.
    pub horizon: Option<Horizon>,
    /// The summaries that are new, or differ from before.
    pub groups: Vec<Group>,
    /// The same for a dry run as for the real one.
    pub totals: Totals,
    /// Why associations and clusters were left out, if they were.
    pub without_vectors: Option<String>,
}

/// One summary, and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// `decisions`, `reflexions` or `cluster`.
    pub kind: &'static str,
    /// Such as `2025-03`, in UTC. Clusters have none.
    pub month: Option<String>,
    /// The project of its sources.
    pub project: Option<String>,
    /// How many memories it quotes.
    pub sources: usize,
    /// The summary's key.
    pub summary: Key,
}

/// A run in numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Totals {
    /// Memories that were looked at.
    pub processed: usize,
    /// Those of them whose relevance has decayed to where they could be forgotten.
    pub faded: usize,
    /// New links between related memories.
    pub associations: usize,
    /// New summaries of clusters.
    pub clusters: usize,
    /// New summaries of any kind.
    pub summaries: usize,
    /// The memories that those quote.
    pub summarized: usize,
    /// Summaries that went to the trash, since a newer one stands for their group.
    pub replaced: usize,
    /// Decisions that were archived under a summary.
    pub decisions: usize,
    /// Reflexions that were archived under a summary.
    pub reflexions: usize,
    /// Sessions that were archived.
    pub sessions: usize,
    /// Faded memories that were archived.
    pub forgotten: usize,
}

impl Totals {
    /// All the memories that were archived.
    pub fn archived(&self) -> usize {
        self.decisions + self.reflexions + self.sessions + self.forgotten
    }
}
