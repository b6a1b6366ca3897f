//! Where a model's files are, and how they get there.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::conversion::convert;
use super::description::{Conversion, Part, Source};
use super::download::{Download, sha256_of, wait_to_download};
use super::network::prepared;
use super::runtime::Runtime;
use super::usage::Usage;
use super::{ModelOptions, model_error};
use crate::error::AtPath;
use crate::files::create_private_folder;
use crate::heap::trimming;
use crate::model::ModelId;
use crate::{Error, Progress, Result};

/// Names the commit from which the first file of a model that is not known came, for the others.
const COMMIT_FILE: &str = "commit.txt";

pub(super) struct ModelFiles {
    pub(super) source: Source,
    pub(super) folder: PathBuf,
    /// Whether the folder is the user's, into which nothing is downloaded.
    is_own_folder: bool,
}

impl ModelFiles {
    pub(super) fn new(source: Source, options: &ModelOptions) -> Result<Self> {
        let name = source.name.as_str();
        let is_own_folder = source.commit.is_none() && Path::new(name).is_dir();
        let folder = if is_own_folder {
            name.into()
        } else if is_hub_name(name) {
            options.cache.join("models").join(name.replace('/', "--"))
        } else {
            let problem = "it is neither a folder nor a model's name, such as multilingual or \
                           OWNER/MODEL";
            return Err(model_error(name, problem));
        };
        Ok(Self { source, folder, is_own_folder })
    }

    pub(super) fn network(&self) -> Result<PathBuf> {
        self.first_present(&self.source.quantized).or_else(|missing| {
            self.source.full.iter().find_map(|it| self.first_present(it).ok()).ok_or(missing)
        })
    }

    /// Where what is made from it may be kept. That is never in the user's own folder.
    pub(super) fn cache(&self) -> Option<&Path> {
        (!self.is_own_folder).then_some(&self.folder)
    }

    pub(super) fn tokenizer(&self) -> Result<PathBuf> {
        self.first_present(&self.source.tokenizer)
    }

    pub(super) fn has_network(&self) -> bool {
        self.network().is_ok()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.has_network()
            && self.has(&self.source.tokenizer)
            && self.source.conversion.iter().all(|it| self.has(&it.table))
    }

    /// Names a model by its bytes, so that a copy in a folder is the same model as the download,
    /// and by a usage that gives other vectors.
    pub(super) fn id(&self, usage: &Usage) -> Result<ModelId> {
        if let Some(id) = self.source.pinned_id() {
            return Ok(id);
        }
        let path = self.first_present(&self.source.quantized)?;
        let mut sha256 = File::open(&path).and_then(sha256_of).at(&path)?;
        if *usage != Usage::default() {
            sha256 =
                sha256_of(serde_json::json!([sha256, usage]).to_string().as_bytes()).at(&path)?;
        }
        ModelId::from_sha256(&sha256).ok_or_else(|| Error::unreadable(&path, "it has no hash"))
    }

    /// Downloads the files that are missing, and a runtime for them.
    pub(super) fn fetch(&self, options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        // The model's files first: without a network they fail at once, where pip would try for long.
        match &self.source.conversion {
            Some(from) => self.fetch_converted(from, options, progress)?,
            None => self.fetch_part(&self.source.tokenizer, options, progress)?,
        }
        if !self.has_network() {
            // Before the network, which is then never run without it.
            self.fetch_usage(options, progress)?;
            self.fetch_quantized(options, progress)?;
        }
        Runtime::fetch(options, progress)
    }

    pub(super) fn fetch_quantized(
        &self,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        self.fetch_part(&self.source.quantized, options, progress)
    }

    /// Downloads what a model that is not known says of its usage, if anything.
    pub(super) fn fetch_usage(
        &self,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        if self.source.commit.is_none() && !self.is_own_folder {
            let _one_at_a_time = self.wait_for_turn(progress)?;
            for path in Usage::FILES {
                self.download(&Part::unpinned(&[path]), options, progress)?;
            }
        }
        Ok(())
    }

