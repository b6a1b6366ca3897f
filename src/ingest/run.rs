//! One ingest, of one path or of all that this device follows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::chunk::Chunker;
use super::followed::{self, FOLLOWED, Followed};
use super::guard::{self, Bounds};
use super::name;
use super::problem::Problem;
use super::read::{self, Document};
use super::recognise::{Documents, Recogniser, chunks_of};
use super::reconcile::{self, Chunk, Reconciler};
use super::tree::{Naming, Tree};
use super::{FileNote, Ingest, IngestReport, walk};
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
    context: Context<'a>,
    documents: Documents,
    followed: Vec<Followed>,
    /// What to note in that list, and what to take out of it.
    newly_followed: Vec<Followed>,
    unfollowed: Vec<Followed>,
    /// The documents that have been dealt with. Two folders may hold the same.
    done: HashSet<String>,
    /// Chunks, each with a document that no longer has it. They go last, so that an interruption
    /// loses nothing, and a text that moves to another file is never in the trash.
    dropped: Vec<(Key, String)>,
    report: IngestReport,
}

impl<'a> Run<'a> {
    pub(crate) fn new(context: Context<'a>) -> Result<Self> {
        let documents = Documents::read(context.store)?;
        let followed = context.store.read(|db| db.setting(FOLLOWED))?.unwrap_or_default();
        let (newly_followed, unfollowed, done, dropped, report) = Default::default();
        Ok(Self { context, documents, followed, newly_followed, unfollowed, done, dropped, report })
    }

    pub(crate) fn ingest(mut self, ingest: &Ingest) -> Result<IngestReport> {
        let followed = self.read(ingest)?;
        self.newly_followed.extend(followed);
        self.finish()
    }

    /// What was ingested last goes first, and so decides on the documents that it shares.
    pub(crate) fn refresh(mut self, like: &Ingest) -> Result<IngestReport> {
        let within = real_path(&like.path);
        for followed in self.followed.clone().into_iter().rev().filter(|it| it.is_in(&within)) {
            if Path::new(&followed.path).exists() {
                self.read_or_report(&followed.again(like))?;
            } else if self.has_chunks(&followed.name)? {
                self.report.missing.push(followed.path);
            } else {
                self.unfollowed.push(followed);
            }
        }
        let released = self.documents.all().filter(|name| name::is_bare_path(name));
        let released = released.filter(|name| Path::new(name).starts_with(&within));
        for path in Vec::from_iter(released.filter(|name| Path::new(name).is_file()).cloned()) {
            let chunks = chunks_of(self.context.store, &path)?;
            if let Some(ingest) = followed::as_released(&path, &chunks, like) {
                let followed = self.read_or_report(&ingest)?;
                self.newly_followed.extend(followed);
            }
        }
        self.finish()
    }

    pub(crate) fn forget(mut self, path: &Path) -> Result<IngestReport> {
        let real = real_path(path);
        let is_named = !path.as_os_str().is_empty();
        self.unfollowed
            .extend(self.followed.iter().filter(|it| is_named && it.is_in(&real)).cloned());
        if self.unfollowed.is_empty() {
            return Err(Error::unreadable(path, "this device follows no such folder or file"));
        }
        let folders = self.unfollowed.iter().map(|it| &it.name);
        let names = folders.flat_map(|folder| self.documents.under(folder));
        for name in Vec::from_iter(names.map(|(name, _)| name.to_owned())) {
            self.drop_document(name)?;
        }
        self.finish()
    }

    fn read_or_report(&mut self, ingest: &Ingest) -> Result<Option<Followed>> {
        match self.read(ingest) {
            Err(Error::Unreadable { path, problem }) => {
                self.report.failed.push(FileNote::new(&path, problem));
            }
            Err(Error::Io { path, reason }) if path == ingest.path => {
                self.report.failed.push(FileNote::new(&path, reason));
            }
            outcome => return outcome,
        }
        Ok(None)
    }

