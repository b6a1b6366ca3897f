//! Reads one path, and writes what has changed in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::chunk::Chunker;
use super::followed::{Followed, Following};
use super::guard::{self, Bounds};
use super::name;
use super::problem::Problem;
use super::read::{self, Document};
use super::recognise::{Documents, MOST_GROWTH, Recogniser, chunks_of};
use super::reconcile::{self, Chunk, Reconciler};
use super::tree::{Naming, Tree};
use super::{FileNote, Ingest, IngestReport, Placed, documents, walk};
use crate::model::{Author, Key, Memory, Spot, credential_in};
use crate::store::Store;
use crate::{Error, Progress, Result};

/// What an ingest runs with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) store: &'a Store,
    /// The replica's folder, which no walk enters.
    pub(crate) home: &'a Path,
    pub(crate) author: &'a Author,
    pub(crate) progress: &'a dyn Progress,
}

pub(crate) struct Run<'a> {
    pub(super) context: Context<'a>,
    pub(super) documents: Documents,
    pub(super) following: Following,
    /// As it was at the start.
    pub(super) before: Following,
    pub(super) is_refresh: bool,
    /// The folders that have been read, with their names. Another worktree of one is passed over.
    pub(super) folders: Vec<(PathBuf, String)>,
    /// The documents that have been dealt with.
    done: HashSet<String>,
    /// Chunks, each with a document that no longer has it. They go last, so that an interruption
    /// loses nothing, and a text that moves to another file is never in the trash.
    dropped: Vec<(Key, String)>,
    pub(super) report: IngestReport,
}

impl<'a> Run<'a> {
    pub(crate) fn new(context: Context<'a>) -> Result<Self> {
        let (documents, before) =
            (Documents::read(context.store)?, Following::read(context.store)?);
        let mut following = before.clone();
        following.absent.retain(|name| documents.under(name).next().is_some());
        let (is_refresh, folders, done, dropped, report) = Default::default();
        Ok(Self {
            context,
            documents,
            following,
            before,
            is_refresh,
            folders,
            done,
            dropped,
            report,
        })
    }

    pub(crate) fn ingest(mut self, ingest: &Ingest) -> Result<IngestReport> {
        self.read(ingest)?;
        self.finish()
    }

    pub(super) fn read(&mut self, ingest: &Ingest) -> Result<()> {
        let Context { store, home, author, progress } = self.context;
        let chunker = Chunker::new(ingest.chunk_size, ingest.chunk_overlap)?;
        let template = Memory { origin: author.origin.kept(), ..ingest.template()? };
        let reader = Reader { ingest, chunker, template };
        let bounds = Bounds::new(home, ingest.guard.as_ref());
        let root = bounds.resolve(&ingest.path)?;
        let files = match (root.is_dir(), &ingest.source_name) {
            (true, _) => walk::files(&root, ingest, &bounds, &mut self.report, progress)?,
            (false, None) => vec![root.clone()],
            (false, Some(name)) if ingest.goes_by_text => {
                return self.read_copy(reader, &root, name);
            }
            (false, Some(name)) => {
                let spot = Spot { source_file: name.clone(), ..Spot::default() };
                return self.read_file(&reader, &root, spot, true, &|| Ok(()));
            }
        };

        let (mut done, total) = (0, files.len());
        let (device, is_shared) =
            (author.origin.device.as_deref(), store.read(|db| db.is_shared())?);
        let naming = Naming { ingest, device, is_shared, following: &self.before };
        let mut trees = naming.trees(&root, files);
        // A refresh may read thousands of files that are followed one by one, and much alike.
        for tree in trees.iter_mut().filter(|tree| !(self.is_refresh && tree.is_one_file())) {
            let recogniser = Recogniser { store, documents: &self.documents, naming, progress };
            for name in recogniser.recognise(tree)? {
                let note = format!("by its text, it is the same as {name}");
                self.report.warnings.push(FileNote::new(&tree.base, note));
            }
        }
        for tree in &trees {
            let known = self.adopt(tree)?;
            for (below, path) in &tree.files {
                let (name, source_file) = (tree.name_of(below), name::written(path));
                if !self.is_read_elsewhere(&name.full, path) {
                    let step = || progress.step("Reading files", done, Some(total));
                    let mut spot = name.given_to(Spot { source_file, ..Spot::default() });
                    if is_shared {
                        spot.source_file = spot.name();
                    }
                    self.read_file(&reader, path, spot, tree.is_one_file(), &step)?;
                }
                done += 1;
            }
            if !tree.is_one_file() {
                self.drop_lost(tree, known, ingest)?;
                self.folders.push((tree.base.clone(), tree.name.clone()));
            }
        }
        // The path that was named comes last, and so is refreshed before the checkouts in it.
        for tree in trees.iter().rev() {
            let followed = Followed::new(ingest, &tree.base, &tree.own_name, &tree.name);
            self.following.note(followed, !self.is_refresh);
        }
        Ok(())
    }

