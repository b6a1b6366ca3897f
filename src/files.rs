//! Files that are private, land whole, or serve as locks.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Result;
use crate::error::AtPath;
use crate::model::Time;

/// Creates a folder, and any missing parents, that only the user can enter.
pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        builder.mode(0o700);
        // An empty folder was made for us. One that is in use is its owner's business.
        if path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let private =
                |it: std::fs::Metadata| PermissionsExt::from_mode(it.permissions().mode() & 0o700);
            let _ = path.metadata().and_then(|it| std::fs::set_permissions(path, private(it)));
        }
    }
    builder.recursive(true).create(path).at(path)
}

/// Tells a file from another that takes its path. Windows lets nobody move an open database.
#[derive(PartialEq)]
pub(crate) struct FileIdentity(#[cfg(unix)] (u64, u64));

impl FileIdentity {
    /// It does not open the file, since closing it would drop the process's locks on it.
    pub(crate) fn of(path: &Path) -> Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let _file = path.metadata().at(path)?;
        Ok(Self(
            #[cfg(unix)]
            (_file.dev(), _file.ino()),
        ))
    }
}

/// Creates an empty file that only the user can read, unless it exists.
pub(crate) fn touch_private(path: &Path) -> Result<()> {
    // Closing a file drops the process's POSIX locks on it, so an open database is never reopened.
    if path.exists() { Ok(()) } else { open_private(path).map(drop) }
}

pub(crate) fn open_private(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path).at(path)
}

pub(crate) fn remove_if_there(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.at(path),
    }
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// When a file was last written, as far as that is known and not after `now`.
pub(crate) fn written_at(path: &Path, now: Time) -> Time {
    let modified = path.metadata().and_then(|it| it.modified()).ok();
    modified
        .and_then(|it| jiff::Timestamp::try_from(it).ok())
        .map_or(now, |time| now.min(time.into()))
}

/// A client's slug of a path has hyphens for all but letters and digits, so only the disk can tell
/// what it stands for.
pub(crate) fn folder_with_slug(slug: &str) -> Option<PathBuf> {
    fn words(text: &str) -> Vec<&str> {
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect()
    }
    fn under(parent: &Path, slug: &[&str]) -> Option<PathBuf> {
        parent.read_dir().ok()?.flatten().find_map(|entry| {
            let name = entry.file_name();
            match slug
                .strip_prefix(&words(name.to_str()?)[..])
                .filter(|it| it.len() < slug.len())?
            {
                [] => Some(entry.path()).filter(|it| it.is_dir()),
                rest => under(&entry.path(), rest),
            }
        })
    }
    match words(slug).split_first() {
        Some((drive, rest)) if cfg!(windows) => under(Path::new(&format!("{drive}:\\")), rest),
        _ => under(Path::new("/"), &words(slug)),
    }
}

/// Whether two paths lead to one file that exists.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Replaces `path` with what `fill` writes, all at once or not at all. The file is private.
pub(crate) fn write_atomically<T>(
    path: &Path,
    fill: impl FnOnce(&mut NamedTempFile) -> Result<T>,
) -> Result<T> {
    let absolute = std::path::absolute(path).at(path)?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let mut file = NamedTempFile::new_in(folder).map_err(|error| error.kind().into()).at(path)?;
    let value = fill(&mut file)?;
    file.as_file().sync_all().at(path)?;
    file.persist(path).map_err(|failure| failure.error).at(path)?;
    #[cfg(unix)]
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
    Ok(value)
}

/// Excludes other processes and threads until it is dropped, or its process dies.
pub(crate) struct FileLock(File);

impl FileLock {
    pub(crate) fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open_private(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned still shares the handle.
        let _ = self.0.unlock();
    }
}
