//! Storing a text, as a memory of its own or in place of another.

use serde::Serialize;

use super::Replica;
use super::placing::{archived_by_itself, put, supersede, take_over};
use super::trash::leave;
use crate::model::{Key, Memory, NewMemory, Place, credential_in, limits, reports_change};
use crate::search::{Kin, NewText};
use crate::store::{Snapshot, Texts, Transaction};
use crate::{Error, Result};

/// With the near duplicates, a store names no more memories than this.
const REPLACEABLE: usize = 2;

/// The outcome of storing or updating.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stored {
    /// The memory's current version. After a rewrite, this is the successor.
    pub memory: Memory,
    /// The memory that it replaced.
    pub superseded: Option<Key>,
    /// Other current versions of the memory, with which it is in conflict.
    pub rivals: Vec<Key>,
    /// Current memories that say nearly the same, and which it may be meant to replace.
    pub similar: Vec<Similar>,
    /// Further ones of its project that are on its subject, and which it may have outdated.
    pub may_replace: Vec<Memory>,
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
    /// Stores a text. One that is current in the same project and store is refused. Elsewhere, it
    /// is added to this one, and one that was deleted or superseded is revived.
    pub fn store(&self, new: NewMemory) -> Result<Stored> {
        limits::check_content(&new.content)?;
        let now = self.storage().ambient().now();
        let given = Memory {
            tags: new.tags.as_slice().to_vec(),
            memory_type: new.memory_type.filter(|it| !it.trim().is_empty()),
            metadata: new.metadata,
            origin: self.author().origin.kept(),
            ..Memory::new(Key::of_content(&new.content), new.content, now)
        };
        given.check_limits()?;
        let inherited = self.author().project().filter(|_| new.supersedes.is_some());
        self.write_text(given.title(), &given.content, given.project().or(inherited), |tx| {
            match &new.supersedes {
                None => Ok((put(tx, given.clone())?, None)),
                Some(old) => {
                    let here = self.placed_in(tx, Place::named_in(&given.metadata))?;
                    here.replace(tx, &here.resolve_own(tx, old)?, &given)
                }
            }
        })
    }

    /// A call that names a project or a store is made within that one.
    pub(super) fn placed_in(&self, db: &Snapshot<'_>, mut named: Place) -> Result<Self> {
        if named == Place::default() {
            return Ok(self.clone());
        }
        named.project = named.project.or(self.author().project().map(Into::into));
        Ok(self.used_by(self.author().at(named, &db.projects()?)))
    }

    /// Like [`Self::rewrite`], with the tags, type and metadata that are given.
    fn replace(
        &self,
        tx: &Transaction<'_>,
        old: &Memory,
        given: &Memory,
    ) -> Result<(Memory, Option<Key>)> {
        let known = tx.memory_with_content(&given.content)?.filter(|it| it.key != old.key);
        let own_tags = known.map(|it| it.tags).unwrap_or_default();
        let (successor, superseded) = self.rewrite(tx, old, &given.content, None)?;
        let edited = tx.edit_memory(&successor.key, |editor, before| {
            let mut after = before.clone();
            // Given tags replace the inherited ones, but none that the text had before.
            after.tags.retain(|tag| given.tags.is_empty() || own_tags.contains(tag));
            after.tags.extend(given.tags.iter().cloned());
            after.memory_type = given.memory_type.clone().or(after.memory_type);
            after.metadata.extend(given.metadata.clone());
            self.author().follow_metadata(&mut after, before);
            editor.change(before, &after);
        });
        Ok((edited?, superseded))
    }

    /// Has `text` replace `old` in the author's place. Returns the memory with that text, and the
    /// key of the one that it replaced, unless only the spelling changed.
    pub(super) fn rewrite(
        &self,
        tx: &Transaction<'_>,
        old: &Memory,
        text: &str,
        reason: Option<&str>,
    ) -> Result<(Memory, Option<Key>)> {
        let key = Key::of_content(text);
        if key == Key::of_content(&old.content) {
            let respelled = tx.edit_memory(&old.key, |editor, before| {
                editor.respell(before, text);
                editor.touch();
            });
            return Ok((respelled?, None));
        }
        let mut successor = Memory {
            tags: old.tags.clone(),
            memory_type: old.memory_type.clone().or_else(|| Some(Memory::DEFAULT_TYPE.into())),
            metadata: old.metadata.clone(),
            archived_at: archived_by_itself(tx, old)?,
            origin: self.author().origin.kept(),
            ..Memory::new(key, text.into(), tx.now())
        };
        successor.metadata.retain(|key, _| !Memory::OWN_KEYS.contains(&key.as_str()));
        let places = self.author().within(old.all_places());
        successor.set_places(places.clone());

        let memory = match tx.memory_with_content(text)? {
            _ if places.len() < old.all_places().len() => {
                leave(tx, &old.key, &places)?;
                match put(tx, successor) {
                    Err(Error::Duplicate(key)) => tx.existing(&key)?,
                    memory => memory?,
                }
            }
            Some(existing) => take_over(tx, &existing, successor, &[&old.key], reason)?,
            None => {
                tx.create_memory(&successor)?;
                supersede(tx, &old.key, &successor.key, reason)?;
                tx.existing(&successor.key)?
            }
        };
        Ok((memory, Some(old.key.clone())))
    }

    /// Embeds a text, outside the lock, and commits its vectors with what `write` makes of it.
    pub(super) fn write_text(
        &self,
        title: Option<&str>,
        content: &str,
        project: Option<&str>,
        write: impl FnOnce(&Transaction<'_>) -> Result<(Memory, Option<Key>)>,
    ) -> Result<Stored> {
        let embedding = self.embed_at_once(title, content);
        let commit = || {
            self.storage().write(|tx| {
                let (memory, superseded) = write(tx)?;
                if let Ok(embedding) = &embedding {
                    tx.put_embedding(Texts::Memories, &memory.key, embedding)?;
                }
                Ok(Stored { superseded, ..Stored::plain(tx, memory)? })
            })
        };
        // The scan for near duplicates runs while the commit waits for the disk.
        let (outcome, kin) = std::thread::scope(|scope| {
            let text =
                embedding.as_ref().ok().map(|embedding| NewText { content, embedding, project });
            let scan = text.map(|text| scope.spawn(move || self.kin_of(&text)));
            (commit(), scan.and_then(|scan| scan.join().ok()))
        });
        let (stored, kin) = (outcome?, kin.unwrap_or_default());
        let is_other = |it: &Memory| {
            it.key != stored.memory.key && Some(&it.key) != stored.superseded.as_ref()
        };
        let similar = kin.near_duplicates.into_iter().filter(|(memory, _)| is_other(memory));
        let similar =
            Vec::from_iter(similar.map(|(memory, similarity)| Similar { memory, similarity }));
        // Whoever names what a text replaces needs no guess at it.
        let room =
            if stored.superseded.is_some() { 0 } else { REPLACEABLE.saturating_sub(similar.len()) };
        let is_on_its_subject = |it: &Memory| {
            it.shares_a_tag_with(&stored.memory) != Some(false) || reports_change(content)
        };
        let may_replace = kin
            .replaceable
            .into_iter()
            .filter(is_other)
            .filter(is_on_its_subject)
            .take(room)
            .collect();
        let keywords_only = embedding.err().map(|error| error.to_string());
        Ok(Stored {
            similar,
            may_replace,
            credential: credential_in(content),
            keywords_only,
            ..stored
        })
    }

    /// The memory is stored either way, and the caller must hear that.
    fn kin_of(&self, text: &NewText<'_>) -> Kin {
        let kin = self.0.searcher.kin(self.storage(), text, self.0.embedder.scale());
        kin.inspect_err(|error| tracing::warn!("no near duplicates: {error}")).unwrap_or_default()
    }
}

impl Stored {
    pub(super) fn plain(tx: &Transaction<'_>, memory: Memory) -> Result<Self> {
        let rivals = tx.rivals(&memory)?.into_iter().map(|it| it.key).collect();
        let (superseded, similar, may_replace, credential, keywords_only) = Default::default();
        Ok(Self { memory, superseded, rivals, similar, may_replace, credential, keywords_only })
    }
}
