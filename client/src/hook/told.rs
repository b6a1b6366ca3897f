//! What each chat has been told. An empty file marks each thing, by a hash that gives nothing away.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use waybook_core::Key;

/// Clients keep a chat for about as long.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// Without a chat's id, everything is news.
pub(crate) struct Told(Option<(PathBuf, String)>);

impl Told {
    pub(crate) fn in_chat(home: &Path, chat: Option<&str>) -> Self {
        Self(chat.map(|id| (home.join("told").join(name_of(id)), id.into())))
    }

    pub(crate) fn has(&self, thing: &str) -> bool {
        self.file_of(thing).is_some_and(|file| file.exists())
    }

    /// Returns whether it was news. Of two hooks that run at once, it is so for one.
    pub(crate) fn mark(&self, thing: &str) -> bool {
        let Some(file) = self.file_of(thing) else { return true };
        if let Some(folder) = file.parent().filter(|folder| !folder.exists()) {
            folder.parent().into_iter().for_each(remove_old_chats);
            let _shows_below = std::fs::create_dir_all(folder);
        }
        !File::create_new(file).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
    }

    fn file_of(&self, thing: &str) -> Option<PathBuf> {
        self.0.as_ref().map(|(folder, chat)| folder.join(name_of(&format!("{chat} {thing}"))))
    }
}

fn name_of(text: &str) -> String {
    // A key is blind to case, and some ids are not.
    Key::of_content(&hex::encode(text)).as_str()[..32].into()
}

fn remove_old_chats(folder: &Path) {
    for chat in folder.read_dir().into_iter().flatten().flatten() {
        let age =
            chat.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age > Some(KEPT_FOR) {
            let _tried_again_next_time = std::fs::remove_dir_all(chat.path());
        }
    }
}
