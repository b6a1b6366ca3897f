//! The lock that writers in all processes take turns with.

use std::cell::Cell;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// Whoever holds the turnstile for longer has been stopped, or waits for a process that has.
const TURNSTILE_PATIENCE: Duration = Duration::from_millis(250);
/// The system has no wait for a lock that ends by itself, so a waiter looks again and again.
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// A file lock alone is not fair: a long job would take it again before a waiter has woken. So a
/// writer holds a turnstile while it waits, and the job must pass through that first.
pub(crate) struct WriteLock {
    /// It holds the id of the process that had it last.
    lock: File,
    turnstile: File,
    is_turnstile_stuck: Cell<bool>,
}

pub(crate) struct Held<'a>(&'a File);

impl WriteLock {
    pub(crate) fn beside(database: &Path) -> io::Result<Self> {
        let open = |extension| {
            let path = database.with_added_extension(extension);
            File::options().create(true).truncate(false).read(true).write(true).open(path)
        };
        Ok(Self { lock: open("lock")?, turnstile: open("turn")?, is_turnstile_stuck: false.into() })
    }

    /// Returns `None` if it is still held after `patience`.
    pub(crate) fn acquire(&self, patience: Duration) -> io::Result<Option<Held<'_>>> {
        let started = Instant::now();
        let in_line_for = if self.is_turnstile_stuck.get() { Duration::ZERO } else { patience };
        let next_in_line = hold(&self.turnstile, in_line_for.min(TURNSTILE_PATIENCE))?;
        self.is_turnstile_stuck.set(next_in_line.is_none());
        let held = hold(&self.lock, patience.saturating_sub(started.elapsed()))?;
        if held.is_some() && holder_in(&self.lock) != Some(std::process::id()) {
            // A full disk must not keep out the write that frees room.
            let _ = self.sign();
        }
        Ok(held)
    }

    /// Whether another writer waits. Only the holder of the lock may ask.
    pub(crate) fn is_awaited(&self) -> bool {
        !self.is_turnstile_stuck.get()
            && self.turnstile.try_lock().map(|()| Held(&self.turnstile)).is_err()
    }

    fn sign(&self) -> io::Result<()> {
        let mut file = &self.lock;
        file.rewind()?;
        file.write_all(format!("{:<10}", std::process::id()).as_bytes())
    }
}

/// The process that has the lock beside `database`, or had it last. Windows tells only that one.
pub(crate) fn holder(database: &Path) -> Option<u32> {
    holder_in(&File::open(database.with_added_extension("lock")).ok()?)
}

fn holder_in(mut lock: &File) -> Option<u32> {
    let mut id = [0; 10];
    lock.rewind().and_then(|()| lock.read_exact(&mut id)).ok()?;
    str::from_utf8(&id).ok()?.trim().parse().ok()
}

fn hold(file: &File, patience: Duration) -> io::Result<Option<Held<'_>>> {
    let started = Instant::now();
    loop {
        let waited = started.elapsed();
        match file.try_lock() {
            Ok(()) => return Ok(Some(Held(file))),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if waited >= patience => return Ok(None),
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep((waited / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            }
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
