//! Files that are named together: one file, a folder, or a checkout within that.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::followed::Following;
use super::name::{self, Kind, Name, Repository, spelled};
use super::{Ingest, walk};
use crate::model::Key;

const TAG_CHARS: usize = 8;

pub(super) struct Tree {
    /// The real path of the folder or file.
    pub(super) base: PathBuf,
    /// By their paths below the base, which for one file is empty.
    pub(super) files: BTreeMap<String, PathBuf>,
    /// The name of its checkout, and its path in that.
    pub(super) checkout: Option<(String, String)>,
    /// The name that its place gives it, without the device.
    pub(super) own_name: String,
    /// The one that it has. It may have got that on another device.
    pub(super) name: String,
    /// Others under which its documents may still be found.
    pub(super) former_names: Vec<String>,
    shown_parts: usize,
}

/// What a tree's name depends on, besides its place.
#[derive(Clone, Copy)]
pub(super) struct Naming<'a> {
    pub(super) ingest: &'a Ingest,
    pub(super) device: Option<&'a str>,
    pub(super) is_shared: bool,
    pub(super) following: &'a Following,
}

impl Naming<'_> {
    /// The first is that of `root` itself.
    pub(super) fn trees(self, root: &Path, files: Vec<PathBuf>) -> Vec<Tree> {
        let mut trees = vec![self.tree(root)];
        let mut by_folder = HashMap::new();
        for file in files {
            let at = *by_folder.entry(file.parent().map(Path::to_owned)).or_insert_with(|| {
                let mut folders = file.ancestors().take_while(|&folder| folder != root);
                let base = folders.find(|folder| folder.join(".git").exists()).unwrap_or(root);
                trees.iter().position(|tree| tree.base == base).unwrap_or_else(|| {
                    trees.push(self.tree(base));
                    trees.len() - 1
                })
            });
            let below = spelled(file.strip_prefix(&trees[at].base).unwrap_or(&file));
            // Two files may differ only in what is evened out there.
            let is_taken = trees[at].files.contains_key(&below);
            let below =
                if is_taken { format!("{below} ({})", trees[at].files.len()) } else { below };
            trees[at].files.insert(below, file);
        }
        trees
    }

    pub(super) fn tree(self, base: &Path) -> Tree {
        let repository = self.ingest.repository_of.and_then(|find| find(base));
        let checkout = repository.map(|Repository { root, name }| {
            (spelled(name.as_ref()), spelled(base.strip_prefix(root).unwrap_or(base)))
        });
        let (own_name, shown_parts) = match &checkout {
            Some((name, within)) => {
                (name::joined(name, within), within.split_terminator('/').count())
            }
            None => (spelled(base), 1),
        };
        let name =
            self.following.name_for(&own_name).unwrap_or_else(|| match Kind::of(&own_name) {
                Kind::Released => self.on_device(&own_name),
                _ => own_name.clone(),
            });
        let as_plain_folder = self.on_device(&spelled(base));
        let former_names = Vec::from_iter((as_plain_folder != name).then_some(as_plain_folder));
        let (base, files) = (base.into(), BTreeMap::new());
        Tree { base, files, checkout, own_name, name, former_names, shown_parts }
    }

    /// A team learns neither the device nor the folders above, and members may have equal paths.
    fn on_device(self, path: &str) -> String {
        let split = path.rsplit_once('/').filter(|_| self.is_shared);
        let Some((above, last)) = split else { return name::on_device(self.device, path) };
        let tag = Key::of_parts([self.following.salt.as_str(), above]);
        name::on_device(Some(&tag.as_str()[..TAG_CHARS]), &format!("/{last}"))
    }
}

impl Tree {
    /// The name that the first release gave its place.
    pub(super) fn released_name(&self) -> String {
        name::written(&self.base).replace('\\', "/")
    }

    pub(super) fn is_one_file(&self) -> bool {
        self.files.contains_key("")
    }

    pub(super) fn name_of(&self, below: &str) -> Name {
        let shown_parts = self.shown_parts + below.split_terminator('/').count();
        Name { full: name::joined(&self.name, below), shown_parts }
    }

    /// Whether this ingest would have taken that file, and it is no longer there.
    pub(super) fn has_lost(&self, below: &str, ingest: &Ingest) -> bool {
        let path = self.base.join(below);
        let is_in_reach = (ingest.recursive || !below.contains('/'))
            && (ingest.extensions.is_empty() || walk::is_wanted(&path, &ingest.extensions));
        let is_gone = || match path.canonicalize() {
            // It may be a link now, or be spelled in another case.
            Ok(real) => spelled(&real) != spelled(&path) || real.is_dir(),
            Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        };
        is_in_reach && !self.files.contains_key(below) && is_gone()
    }
}
