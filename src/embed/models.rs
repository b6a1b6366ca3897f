//! Which files make up a model, and where they come from.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::download::{download, sha256_of};
use super::{ModelOptions, model_error};
use crate::error::AtPath;
use crate::files::{FileLock, create_private_folder};
use crate::model::ModelId;
use crate::{Error, Progress, Result};

/// Where a model's network may be, best first.
const NETWORK_PATHS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
const TOKENIZER_PATH: &str = "tokenizer.json";

/// A model whose files are known to the byte.
struct Pinned {
    name: &'static str,
    revision: &'static str,
    network_path: &'static str,
    network_sha256: &'static str,
    tokenizer_sha256: &'static str,
}

const EMBEDDER: Pinned = Pinned {
    name: ModelOptions::DEFAULT_MODEL,
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    network_path: "onnx/model_quantized.onnx",
    network_sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    tokenizer_sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

const RERANKER: Pinned = Pinned {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "main",
    network_path: "onnx/model_quint8_avx2.onnx",
    network_sha256: "c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9",
    tokenizer_sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
};

enum Origin {
    Pinned(&'static Pinned),
    Hub(String),
    Folder,
}

pub(super) struct ModelFiles {
    folder: PathBuf,
    origin: Origin,
}

impl ModelFiles {
    pub(super) fn embedder(options: &ModelOptions) -> Result<Self> {
        let name = options.name.as_str();
        if name == EMBEDDER.name {
            Ok(Self::cached(options, name, Origin::Pinned(&EMBEDDER)))
        } else if Path::new(name).is_dir() {
            Ok(Self { folder: name.into(), origin: Origin::Folder })
        } else if is_hub_name(name) {
            Ok(Self::cached(options, name, Origin::Hub(name.into())))
        } else {
            Err(model_error(name, "it is neither a folder nor a model's name such as OWNER/MODEL"))
        }
    }

    pub(super) fn reranker(options: &ModelOptions) -> Self {
        Self::cached(options, RERANKER.name, Origin::Pinned(&RERANKER))
    }

    fn cached(options: &ModelOptions, name: &str, origin: Origin) -> Self {
        Self { folder: options.cache.join("models").join(name.replace('/', "--")), origin }
    }

    pub(super) fn network(&self) -> Result<PathBuf> {
        self.first_present(&self.network_paths())
    }

    pub(super) fn tokenizer(&self) -> Result<PathBuf> {
        self.first_present(&[TOKENIZER_PATH])
    }

    pub(super) fn pinned_id(&self) -> Option<ModelId> {
        let Origin::Pinned(pinned) = self.origin else { return None };
        id_from(pinned.network_sha256)
    }

    /// Names a model by its bytes, so that a copy in a folder is the same model as the download.
    pub(super) fn id(&self) -> Result<ModelId> {
        if let Some(id) = self.pinned_id() {
            return Ok(id);
        }
        let path = self.network()?;
        let sha256 = File::open(&path).and_then(sha256_of).at(&path)?;
        id_from(&sha256).ok_or_else(|| Error::unreadable(&path, "it has no hash"))
    }

    /// Downloads the files that are missing.
    pub(super) fn fetch(&self, options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        let (name, revision, hashes) = match &self.origin {
            _ if self.network().is_ok() && self.tokenizer().is_ok() => return Ok(()),
            Origin::Folder => return self.network().and(self.tokenizer()).map(drop),
            Origin::Hub(name) => (name.as_str(), "main", [None, None]),
            Origin::Pinned(it) => {
                (it.name, it.revision, [it.tokenizer_sha256, it.network_sha256].map(Some))
            }
        };
        create_private_folder(&self.folder.join("onnx"))?;
        let _one_download_at_a_time = FileLock::acquire(&self.folder.join("download.lock"))?;
        let base = format!("{}/{name}/resolve/{revision}", options.hub.trim_end_matches('/'));
        for (paths, sha256) in [vec![TOKENIZER_PATH], self.network_paths()].iter().zip(hashes) {
            let mut is_present = self.first_present(paths).is_ok();
            for path in paths {
                is_present = is_present
                    || download(
                        &format!("{base}/{path}"),
                        &self.folder.join(path),
                        sha256,
                        progress,
                    )?;
            }
            if !is_present {
                return Err(model_error(name, format!("the hub does not offer its {}", paths[0])));
            }
        }
        Ok(())
    }

    /// Removes downloaded files that no longer have their hash, so that they are fetched again.
    pub(super) fn discard_damaged(&self) {
        let Origin::Pinned(pinned) = self.origin else { return };
        for (path, sha256) in [
            (pinned.network_path, pinned.network_sha256),
            (TOKENIZER_PATH, pinned.tokenizer_sha256),
        ] {
            let path = self.folder.join(path);
            if File::open(&path).and_then(sha256_of).is_ok_and(|found| found != sha256) {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    fn network_paths(&self) -> Vec<&'static str> {
        match self.origin {
            Origin::Pinned(pinned) => vec![pinned.network_path],
            Origin::Hub(_) | Origin::Folder => NETWORK_PATHS.into(),
        }
    }

    fn first_present(&self, paths: &[&str]) -> Result<PathBuf> {
        let found = paths.iter().map(|path| self.folder.join(path)).find(|path| path.is_file());
        found.ok_or_else(|| match self.origin {
            Origin::Folder => {
                model_error(&self.folder.to_string_lossy(), format!("no {}", paths.join(" or ")))
            }
            _ => Error::Model("the model has not been downloaded".into()),
        })
    }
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
