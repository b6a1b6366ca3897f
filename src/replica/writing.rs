//! Storing, editing and rewriting.

use serde::Serialize;

use super::Replica;
use crate::graph::copy_links;
use crate::model::{Embedding, Key, Memory, NewMemory, Update, credential_in, limits};
use crate::record::MemoryEditor;
use crate::store::Transaction;
use crate::{Error, Result};

/// The metadata key, as in mcp-memory-service, that says why a memory was rewritten.
const REASON: &str = "evolution_reason";

/// The outcome of storing or updating.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stored {
    /// The memory as it is now. After a rewrite, this is the successor.
    pub memory: Memory,
    /// The memory that it replaced.
    pub superseded: Option<Key>,
    /// Current memories that say nearly the same, and which it may be meant to replace.
    pub similar: Vec<Similar>,
    /// The kind of credential that a new text seems to hold.
    pub credential: Option<&'static str>,
    /// Why a new text cannot be found by meaning yet. Its vectors are filled in later.
    pub keywords_only: Option<String>,
}

/// A near duplicate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Similar {
    /// The memory.
    pub memory: Memory,
    /// The cosine of the two texts' vectors.
    pub similarity: f32,
}

impl Replica {
    /// Stores a text. An exact duplicate is refused, but a deleted or superseded one is revived.
    pub fn store(&self, new: NewMemory) -> Result<Stored> {
        limits::check_content(&new.content)?;
        let now = self.storage().ambient().now();
        let given = Memory {
            tags: new.tags.as_slice().to_vec(),
            memory_type: new.memory_type.filter(|it| !it.trim().is_empty()),
            metadata: new.metadata,
            ..Memory::new(Key::of_content(&new.content), new.content, now)
        };
        given.check_limits()?;
        self.write_text(given.title(), &given.content, |tx| match &new.supersedes {
            None => Ok((put(tx, given.clone(), false)?, None)),
            Some(old) => {
                let old = tx.resolve_untrashed(old)?;
                let mut successor = successor_of(tx, &old, &given.content);
                if !given.tags.is_empty() {
                    successor.tags.clone_from(&given.tags);
                }
                successor.memory_type = given.memory_type.clone().or(successor.memory_type);
                successor.metadata.extend(given.metadata.clone());
                Ok((supersede(tx, &old, successor, None)?, Some(old.key)))
            }
        })
    }

    /// Edits a memory. A new text makes a successor, which inherits tags, metadata and links.
    pub fn update(&self, key: &str, update: &Update) -> Result<Stored> {
        if *update == Update::default() {
            return Err(Error::invalid("updates", "nothing to change was given"));
        }
        limits::check_metadata(&update.metadata)?;
        let current = self.get(key)?;
        let Some(content) = update.content.as_ref().filter(|&text| *text != current.content) else {
            let memory = self.storage().write(|tx| edit(tx, &current.key, update))?;
            if update.deleted.is_some() {
                self.repair_summaries(&[current.key], Vec::new())?;
            }
            return Ok(Stored::plain(memory));
        };
        limits::check_content(content)?;
        let new_title = update.metadata.get("title").and_then(|title| title.as_str());
        self.write_text(new_title.or(current.title()), content, |tx| {
            let old = tx.resolve_untrashed(current.key.as_str())?;
            let successor = successor_of(tx, &old, content);
            let successor = supersede(tx, &old, successor, update.reason.as_deref())?;
            Ok((edit(tx, &successor.key, update)?, Some(old.key)))
        })
    }

