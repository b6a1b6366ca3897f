//! Tells by its files that a folder is one that is known under another name: from another device,
//! from before a move, or from the first release.
//!
//! A wrong match would put another folder's chunks in the trash, so a name alone is never enough.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::name::{self, last_part};
use super::tree::{Naming, Tree};
use super::{read, spots};
use crate::model::{Memory, Projects, indexed_terms};
use crate::store::{Label, Store};
use crate::{Progress, Result};

/// So many times as many files may have come or gone, and it is still the same folder.
const MOST_GROWTH: usize = 3;

/// The names of all documents in a book, as they were when an ingest began.
pub(super) struct Documents {
    names: BTreeSet<String>,
    by_file_name: HashMap<String, Vec<String>>,
    projects: Projects,
}

impl Documents {
    pub(super) fn read(store: &Store) -> Result<Self> {
        let (labels, projects) =
            store.read(|db| Ok((db.labelled_by_value(Label::Document)?, db.projects()?)))?;
        let names = BTreeSet::from_iter(labels.into_iter().map(|(name, _)| name));
        let mut by_file_name = HashMap::<_, Vec<_>>::new();
        for name in &names {
            by_file_name.entry(last_part(name).into()).or_default().push(name.clone());
        }
        Ok(Self { names, by_file_name, projects })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &String> {
        self.names.iter()
    }

    /// Each with its path below the folder.
    pub(super) fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let names =
            self.names.range(folder.to_owned()..).take_while(move |it| it.starts_with(folder));
        names.filter_map(move |name| Some((name.as_str(), name::below(name, folder)?)))
    }

    /// The folders that have files at some of the tree's paths, and at how many.
    fn candidates(&self, tree: &Tree) -> BTreeMap<&str, usize> {
        let mut folders = BTreeMap::new();
        let with_folder: Vec<_> = tree.own_name.rsplit('/').take(2).collect();
        for below in tree.files.keys() {
            let file_name = last_part(if below.is_empty() { &tree.own_name } else { below });
            for name in self.by_file_name.get(file_name).into_iter().flatten() {
                // Invoices and reports are much alike, so one file needs its folder's name too.
                let folder = match below.as_str() {
                    "" => name.rsplit('/').take(2).eq(with_folder.clone()).then_some(name.as_str()),
                    _ => name.strip_suffix(below).and_then(|it| it.strip_suffix('/')),
                };
                folder.into_iter().for_each(|folder| *folders.entry(folder).or_insert(0) += 1);
            }
        }
        folders
    }
}

/// The chunks that a document has.
pub(super) fn chunks_of(store: &Store, name: &str) -> Result<Vec<Memory>> {
    let mut chunks = store.read(|db| db.labelled(Label::Document, name))?;
    chunks.retain(|memory| spots::is_in(memory, name));
    Ok(chunks)
}

pub(super) struct Recogniser<'a> {
    pub(super) store: &'a Store,
    pub(super) documents: &'a Documents,
    pub(super) naming: Naming<'a>,
    pub(super) progress: &'a dyn Progress,
}

impl Recogniser<'_> {
    /// Gives the tree the name that all devices settle on, and the others as former names. Returns
    /// those that it was recognised under.
    pub(super) fn recognise(&self, tree: &mut Tree) -> Result<Vec<String>> {
        let (mut text, mut same) = (None, Vec::new());
        for (folder, at_same_path) in self.documents.candidates(tree) {
            if !self.may_be(tree, folder) || at_same_path * MOST_GROWTH < tree.files.len() {
                continue;
            }
            let known = self.known_under(folder)?;
            if known.is_empty() || at_same_path * MOST_GROWTH < known.len() {
                continue;
            }
            let text = match &mut text {
                Some(text) => text,
                unread => unread.insert(self.text_of(tree)?),
            };
            let is_here = |pairs: &&Vec<u64>| {
                2 * pairs.iter().filter(|pair| text.contains(*pair)).count() >= pairs.len()
            };
            let found = known.iter().filter(is_here).count();
            let has_same_name = last_part(folder) == last_part(&tree.own_name);
            if 2 * found >= known.len() + usize::from(!has_same_name)
                && (has_same_name || found > 1)
            {
                same.push(folder.to_owned());
            }
        }
        let mut names = [same.clone(), vec![tree.name.clone()]].concat();
        // A project's name before a device's, and one that is in use before a new one.
        let is_unused = |name: &str| self.documents.under(name).next().is_none();
        names.sort_by_cached_key(|it| {
            (name::is_bare_path(it), name::is_local(it), is_unused(it), it.clone())
        });
        tree.name = names.remove(0);
        tree.former_names.extend(names);
        Ok(same)
    }

    fn may_be(&self, tree: &Tree, folder: &str) -> bool {
        let is_in_project = !name::is_local(&tree.own_name);
        let is_another_here = || {
            let others = self.naming.followed.iter().filter(|it| !tree.base.starts_with(&it.path));
            others.filter(|it| !it.is_in(&tree.base)).any(|it| {
                (name::below(folder, &it.name).or(name::below(&it.name, folder))).is_some()
                    && Path::new(&it.path).exists()
            })
        };
        let is_ours = |other: &str| {
            let own = tree.repository.iter().map(|it| &it.name);
            let mut names = own.flat_map(|it| self.documents.projects.names_of(it));
            names.any(|it| name::below(other, &it).is_some())
        };
        let may_be_ours = || match name::is_local(folder) {
            true => (self.naming.repository_of(folder.as_ref()))
                .filter(|it| Path::new(folder).exists() && !name::is_local(&it.name))
                .is_none_or(|other| is_ours(&other.name)),
            false => is_ours(folder),
        };
        folder != tree.name
            && !tree.former_names.iter().any(|it| it == folder)
            && (!is_in_project || may_be_ours())
            && (is_in_project && !name::is_local(folder) || !is_another_here())
    }

    /// The text of each document that has any. An upload is in no folder.
    fn known_under(&self, folder: &str) -> Result<Vec<Vec<u64>>> {
        let mut known = Vec::new();
        for (name, _) in self.documents.under(folder) {
            let mut chunks = chunks_of(self.store, name)?;
            chunks.retain(|it| {
                name::is_local(name) || it.spots().iter().any(|it| it.document.is_some())
            });
            let pairs = Vec::from_iter(chunks.iter().flat_map(|it| pairs_of_words(&it.content)));
            known.extend((!pairs.is_empty()).then_some(pairs));
        }
        Ok(known)
    }

    /// All files count as one, since any of them may have been renamed.
    fn text_of(&self, tree: &Tree) -> Result<HashSet<u64>> {
        let mut pairs = HashSet::new();
        for (done, path) in tree.files.values().enumerate() {
            self.progress.step("Comparing files", done, Some(tree.files.len()))?;
            let document = read::file(path, self.naming.ingest.pdf_worker.as_ref(), self.progress);
            let Ok(document) = document else { continue };
            // The first release kept front matter as text.
            let texts =
                document.sections.iter().map(|it| &it.text).chain([&document.front_matter.source]);
            pairs.extend(texts.flat_map(|text| pairs_of_words(text)));
        }
        Ok(pairs)
    }
}

/// They survive edits and new cuts, and unrelated texts share few.
fn pairs_of_words(text: &str) -> Vec<u64> {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    indexed_terms(text).windows(2).map(|pair| hasher.hash_one(pair)).collect()
}