    fn is_read_elsewhere(&self, name: &str, path: &Path) -> bool {
        let first = self.folders.iter().find(|(_, folder)| name::below(name, folder).is_some());
        first.is_some_and(|(base, _)| !path.starts_with(base))
    }

    /// Gives the tree's name to what has a former one. Returns the paths of all that is known in it.
    fn adopt(&self, tree: &Tree) -> Result<Vec<String>> {
        // Another device may have other files at the same place, and the first release does not say.
        let released_name = tree.released_name();
        let released = Vec::from_iter(self.documents.under(&released_name));
        let is_here = |name: &str| Path::new(name).exists();
        let are_ours =
            released.iter().filter(|it| is_here(it.0)).count() * MOST_GROWTH >= released.len();
        let released = released.into_iter().filter(|it| are_ours || is_here(it.0));

        let mut known = Vec::from_iter(self.documents.under(&tree.name).map(|it| it.1.to_owned()));
        for (former, below) in
            tree.former_names.iter().flat_map(|it| self.documents.under(it)).chain(released)
        {
            let mut folders = Path::new(below).ancestors().filter(|it| !it.as_os_str().is_empty());
            // A checkout within it has a name of its own.
            if !folders.any(|folder| tree.base.join(folder).join(".git").exists()) {
                let below = name::spelled(below.as_ref());
                let name = tree.name_of(&below);
                reconcile::rename(self.context.store, former, &name, self.context.progress)?;
                known.push(below);
            }
        }
        Ok(known)
    }

    fn read_file(
        &mut self,
        reader @ Reader { ingest, .. }: &Reader<'_>,
        path: &Path,
        spot: Spot,
        was_named: bool,
        step: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let name = spot.name();
        if !self.done.insert(name.clone()) {
            return Ok(());
        }
        step()?;
        self.following.absent.remove(&name);
        let refuses_keys = !was_named || ingest.guard.is_some();
        let document = match read::file(path, ingest.pdf_worker.as_ref(), self.context.progress) {
            Ok(document) if refuses_keys && holds_private_key(&document) => Err(Problem::Key),
            outcome => outcome,
        };
        let report = &mut self.report;
        match document {
            Ok(document) => self.write(reader, path, &document, spot, step)?,
            Err(Problem::Cancelled) => return Err(Error::Cancelled),
            Err(problem) if was_named => return Err(Error::unreadable(&ingest.path, problem)),
            Err(Problem::Key) => report.skipped.push(FileNote::new(path, Problem::Key)),
            Err(problem) => report.failed.push(FileNote::new(path, problem)),
        }
        Ok(())
    }

    fn read_copy(&mut self, reader: Reader<'_>, path: &Path, name: &str) -> Result<()> {
        let (Context { store, progress, .. }, ingest) = (self.context, reader.ingest);
        let copy = match read::file(path, ingest.pdf_worker.as_ref(), progress) {
            Err(Problem::Cancelled) => return Err(Error::Cancelled),
            outcome => outcome.map_err(|problem| Error::unreadable(&ingest.path, problem))?,
        };
        let (spot, template) =
            documents::place_for_copy(store, &self.documents, (name, &copy), &reader.template)?;
        let document = spot.name();
        let before = documents::contents(store, &document)?.into_iter().map(|it| it.key).collect();
        self.report.placed = Some(Placed { document, before });
        self.write(&Reader { template, ..reader }, path, &copy, spot, &|| Ok(()))
    }

