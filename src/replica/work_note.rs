//! What is kept of an agent's work when it ends.

use std::path::Path;

use super::Replica;
use crate::chats::{Talk, talk_in};
use crate::consolidate::Work;
use crate::model::{Filter, Memory, NewMemory};
use crate::{Error, Result};

const WORK_ID: &str = "session_id";
/// How many notes back an earlier one of the same work is looked for.
const RESUMED_WITHIN: usize = 200;

impl Work {
    /// Reads the transcript of any client whose chats can be imported. Files are named from `folder`.
    pub fn from_transcript(path: &Path, folder: &Path) -> Result<Self> {
        let Talk { requests, mut answers, files } = talk_in(path, folder)?;
        Ok(Self {
            outcome: answers.pop().unwrap_or_default(),
            requests,
            answers,
            files,
            ..Self::default()
        })
    }
}

impl Replica {
    /// Stores a short note on finished work, in its own words and without credentials. It replaces
    /// an earlier note of the same work. Returns `None` if there is nothing new to note.
    pub fn note_work(&self, work: &Work) -> Result<Option<Memory>> {
        self.storage().read(|db| db.check_private("notes on finished work"))?;
        let Some(text) = work.note() else { return Ok(None) };
        let (memory_type, project) =
            (Some(Memory::WORK_NOTE_TYPE.to_owned()), work.project.clone());
        let notes = Filter { memory_type, project, ..Filter::default() };
        let (same, earlier) = self.storage().read(|db| {
            Ok((db.memory_with_content(&text)?, db.newest_written(&notes, RESUMED_WITHIN)?))
        })?;
        // Storing it again would bring back a note that the user has deleted.
        if same.is_some() {
            return Ok(None);
        }
        let earlier = earlier.iter().find(|it| it.metadata_text(WORK_ID) == Some(&work.id));
        let mut new = NewMemory { memory_type: notes.memory_type, ..NewMemory::new(text) };
        new.supersedes = earlier.map(|it| it.key.to_string());
        new.metadata.insert(WORK_ID.into(), work.id.as_str().into());
        new.metadata.extend(notes.project.map(|project| ("project".into(), project.into())));
        match self.store(new) {
            Err(Error::Duplicate(_)) => Ok(None),
            stored => Ok(Some(stored?.memory)),
        }
    }
}