    /// Embeds a text, outside the lock, and commits its vectors with what `write` makes of it.
    fn write_text(
        &self,
        title: Option<&str>,
        content: &str,
        write: impl FnOnce(&Transaction<'_>) -> Result<(Memory, Option<Key>)>,
    ) -> Result<Stored> {
        let embedding = self.embed_at_once(title, content);
        let commit = || {
            self.storage().write(|tx| {
                let (memory, superseded) = write(tx)?;
                if let Ok(embedding) = &embedding {
                    tx.put_embedding(&memory.key, embedding)?;
                }
                Ok((memory, superseded))
            })
        };
        // The scan for near duplicates runs while the commit waits for the disk.
        let (outcome, similar) = std::thread::scope(|scope| {
            let scan =
                embedding.as_ref().ok().map(|it| scope.spawn(|| self.similar_to(content, it)));
            (commit(), scan.and_then(|scan| scan.join().ok()))
        });
        let (memory, superseded) = outcome?;
        self.repair_summaries(superseded.as_slice(), Vec::new())?;
        let mut similar = similar.unwrap_or_default();
        similar.retain(|it| {
            it.memory.key != memory.key && Some(&it.memory.key) != superseded.as_ref()
        });
        let keywords_only = embedding.err().map(|error| error.to_string());
        Ok(Stored {
            memory,
            superseded,
            similar,
            credential: credential_in(content),
            keywords_only,
        })
    }

    fn similar_to(&self, content: &str, embedding: &Embedding) -> Vec<Similar> {
        let found = self.0.searcher.near_duplicates(self.storage(), content, embedding);
        // The memory is stored either way, and the caller must hear that.
        let found = found.inspect_err(|error| tracing::warn!("no near duplicates: {error}"));
        let similar = |(memory, similarity)| Similar { memory, similarity };
        found.unwrap_or_default().into_iter().map(similar).collect()
    }
}

impl Stored {
    fn plain(memory: Memory) -> Self {
        Self {
            memory,
            superseded: None,
            similar: Vec::new(),
            credential: None,
            keywords_only: None,
        }
    }
}

/// Creates or revives `wanted`. If it is current already, it is refused unless it `may_exist`.
fn put(tx: &Transaction<'_>, mut wanted: Memory, may_exist: bool) -> Result<Memory> {
    wanted.memory_type.get_or_insert_with(|| Memory::DEFAULT_TYPE.into());
    let Some(existing) = tx.memory_with_content(&wanted.content)? else {
        return tx.create_memory(&wanted);
    };
    if existing.is_current() && !may_exist {
        return Err(Error::Duplicate(existing.key));
    }
    tx.edit_memory(&existing.key, |editor, before| {
        let mut after = Memory { archived_at: None, ..before.clone() };
        if before.is_current() {
            after.tags.extend(wanted.tags);
            after.metadata = wanted.metadata.into_iter().chain(after.metadata).collect();
        } else {
            (after.tags, after.metadata) = (wanted.tags, wanted.metadata);
            (after.memory_type, after.created_at) = (wanted.memory_type, wanted.created_at);
        }
        editor.change(before, &after);
        // Written afresh, so that they win over a delete or rewrite that has not arrived yet.
        editor.set_trashed(None);
        editor.clear_successors();
        editor.touch();
    })
}

fn successor_of(tx: &Transaction<'_>, old: &Memory, content: &str) -> Memory {
    let mut metadata = old.metadata.clone();
    metadata.retain(|key, _| key != REASON && key != "superseded_by");
    Memory {
        tags: old.tags.clone(),
        memory_type: old.memory_type.clone(),
        metadata,
        ..Memory::new(Key::of_content(content), content.into(), tx.now())
    }
}

fn supersede(
    tx: &Transaction<'_>,
    old: &Memory,
    successor: Memory,
    reason: Option<&str>,
) -> Result<Memory> {
    if successor.key == Key::of_content(&old.content) {
        let problem = "it is the text that it should replace, but for case or outer spaces, \
                       which do not count; change a word";
        return Err(Error::invalid("content", problem));
    }
    let successor = put(tx, successor, true)?;
    copy_links(tx, &old.key, &successor.key)?;
    tx.edit_memory(&old.key, |editor, _| {
        editor.add_successor(&successor.key);
        if let Some(reason) = reason {
            editor.set_metadata(REASON, Some(&reason.into()));
        }
        editor.touch();
    })?;
    Ok(successor)
}

/// Applies all of an update but its text.
fn edit(tx: &Transaction<'_>, key: &Key, update: &Update) -> Result<Memory> {
    if update.deleted != Some(false) {
        tx.resolve_untrashed(key.as_str())?;
    }
    tx.edit_memory(key, |editor, before| {
        edit_tags(editor, before, update);
        for key in update.remove_metadata.iter().filter(|&key| before.metadata.contains_key(key)) {
            editor.set_metadata(key, None);
        }
        for (key, value) in &update.metadata {
            editor.set_metadata(key, Some(value));
        }
        if let Some(memory_type) = &update.memory_type {
            editor.set_type(Some(memory_type));
        }
        if let Some(time) = update.created_at {
            editor.set_created(time);
        }
        if let Some(archived) = update.archived {
            editor.set_archived(archived.then(|| before.archived_at.unwrap_or(tx.now())));
        }
        if let Some(deleted) = update.deleted {
            editor.set_trashed(deleted.then_some(tx.now()));
        }
        editor.touch();
    })
}

/// A full list of tags is applied as its difference, so that other devices' changes hold too.
fn edit_tags(editor: &mut MemoryEditor<'_>, before: &Memory, update: &Update) {
    let listed = update.tags.as_ref();
    let had = |tag: &str| before.tags.iter().any(|old| old.to_lowercase() == tag);
    for tag in listed.iter().flat_map(|tags| tags.as_slice()).filter(|tag| !had(tag)) {
        editor.set_tag(tag, true);
    }
    for tag in before.tags.iter().filter(|tag| listed.is_some_and(|tags| !tags.contains(tag))) {
        editor.set_tag(tag, false);
    }
    for tag in update.add_tags.as_slice() {
        let spelling = before.tags.iter().find(|old| old.to_lowercase() == *tag);
        editor.set_tag(spelling.unwrap_or(tag), true);
    }
    for tag in before.tags.iter().filter(|tag| update.remove_tags.contains(tag)) {
        editor.set_tag(tag, false);
    }
}