    /// Returns how to do it again.
    fn read(&mut self, ingest: &Ingest) -> Result<Option<Followed>> {
        let Context { store, home, author, progress, .. } = self.context;
        let chunker = Chunker::new(ingest.chunk_size, ingest.chunk_overlap)?;
        let template = Memory { origin: author.origin.kept(), ..ingest.template()? };
        let reconciler = Reconciler { store, template, restore_deleted: ingest.restore_deleted };
        let reader = Reader { ingest, chunker, reconciler };
        let bounds = Bounds::new(home, ingest.guard.as_ref());
        let root = bounds.resolve(&ingest.path)?;
        let files = match (root.is_dir(), &ingest.source_name) {
            (true, _) => walk::files(&root, ingest, &bounds, &mut self.report, progress)?,
            (false, None) => vec![root.clone()],
            (false, Some(name)) => {
                let spot = Spot { source_file: name.clone(), ..Spot::default() };
                return self.read_file(&reader, &root, spot, true, &|| Ok(())).map(|()| None);
            }
        };

        let (mut done, total) = (0, files.len());
        let device = author.origin.device.as_deref();
        let naming = Naming { ingest, device, followed: &self.followed };
        let mut trees = naming.trees(&root, files);
        for tree in &mut trees {
            let recogniser = Recogniser { store, documents: &self.documents, naming, progress };
            for name in recogniser.recognise(tree)? {
                let note = format!("by its text, it is the same as {name}");
                self.report.warnings.push(FileNote::new(&tree.base, note));
            }
        }
        for tree in &trees {
            let known = self.adopt(tree)?;
            for (below, path) in &tree.files {
                let step = || progress.step("Reading files", done, Some(total));
                let spot = Spot { source_file: name::written(path), ..Spot::default() };
                let spot = tree.name_of(below).given_to(spot);
                self.read_file(&reader, path, spot, tree.is_one_file(), &step)?;
                done += 1;
            }
            self.drop_lost(tree, known, ingest)?;
        }
        Ok(trees.first().map(|tree| Followed::new(ingest, &tree.base, &tree.own_name, &tree.name)))
    }

    /// Gives the tree's name to what has a former one. Returns the paths of all that is known in it.
    fn adopt(&self, tree: &Tree) -> Result<Vec<String>> {
        let mut known = Vec::from_iter(self.documents.under(&tree.name).map(|it| it.1.to_owned()));
        for (former, below) in tree.former_names.iter().flat_map(|it| self.documents.under(it)) {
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
        Reader { ingest, chunker, reconciler }: &Reader<'_>,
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
        let refuses_keys = !was_named || ingest.guard.is_some();
        let document = match read::file(path, ingest.pdf_worker.as_ref(), self.context.progress) {
            Ok(document) if refuses_keys && holds_private_key(&document) => Err(Problem::Key),
            outcome => outcome,
        };
        let report = &mut self.report;
        match document {
            Ok(document) => {
                let chunks = cut(&document, spot, *chunker);
                let dropped = reconciler.add(&name, &chunks, &mut report.chunks, step)?;
                self.dropped.extend(dropped.into_iter().map(|key| (key, name.clone())));
                report.files += 1;
                let warnings = document.warnings.iter().cloned().chain(credential_warning(&chunks));
                report.warnings.extend(warnings.map(|warning| FileNote::new(path, warning)));
            }
            Err(Problem::Cancelled) => return Err(Error::Cancelled),
            Err(problem) if was_named => return Err(Error::unreadable(&ingest.path, problem)),
            Err(Problem::Key) => report.skipped.push(FileNote::new(path, Problem::Key)),
            Err(problem) => report.failed.push(FileNote::new(path, problem)),
        }
        Ok(())
    }

    fn drop_lost(&mut self, tree: &Tree, known: Vec<String>, ingest: &Ingest) -> Result<()> {
        // That is how a drive looks that is not mounted.
        if tree.base.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            if !known.is_empty() {
                self.report.missing.push(name::written(&tree.base));
            }
            return Ok(());
        }
        let mut lost =
            known.iter().filter(|below| !tree.is_one_file() && tree.has_lost(below, ingest));
        lost.try_for_each(|below| self.drop_document(tree.name_of(below).full))
    }

    fn drop_document(&mut self, name: String) -> Result<()> {
        if self.done.insert(name.clone()) {
            let chunks = chunks_of(self.context.store, &name)?;
            self.report.files_gone += usize::from(!chunks.is_empty());
            self.dropped.extend(chunks.into_iter().map(|chunk| (chunk.key, name.clone())));
        }
        Ok(())
    }

    fn has_chunks(&self, folder: &str) -> Result<bool> {
        for (name, _) in self.documents.under(folder) {
            if !chunks_of(self.context.store, name)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn finish(mut self) -> Result<IngestReport> {
        let Context { store, progress, .. } = self.context;
        reconcile::release(store, &self.dropped, &mut self.report.chunks, progress)?;
        let updated = |mut followed: Vec<Followed>| {
            followed.retain(|it| {
                !self.unfollowed.contains(it)
                    && !self.newly_followed.iter().any(|new| new.replaces(it))
            });
            [followed, self.newly_followed.clone()].concat()
        };
        if updated(self.followed.clone()) != self.followed {
            store.write(|tx| {
                tx.set_setting(FOLLOWED, &updated(tx.setting(FOLLOWED)?.unwrap_or_default()))
            })?;
        }
        Ok(self.report)
    }
}

/// What one path's files are read with.
struct Reader<'a> {
    ingest: &'a Ingest,
    chunker: Chunker,
    reconciler: Reconciler<'a>,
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
