//! Which files make up a model, and where they come from.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::download::{download, sha256_of, wait_to_download};
use super::runtime::Runtime;
use super::{ModelOptions, model_error};
use crate::error::AtPath;
use crate::files::create_private_folder;
use crate::model::ModelId;
use crate::{Error, Progress, Result};

const NETWORK_PATHS: &[&str] =
    &["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
const TOKENIZER_PATHS: &[&str] = &["tokenizer.json"];

/// A model whose files are known to the byte.
struct Pinned {
    name: &'static str,
    revision: &'static str,
    tokenizer: Part,
    quantized: Part,
    /// The same network unquantized, which is the quicker one for the built-in engine.
    full: Part,
}

/// A file of a model: where it may be, best first, and its SHA-256 if that is known.
#[derive(Clone, Copy)]
struct Part {
    paths: &'static [&'static str],
    sha256: Option<&'static str>,
}

impl Part {
    const fn known(paths: &'static [&'static str], sha256: &'static str) -> Self {
        Self { paths, sha256: Some(sha256) }
    }
}

const EMBEDDER: Pinned = Pinned {
    name: ModelOptions::DEFAULT_MODEL,
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    tokenizer: Part::known(
        TOKENIZER_PATHS,
        "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    ),
    quantized: Part::known(
        &["onnx/model_quantized.onnx"],
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
    full: Part::known(
        &["onnx/model.onnx"],
        "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    ),
};

const RERANKER: Pinned = Pinned {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "main",
    tokenizer: Part::known(
        TOKENIZER_PATHS,
        "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    ),
    quantized: Part::known(
        &["onnx/model_quint8_avx2.onnx"],
        "c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9",
    ),
    full: Part::known(
        &["onnx/model.onnx"],
        "5d3e70fd0c9ff14b9b5169a51e957b7a9c74897afd0a35ce4bd318150c1d4d4a",
    ),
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

    pub(super) fn network(&self, runtime: &Runtime) -> Result<PathBuf> {
        self.first_present(self.network_part(runtime).paths)
    }

    pub(super) fn tokenizer(&self) -> Result<PathBuf> {
        self.first_present(TOKENIZER_PATHS)
    }

    /// Both of a pinned model's networks have this id: their vectors agree, and may be mixed.
    pub(super) fn pinned_id(&self) -> Option<ModelId> {
        id_from(self.pinned()?.quantized.sha256?)
    }

    /// Names a model by its bytes, so that a copy in a folder is the same model as the download.
    pub(super) fn id(&self) -> Result<ModelId> {
        if let Some(id) = self.pinned_id() {
            return Ok(id);
        }
        let path = self.first_present(NETWORK_PATHS)?;
        let sha256 = File::open(&path).and_then(sha256_of).at(&path)?;
        id_from(&sha256).ok_or_else(|| Error::unreadable(&path, "it has no hash"))
    }

    /// Downloads the files that are missing, and a runtime for them.
    pub(super) fn fetch(&self, options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        // The small file first: without a network it fails at once, where pip would try for long.
        let unknown = Part { paths: TOKENIZER_PATHS, sha256: None };
        self.fetch_part(self.pinned().map_or(unknown, |it| it.tokenizer), options, progress)?;
        Runtime::fetch(options, progress, |runtime| {
            self.fetch_part(self.network_part(runtime), options, progress)
        })
    }

    /// Removes downloaded files that no longer have their hash, so that they are fetched again.
    pub(super) fn discard_damaged(&self) {
        for part in self.pinned().iter().flat_map(|it| [it.tokenizer, it.quantized, it.full]) {
            let path = self.folder.join(part.paths[0]);
            if File::open(&path).and_then(sha256_of).is_ok_and(|it| Some(&*it) != part.sha256) {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    fn fetch_part(
        &self,
        part: Part,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (name, revision) = match (self.first_present(part.paths), &self.origin) {
            (Err(_), Origin::Hub(name)) => (name.as_str(), "main"),
            (Err(_), Origin::Pinned(pinned)) => (pinned.name, pinned.revision),
            (found, _) => return found.map(drop),
        };
        create_private_folder(&self.folder.join("onnx"))?;
        let _one_download_at_a_time = wait_to_download(&self.folder, progress)?;
        let base = format!("{}/{name}/resolve/{revision}", options.hub.trim_end_matches('/'));
        for path in part.paths {
            let (url, target) = (format!("{base}/{path}"), self.folder.join(path));
            if self.first_present(part.paths).is_ok()
                || download(&url, &target, part.sha256, progress)?
            {
                return Ok(());
            }
        }
        Err(model_error(name, format!("the hub does not offer its {}", part.paths[0])))
    }

    fn pinned(&self) -> Option<&'static Pinned> {
        if let Origin::Pinned(pinned) = self.origin { Some(pinned) } else { None }
    }

    fn network_part(&self, runtime: &Runtime) -> Part {
        match (self.pinned(), runtime) {
            (Some(pinned), Runtime::Onnx(_)) => pinned.quantized,
            (Some(pinned), Runtime::Builtin(_)) => pinned.full,
            (None, _) => Part { paths: NETWORK_PATHS, sha256: None },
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
