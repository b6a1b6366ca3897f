//! Where a model's files are, and how they get there.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::description::{Part, Source};
use super::download::{download, sha256_of, wait_to_download};
use super::runtime::Runtime;
use super::{ModelOptions, model_error};
use crate::error::AtPath;
use crate::files::create_private_folder;
use crate::model::ModelId;
use crate::{Error, Progress, Result};

pub(super) struct ModelFiles {
    pub(super) source: Source,
    folder: PathBuf,
    /// Whether the folder is the user's, into which nothing is downloaded.
    is_own_folder: bool,
}

impl ModelFiles {
    pub(super) fn new(source: Source, options: &ModelOptions) -> Result<Self> {
        let name = source.name.as_str();
        let is_own_folder = source.quantized.sha256.is_none() && Path::new(name).is_dir();
        let folder = if is_own_folder {
            name.into()
        } else if is_hub_name(name) {
            options.cache.join("models").join(name.replace('/', "--"))
        } else {
            let problem = "it is neither a folder nor a model's name such as OWNER/MODEL";
            return Err(model_error(name, problem));
        };
        Ok(Self { source, folder, is_own_folder })
    }

    pub(super) fn network(&self, runtime: &Runtime) -> Result<PathBuf> {
        self.first_present(self.network_part(runtime))
    }

    pub(super) fn tokenizer(&self) -> Result<PathBuf> {
        self.first_present(&self.source.tokenizer)
    }

    /// Names a model by its bytes, so that a copy in a folder is the same model as the download.
    pub(super) fn id(&self) -> Result<ModelId> {
        if let Some(id) = pinned_id(&self.source) {
            return Ok(id);
        }
        let path = self.first_present(&self.source.quantized)?;
        let sha256 = File::open(&path).and_then(sha256_of).at(&path)?;
        id_from(&sha256).ok_or_else(|| Error::unreadable(&path, "it has no hash"))
    }

    /// Downloads the files that are missing, and a runtime for them.
    pub(super) fn fetch(&self, options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        // The small file first: without a network it fails at once, where pip would try for long.
        self.fetch_part(&self.source.tokenizer, options, progress)?;
        Runtime::fetch(options, progress, |runtime| {
            self.fetch_part(self.network_part(runtime), options, progress)
        })
    }

    /// Removes downloaded files that no longer have their hash, so that they are fetched again.
    pub(super) fn discard_damaged(&self) {
        let Source { tokenizer, quantized, full, .. } = &self.source;
        for part in [tokenizer, quantized, full] {
            if let (Some(expected), Ok(path)) = (&part.sha256, self.first_present(part))
                && File::open(&path).and_then(sha256_of).is_ok_and(|it| it != *expected)
            {
                let _ = std::fs::remove_file(path);
            }
        }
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
        create_private_folder(&self.folder.join("onnx"))?;
        let _one_download_at_a_time = wait_to_download(&self.folder, progress)?;
        let Source { name, revision, .. } = &self.source;
        let base = format!("{}/{name}/resolve/{revision}", options.hub.trim_end_matches('/'));
        for path in &part.paths {
            let (url, target) = (format!("{base}/{path}"), self.folder.join(path));
            if self.first_present(part).is_ok()
                || download(&url, &target, part.sha256.as_deref(), progress)?
            {
                return Ok(());
            }
        }
        Err(model_error(name, format!("the hub does not offer its {}", part.paths[0])))
    }

    fn network_part(&self, runtime: &Runtime) -> &Part {
        match runtime {
            Runtime::Onnx(_) => &self.source.quantized,
            Runtime::Builtin(_) => &self.source.full,
        }
    }

    fn first_present(&self, Part { paths, .. }: &Part) -> Result<PathBuf> {
        let found = paths.iter().map(|path| self.folder.join(path)).find(|path| path.is_file());
        found.ok_or_else(|| match self.is_own_folder {
            true => model_error(&self.source.name, format!("no {}", paths.join(" or "))),
            false => Error::Model("the model has not been downloaded".into()),
        })
    }
}

/// Both of a known model's networks have this id: their vectors agree, and may be mixed.
pub(super) fn pinned_id(source: &Source) -> Option<ModelId> {
    id_from(source.quantized.sha256.as_ref()?)
}

fn id_from(sha256: &str) -> Option<ModelId> {
    Some(ModelId(*hex::decode(sha256).ok()?.first_chunk()?))
}

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}
