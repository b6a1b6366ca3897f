//! What a summary says, which is a function of the memories that it quotes.

mod gist;
mod lessons;
mod wording;

use std::collections::HashSet;

pub(crate) use gist::{one_line, points, shortened};
use jiff::Timestamp;
use strum::{EnumString, IntoStaticStr};
pub(crate) use wording::write;

use crate::model::{Memory, Place};

/// The metadata key that says how many memories a summary quotes.
const SOURCE_COUNT: &str = "original_count";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Decisions,
    Reflexions,
    Cluster,
}

/// What the sources of one summary have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupId {
    pub(crate) kind: Kind,
    pub(crate) month: Option<String>,
    pub(crate) project: Option<String>,
    /// Stores are kept apart, as search keeps them.
    pub(crate) store: Option<String>,
}

impl GroupId {
    pub(crate) fn of_source(kind: Kind, source: &Memory) -> Self {
        let month = || Timestamp::from(source.created_at).strftime("%Y-%m").to_string();
        let Place { project, store } = Place::named_in(&source.metadata);
        let project = project.filter(|_| kind != Kind::Reflexions);
        Self { kind, month: (kind != Kind::Cluster).then(month), project, store }
    }

    /// The group of a summary that a run wrote. A user's rewrite of one has no sources, and no group.
    pub(crate) fn of_summary(summary: &Memory) -> Option<Self> {
        let name =
            summary.metadata_text(Memory::SUMMARY_OF).filter(|_| !summary.sources.is_empty())?;
        Some(Self::of_source(name.parse().ok()?, summary))
    }
}

/// Words `summary` anew, without the sources that are `gone`. With fewer than two left, it is in
/// the trash.
pub(crate) fn requote(summary: &mut Memory, kept: &[Memory], gone: &[Memory]) {
    let group = match GroupId::of_summary(summary) {
        Some(group) => group,
        None if summary.has_type(&[Memory::SUMMARY_TYPE]) => {
            GroupId::of_source(Kind::Cluster, summary)
        }
        // No run wrote it.
        None => return,
    };

    let heading = summary.content.lines().next().unwrap_or_default();
    let part = heading.rsplit_once(", part ").and_then(|it| it.1.split(' ').next()?.parse().ok());
    summary.content = match kept {
        [] => "A summary of memories that were deleted or rewritten".into(),
        _ => write(&group, kept, part).content,
    };
    let tags_of = |memories: &[Memory]| -> HashSet<String> {
        memories.iter().flat_map(|it| it.tags.iter().cloned()).collect()
    };
    let gone_tags = &tags_of(gone) - &tags_of(kept);
    summary.tags.retain(|tag| !gone_tags.contains(tag));
    let gone_keys = HashSet::<_>::from_iter(gone.iter().map(|it| &it.key));
    summary.sources.retain(|key| !gone_keys.contains(key));
    summary.metadata.insert(SOURCE_COUNT.into(), summary.sources.len().into());
    if summary.sources.len() < 2 {
        let last_gone = gone.iter().map(|it| it.trashed_at.unwrap_or(it.updated_at)).max();
        summary.trashed_at = summary.trashed_at.or(last_gone);
    }
}
