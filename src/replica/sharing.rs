//! Books that a team shares, and how a private memory gets into one.

use super::{Options, Replica, Stored};
use crate::files::{create_private_folder, touch_private};
use crate::model::{Memory, NewMemory, State};
use crate::store::Store;
use crate::{Error, Result};

/// The replica knows what it is. This file tells without opening it.
const MARK: &str = "shared";

/// Other keys may name a machine, a path, a chat or a private memory.
const SHARED_KEYS: [&str; 2] = ["project", "title"];

impl Options {
    /// Whether the folder holds a shared book.
    pub fn is_shared(&self) -> bool {
        self.folder.join(MARK).exists()
    }
}

impl Replica {
    /// Opens or creates a book that is shared for good, and is named as its folder. From then on,
    /// [`Self::open`] opens it too.
    pub fn open_shared(options: Options) -> Result<Self> {
        if options.has_replica() && !options.is_shared() {
            return Err(Error::invalid("book", "it exists, and is private for good"));
        }
        create_private_folder(&options.folder)?;
        touch_private(&options.folder.join(MARK))?;
        Self::open(options)
    }

    /// Its name, if it is a shared book.
    pub fn shared_name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// Stores a copy of another book's memory in this shared one: its text, tags, type, project and
    /// title, under the name of this handle's author. Nothing leads from the copy to the original.
    pub fn share(&self, memory: &Memory) -> Result<Stored> {
        if self.shared_name().is_none() {
            return Err(Error::invalid("book", "it is not a shared one"));
        } else if memory.state() == State::Trashed {
            return Err(Error::Trashed(memory.key.clone()));
        }
        let known = self.storage().read(|db| db.memory_with_content(&memory.content))?;
        if let Some(Memory { key, .. }) = known.filter(|it| !it.is_current()) {
            let problem =
                format!("the team has replaced or deleted {key}; revert or restore it there");
            return Err(Error::invalid("key", problem));
        }
        let mut copy = NewMemory::new(&memory.content).with_tags(memory.tags.clone());
        (copy.memory_type, copy.metadata) = (memory.memory_type.clone(), memory.metadata.clone());
        copy.metadata.retain(|key, _| SHARED_KEYS.contains(&key.as_str()));
        self.store(copy)
    }
}

/// A backup that was put into the other kind of book's folder would sync with the wrong people.
pub(super) fn name_if_shared(options: &Options, store: &Store) -> Result<Option<String>> {
    let (is_marked, is_shared) = (options.is_shared(), store.read(|db| db.is_shared())?);
    let problem = match (is_marked, is_shared) {
        (true, false) if !store.write(|tx| tx.share_if_empty())? => {
            "it is a shared book's folder with a private book's replica; move that out"
        }
        (false, true) => {
            "it is a private book's folder with a shared book's replica; move that out, and import it"
        }
        (true, _) => {
            return Ok(Some(
                options.folder.file_name().unwrap_or_default().to_string_lossy().into(),
            ));
        }
        (false, false) => return Ok(None),
    };
    Err(Error::unreadable(&options.folder, problem))
}
