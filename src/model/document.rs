//! How a chunk's metadata says which documents have it, and where.
//!
//! The first document's facts are spread over top-level keys, as mcp-memory-service has it. Others
//! with the same text are listed in `also_in`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Memory, Time, Wording};

/// A text that more documents share says little about any of them.
const SEARCHED_DOCUMENTS: usize = 8;
/// Each part of a passage's lead is cut to this, so that it does not drown the passage.
const LEAD_CHARS: usize = 60;
const LEAD_HEADINGS: usize = 2;

/// A chunk's place in one document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spot {
    /// The full path on the device that wrote this.
    pub(crate) source_file: String,
    /// With `document`, its name on all devices. The first release wrote neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) document_root: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) document: Option<String>,
    /// Without one, the document has dropped the chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) chunk_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) document_title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) document_date: Option<Time>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) document_tags: Vec<String>,
}

impl Spot {
    pub(crate) const ALSO_IN: &str = "also_in";

    /// The document's name: a path, whose parts are joined by slashes.
    pub(crate) fn name(&self) -> String {
        match (&self.document_root, &self.document) {
            (Some(root), Some(path)) => format!("{root}/{path}"),
            _ => self.source_file.replace('\\', "/"),
        }
    }

    pub(crate) fn file_name(&self) -> &str {
        self.source_file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    fn path(&self) -> &str {
        self.document.as_deref().unwrap_or(self.file_name())
    }

    fn path_without_extension(&self) -> &str {
        let split = self.path().rsplit_once('.').filter(|(_, extension)| !extension.contains('/'));
        split.map_or(self.path(), |(stem, _)| stem)
    }

    /// Such as `Install, Linux: `.
    fn lead(&self) -> String {
        let file = self.path_without_extension().rsplit('/').next();
        let headings = Vec::from_iter(self.heading.iter().flat_map(|it| it.split(" > ")));
        let nearest = &headings[headings.len().saturating_sub(LEAD_HEADINGS)..];
        let parts =
            self.document_title.as_deref().or(file).into_iter().chain(nearest.iter().copied());
        let mut parts =
            Vec::from_iter(parts.map(|it| String::from_iter(it.chars().take(LEAD_CHARS))));
        parts.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
        parts.join(", ") + ": "
    }
}

impl Memory {
    /// The start of a chunk's own key. A rewrite inherits metadata, but then this no longer fits.
    const CHUNK_ID: &str = "chunk_id";

    /// The file that it was ingested from, and where in that: `docs/install.md > Linux`.
    pub fn location(&self) -> Option<String> {
        let spots = self.spots();
        let (first, others) = spots.split_first()?;
        let heading = first.heading.as_ref().map(|heading| format!(" > {heading}"));
        let page = first.page.map(|page| format!(", page {page}"));
        let others = others.first().map(|second| match others.len() - 1 {
            0 => format!("; also in {}", second.path()),
            more => format!("; also in {} and {more} more", second.path()),
        });
        Some([Some(first.path().into()), heading, page, others].into_iter().flatten().collect())
    }

    pub(crate) fn is_document(&self) -> bool {
        self.metadata_text("source_file").is_some()
    }

    /// Whether it was created at the date that its document gives, rather than when it was read.
    pub(crate) fn is_dated_document(&self) -> bool {
        self.is_document() && self.metadata.contains_key("document_date")
    }

    /// Whether ingest made it. Every other memory is the user's own, whatever its metadata says.
    pub(crate) fn is_chunk(&self) -> bool {
        self.metadata_text(Self::CHUNK_ID) == Some(&self.chunk_id())
    }

    pub(crate) fn mark_as_chunk(&mut self) {
        self.metadata.insert(Self::CHUNK_ID.into(), self.chunk_id().into());
    }

    fn chunk_id(&self) -> String {
        self.key.as_str().chars().take(8).collect()
    }

    /// A chunk that no document has any more keeps the last that did.
    pub(crate) fn spots(&self) -> Vec<Spot> {
        let Some(file) = self.metadata_text("source_file") else { return Vec::new() };
        let only_the_file = |_| Spot { source_file: file.into(), ..Spot::default() };
        let first = Spot::deserialize(&self.metadata).unwrap_or_else(only_the_file);
        let others =
            self.metadata.get(Spot::ALSO_IN).and_then(Value::as_array).into_iter().flatten();
        [first].into_iter().chain(others.filter_map(|it| Spot::deserialize(it).ok())).collect()
    }

    /// The paths and headings by which it is found, besides its text.
    pub(crate) fn surroundings(&self) -> String {
        let words = |spot: &Spot| {
            let path = spot.path_without_extension().replace('/', " ");
            format!("\n{path}\n{}", spot.heading.as_deref().unwrap_or_default())
        };
        self.spots().iter().take(SEARCHED_DOCUMENTS).map(words).collect()
    }

    pub(crate) fn wording(&self) -> Wording<'_> {
        let spot = self.is_chunk().then(|| self.spots().into_iter().next()).flatten();
        // What the first release ingested keeps its vectors until it is ingested again.
        let Some(spot) = spot.filter(|spot| spot.document.is_some()) else {
            return Wording::new(self.title(), &self.content);
        };
        let title = self.title().filter(|&title| Some(title) != spot.document_title.as_deref());
        Wording { title, lead: spot.lead(), content: &self.content }
    }
}
