//! Tells by its files that a folder is one that is known under another name: from another device,
//! from before a move, or from the first release.
//!
//! A wrong match would put another folder's chunks in the trash, so a name alone is never enough.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use super::followed::Followed;
use super::name::{self, Kind, last_part};
use super::tree::{Naming, Tree};
use super::{read, spots};
use crate::model::{Memory, Projects, indexed_terms};
use crate::store::{Label, Store};
use crate::{Progress, Result};

/// So many times as many files may have come or gone, and it is still the same folder.
pub(super) const MOST_GROWTH: usize = 3;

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

    pub(super) fn with_file_name(&self, file_name: &str) -> &[String] {
        self.by_file_name.get(file_name).map_or(&[], Vec::as_slice)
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
            for name in self.with_file_name(file_name) {
                // Invoices and reports are much alike, so one file needs its folder's name too.
                let folder = match below.as_str() {
                    "" => name.rsplit('/').take(2).eq(with_folder.clone()).then_some(name.as_str()),
                    _ => name::above(name, below),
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

/// What its place and its name say of a known folder, before any text is compared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prospect {
    Another,
    /// If it is the same, the tree takes its name.
    Possible,
    /// It had that name from a place or a remote that it has left, and takes its documents along.
    Left,
}

impl Recogniser<'_> {
    /// Gives the tree the name that all devices settle on, and the others as former names. Returns
    /// those that it was recognised under.
    pub(super) fn recognise(&self, tree: &mut Tree) -> Result<Vec<String>> {
        let (mut text, mut same) = (None, Vec::new());
        for (folder, at_same_path) in self.documents.candidates(tree) {
            let is_enough_of = |files: usize| at_same_path * MOST_GROWTH >= files;
            let prospect = self.prospect(tree, folder);
            if prospect == Prospect::Another || !is_enough_of(tree.files.len()) {
                continue;
            }
            let known = self.known_under(folder)?;
            if known.is_empty() || !is_enough_of(known.len()) {
                continue;
            }
            let text = match &mut text {
                Some(text) => text,
                unread => unread.insert(self.text_of(tree)?),
            };
            if has_most_of(text, &known, last_part(folder) == last_part(&tree.own_name)) {
                same.push((folder.to_owned(), prospect));
            }
        }
        let mut names = [same.clone(), vec![(tree.name.clone(), Prospect::Possible)]].concat();
        names.sort_by_cached_key(|(name, prospect)| {
            let is_unused = self.documents.under(name).next().is_none();
            (*prospect == Prospect::Left, Kind::of(name), is_unused, name.clone())
        });
        tree.name = names.remove(0).0;
        tree.former_names.extend(names.into_iter().map(|(name, _)| name));
        Ok(same.into_iter().map(|(name, _)| name).collect())
    }

    fn prospect(&self, tree: &Tree, folder: &str) -> Prospect {
        let is_taken_care_of = [&tree.name, &tree.released_name()]
            .into_iter()
            .chain(&tree.former_names)
            .any(|it| it == folder);
        let (project, within) =
            tree.checkout.as_ref().map(|(a, b)| (a.as_str(), b.as_str())).unzip();
        let Some(top) =
            name::above(folder, within.unwrap_or_default()).filter(|_| !is_taken_care_of)
        else {
            return Prospect::Another;
        };
        let (place, followed) = match Kind::of(folder) {
            Kind::Released => (Some(folder.into()), None),
            _ => self.naming.following.place_of(folder).unzip(),
        };
        let is_elsewhere = |place: &&PathBuf| **place != tree.base && place.exists();
        let elsewhere = place.as_ref().filter(is_elsewhere);
        let project = project
            .filter(|&it| Kind::of(it) == Kind::Project && Kind::of(folder) == Kind::Project);
        match (project, elsewhere) {
            (Some(project), _) if place.as_ref() != Some(&tree.base) => {
                let is_alias = self.documents.projects.names_of(project).contains(top);
                if is_alias { Prospect::Possible } else { Prospect::Another }
            }
            // What is still there beside it is the same only as a worktree is.
            (_, Some(place)) if self.naming.tree(place).own_name != tree.own_name => {
                Prospect::Another
            }
            (_, None) if followed.is_some_and(Followed::has_own_name) => Prospect::Left,
            _ => Prospect::Possible,
        }
    }

    /// The text of each document that has any. An upload is in no folder.
    fn known_under(&self, folder: &str) -> Result<Vec<Vec<u64>>> {
        let mut known = Vec::new();
        for (name, _) in self.documents.under(folder) {
            let mut chunks = chunks_of(self.store, name)?;
            chunks.retain(|it| {
                Kind::of(name) != Kind::Project || it.spots().iter().any(|it| it.document.is_some())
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

/// A known file counts if half of its pairs of words are in `text`. Under another name, one file or
/// a tie could be no more than a licence.
fn has_most_of(text: &HashSet<u64>, known: &[Vec<u64>], has_same_name: bool) -> bool {
    let is_here =
        |pairs: &&Vec<u64>| 2 * pairs.iter().filter(|it| text.contains(it)).count() >= pairs.len();
    let found = known.iter().filter(is_here).count();
    if has_same_name { 2 * found >= known.len() } else { 2 * found > known.len() && found > 1 }
}

/// They survive edits and new cuts, and unrelated texts share few.
pub(super) fn pairs_of_words(text: &str) -> Vec<u64> {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    indexed_terms(text).windows(2).map(|pair| hasher.hash_one(pair)).collect()
}
