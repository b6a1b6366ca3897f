//! The lock that writers in all processes take turns with.

use std::fs::File;
use std::io;
use std::path::Path;

/// A file lock alone is not fair: a long job would take it again before a waiter has woken. So a
/// writer holds a turnstile while it waits, and the job must pass through that first.
pub(crate) struct WriteLock {
    lock: File,
    turnstile: File,
}

pub(crate) struct Held<'a>(&'a File);

impl WriteLock {
    pub(crate) fn beside(database: &Path) -> io::Result<Self> {
        let open = |extension| {
            let path = database.with_added_extension(extension);
            File::options().create(true).truncate(false).write(true).open(path)
        };
        Ok(Self { lock: open("lock")?, turnstile: open("turn")? })
    }

    pub(crate) fn acquire(&self) -> io::Result<Held<'_>> {
        let _next_in_line = hold(&self.turnstile)?;
        hold(&self.lock)
    }

    /// Whether another writer waits. Only the holder of the lock may ask.
    pub(crate) fn is_awaited(&self) -> bool {
        self.turnstile.try_lock().map(|()| Held(&self.turnstile)).is_err()
    }
}

fn hold(file: &File) -> io::Result<Held<'_>> {
    file.lock().map(|()| Held(file))
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
