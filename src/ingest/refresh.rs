//! Reads again, or gives up, what this device follows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::followed::{self, Followed};
use super::name::{self, Kind};
use super::recognise::chunks_of;
use super::run::{Run, has_entries};
use super::{FileNote, Ingest, IngestReport};
use crate::{Error, Result};

impl Run<'_> {
    /// What was ingested last goes first, and so decides on the documents that it shares.
    pub(crate) fn refresh(mut self, like: &Ingest) -> Result<IngestReport> {
        self.is_refresh = true;
        let within = real_path(&like.path);
        let wanted = self.before.paths.iter().rev().filter(|it| it.is_in(&within)).cloned();
        let (present, missing): (Vec<_>, Vec<_>) = wanted.partition(Followed::exists);
        for followed in present {
            self.read_or_report(&followed.again(like))?;
        }
        missing.into_iter().try_for_each(|followed| self.miss(followed))?;
        self.refresh_released(&within, like)?;
        self.finish()
    }

    pub(crate) fn forget(mut self, path: &Path) -> Result<IngestReport> {
        let real = real_path(path);
        let is_meant = |it: &mut Followed| !path.as_os_str().is_empty() && it.is_in(&real);
        let forgotten = Vec::from_iter(self.following.paths.extract_if(.., is_meant));
        if forgotten.is_empty() {
            return Err(Error::unreadable(path, "this device follows no such folder or file"));
        }
        for followed in forgotten {
            if let Some(other) = self.other_with(&followed) {
                let note = format!("its chunks stay, since {} has them too", other.path);
                self.report.warnings.push(FileNote::new(followed.path.as_ref(), note));
                continue;
            }
            let names = self.documents.under(&followed.name).map(|(name, _)| name.to_owned());
            Vec::from_iter(names).into_iter().try_for_each(|name| self.drop_document(name))?;
        }
        self.finish()
    }

    fn miss(&mut self, followed: Followed) -> Result<()> {
        let is_deleted =
            !followed.is_folder && Path::new(&followed.path).parent().is_some_and(has_entries);
        if self.other_with(&followed).is_none() && self.has_chunks(&followed.name)? {
            if !is_deleted {
                self.report.missing.push(followed.path);
                return Ok(());
            }
            self.drop_absent(followed.name.clone())?;
        }
        self.following.paths.retain(|it| *it != followed);
        Ok(())
    }

    /// The first release noted files only, and not which device had them.
    fn refresh_released(&mut self, within: &Path, like: &Ingest) -> Result<()> {
        let released = self.documents.all().filter(|name| Kind::of(name) == Kind::Released);
        let released = released.filter(|name| Path::new(name).starts_with(within)).cloned();
        let (present, missing): (Vec<_>, Vec<_>) = released.partition(|it| Path::new(it).is_file());
        for path in &present {
            let chunks = chunks_of(self.context.store, path)?;
            followed::as_released(path, &chunks, like)
                .map(|it| self.read_or_report(&it))
                .transpose()?;
        }
        let folders_here = HashSet::<_>::from_iter(present.iter().map(|it| Path::new(it).parent()));
        let mut deleted =
            missing.into_iter().filter(|it| folders_here.contains(&Path::new(it).parent()));
        deleted.try_for_each(|name| self.drop_absent(name))
    }

    fn read_or_report(&mut self, ingest: &Ingest) -> Result<()> {
        let note = match self.read(ingest) {
            Err(Error::Unreadable { path, problem }) => FileNote::new(&path, problem),
            Err(Error::Io { path, reason }) if path == ingest.path => FileNote::new(&path, reason),
            outcome => return outcome,
        };
        self.report.failed.push(note);
        Ok(())
    }

    /// Another path that is there and has all of its documents: a worktree, or a folder above.
    fn other_with(&self, followed: &Followed) -> Option<&Followed> {
        self.following.paths.iter().find(|it| it.has(&followed.name) && it.exists())
    }

    fn has_chunks(&self, folder: &str) -> Result<bool> {
        for (name, _) in self.documents.under(folder) {
            if !chunks_of(self.context.store, name)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// As far as it exists. An empty path stays, as the start of all others.
fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let real = absolute.ancestors().find_map(|start| {
        let rest = absolute.strip_prefix(start).ok()?;
        Some(Path::new(&name::written(&start.canonicalize().ok()?)).join(rest))
    });
    real.unwrap_or(absolute)
}