    fn write(
        &mut self,
        Reader { ingest, chunker, template }: &Reader<'_>,
        path: &Path,
        document: &Document,
        spot: Spot,
        step: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (store, following, report) = (self.context.store, &self.before, &mut self.report);
        let reconciler =
            Reconciler { store, template, following, restore_deleted: ingest.restore_deleted };
        let (name, chunks) = (spot.name(), cut(document, spot, *chunker));
        let dropped = reconciler.add(&name, &chunks, &mut report.chunks, step)?;
        self.dropped.extend(dropped.into_iter().map(|key| (key, name.clone())));
        report.files += 1;
        let warnings = document.warnings.iter().cloned().chain(credential_warning(&chunks));
        report.warnings.extend(warnings.map(|warning| FileNote::new(path, warning)));
        Ok(())
    }

    fn drop_lost(&mut self, tree: &Tree, known: Vec<String>, ingest: &Ingest) -> Result<()> {
        if !has_entries(&tree.base) {
            self.report.missing.extend((!known.is_empty()).then(|| name::written(&tree.base)));
            return Ok(());
        }
        for below in known.iter().filter(|below| tree.has_lost(below, ingest)) {
            let name = tree.name_of(below).full;
            if !self.is_read_elsewhere(&name, &tree.base.join(below)) {
                self.drop_absent(name)?;
            }
        }
        Ok(())
    }

    pub(super) fn drop_absent(&mut self, name: String) -> Result<()> {
        let is_news = !self.done.contains(&name) && self.following.absent.insert(name.clone());
        if is_news { self.drop_document(name) } else { Ok(()) }
    }

    pub(super) fn drop_document(&mut self, name: String) -> Result<()> {
        if self.done.insert(name.clone()) {
            let chunks = chunks_of(self.context.store, &name)?;
            self.report.files_gone += usize::from(!chunks.is_empty());
            self.dropped.extend(chunks.into_iter().map(|chunk| (chunk.key, name.clone())));
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<IngestReport> {
        let Context { store, progress, .. } = self.context;
        reconcile::release(store, &self.dropped, &mut self.report.chunks, progress)?;
        self.following.save(store, &self.before)?;
        Ok(self.report)
    }
}

/// A drive that is not mounted looks like an empty folder.
pub(super) fn has_entries(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// What one path's files are read with.
struct Reader<'a> {
    ingest: &'a Ingest,
    chunker: Chunker,
    template: Memory,
}

/// In the file's order. A text that occurs again is one memory, and keeps its first place.
fn cut<'a>(document: &'a Document, spot: Spot, chunker: Chunker) -> Vec<Chunk<'a>> {
    let (mut chunks, mut seen) = (Vec::new(), HashSet::new());
    let spot = Spot {
        document_title: document.front_matter.title.clone(),
        document_date: document.front_matter.date,
        document_tags: document.front_matter.tags.clone(),
        ..spot
    };
    for section in &document.sections {
        for text in chunker.split(&section.text) {
            if seen.insert(Key::of_content(text)) {
                let (heading, page) = (section.heading.clone(), section.page);
                let spot = Spot { chunk_index: Some(chunks.len()), heading, page, ..spot.clone() };
                chunks.push(Chunk { text, spot });
            }
        }
    }
    chunks
}

fn holds_private_key(document: &Document) -> bool {
    document.sections.iter().any(|section| guard::holds_private_key(&section.text))
}

fn credential_warning(chunks: &[Chunk<'_>]) -> Option<String> {
    let kind = chunks.iter().find_map(|chunk| credential_in(chunk.text))?;
    Some(format!("it seems to hold {kind}; if that is real, erase its chunk"))
}