    /// Removes the start of a download that no commit was pinned for, so that it begins at `main`.
    pub(super) fn discard_unfinished(&self) {
        if self.source.commit.is_none() && !self.is_own_folder {
            let names = self.source.tokenizer.paths.iter().map(String::as_str).chain(Usage::FILES);
            names
                .chain([COMMIT_FILE])
                .for_each(|name| drop(std::fs::remove_file(self.folder.join(name))));
        }
    }

    /// Removes downloaded files that no longer have their hash, so that they are fetched again.
    pub(super) fn discard_damaged(&self) {
        self.cache().into_iter().for_each(prepared::discard_copies);
        for part in self.parts() {
            if let (Some(expected), Ok(path)) = (&part.sha256, self.first_present(part))
                && File::open(&path).and_then(sha256_of).is_ok_and(|it| it != *expected)
            {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        let Source { tokenizer, quantized, full, conversion, .. } = &self.source;
        [tokenizer, quantized].into_iter().chain(full).chain(conversion.iter().map(|it| &it.table))
    }

    fn fetch_converted(
        &self,
        from: &Conversion,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        let turn = (!self.is_whole()).then(|| self.wait_for_turn(progress)).transpose()?;
        if turn.is_none() || self.is_whole() {
            return Ok(());
        }
        let originals = [&from.config, &from.tokenizer, &from.weights];
        originals.into_iter().try_for_each(|part| self.require(part, options, progress))?;
        progress.step("Preparing the model", 0, None)?;
        let outcome = trimming(|| convert(&self.folder, &self.source, from));
        for path in originals.into_iter().filter_map(|part| self.first_present(part).ok()) {
            let _only_takes_room = std::fs::remove_file(path);
        }
        outcome.map_err(|reason| model_error("cannot prepare the model", reason))
    }

    fn fetch_part(
        &self,
        part: &Part,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        let found = self.first_present(part);
        if found.is_ok() || self.is_own_folder {
            return found.map(drop);
        }
        let _one_at_a_time = self.wait_for_turn(progress)?;
        self.require(part, options, progress)
    }

    fn wait_for_turn(&self, progress: &dyn Progress) -> Result<impl Sized> {
        create_private_folder(&self.folder)?;
        wait_to_download(&self.folder, progress)
    }

    fn require(&self, part: &Part, options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        let problem = format!("the hub does not offer its {}", part.paths[0]);
        let is_there = self.download(part, options, progress)?;
        if is_there { Ok(()) } else { Err(model_error(&self.source.name, problem)) }
    }

    /// Returns whether the part is there now.
    fn download(
        &self,
        part: &Part,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<bool> {
        let (hub, note) = (options.hub.trim_end_matches('/'), self.folder.join(COMMIT_FILE));
        let commit = self.source.commit.clone().or_else(|| std::fs::read_to_string(&note).ok());
        let commit = commit.filter(|it| !it.is_empty());
        // Some mirrors keep a file under `main` alone. A pinned hash shows that it is the same.
        let is_main_safe = commit.is_none() || part.sha256.is_some();
        let revisions = commit.as_deref().into_iter().chain(is_main_safe.then_some("main"));
        let places = revisions.flat_map(|it| part.paths.iter().map(move |path| (it, path)));
        for (revision, path) in places.take_while(|_| !self.has(part)) {
            let url = format!("{hub}/{}/resolve/{revision}/{path}", self.source.name);
            let target = self.folder.join(path);
            let Some(download) = Download::start(&url, options.hub_token.as_deref(), &target)?
            else {
                continue;
            };
            if let (None, Some(commit)) = (&commit, &download.commit) {
                std::fs::write(&note, commit).at(&note)?;
            }
            target.parent().map(create_private_folder).transpose()?;
            download.finish(part.sha256.as_deref(), progress)?;
        }
        Ok(self.has(part))
    }

    fn has(&self, part: &Part) -> bool {
        self.first_present(part).is_ok()
    }

    fn first_present(&self, Part { paths, .. }: &Part) -> Result<PathBuf> {
        let found = paths.iter().map(|path| self.folder.join(path)).find(|path| path.is_file());
        found.ok_or_else(|| match self.is_own_folder {
            true => model_error(&self.source.name, format!("no {}", paths.join(" or "))),
            false => Error::Model("the model has not been downloaded".into()),
        })
    }
}

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}
