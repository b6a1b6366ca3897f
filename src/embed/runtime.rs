//! Chooses what runs a model: ONNX Runtime, or the built-in engine where that cannot be had.

use std::io::Write;
use std::path::{Path, PathBuf};

use ort::environment::Environment;

use super::network::{self, Failure, Network};
use super::{ModelOptions, library};
use crate::error::AtPath;
use crate::files::write_atomically;
use crate::{Error, Progress, Result};

pub(super) enum Runtime {
    Onnx(Environment),
    /// With the reason why ONNX Runtime could not be fetched.
    Builtin(String),
}

impl Runtime {
    /// The built-in engine needs a far larger download, so it waits until a fetch has failed.
    pub(super) fn find(options: &ModelOptions) -> Result<Self> {
        library::load(options).map(Self::Onnx).or_else(|missing| {
            let noted = may_fall_back(options).then(|| std::fs::read_to_string(note(options)));
            noted.and_then(Result::ok).map(Self::Builtin).ok_or(missing)
        })
    }

    /// Fetches ONNX Runtime or else settles for the built-in engine, once `equip` has fetched what
    /// that runtime needs.
    pub(super) fn fetch(
        options: &ModelOptions,
        progress: &dyn Progress,
        equip: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        match Self::find(options).or_else(|_| library::fetch(options, progress).map(Self::Onnx)) {
            Err(Error::Model(reason)) if may_fall_back(options) => {
                equip(&Self::Builtin(reason.clone()))?;
                let note = note(options);
                write_atomically(&note, |file| file.write_all(reason.as_bytes()).at(&note))
            }
            runtime => equip(&runtime?),
        }
    }

    pub(super) fn load(&self, path: &Path) -> Result<Box<dyn Network>, Failure> {
        match self {
            Self::Onnx(environment) => network::onnx::load(environment, path),
            #[cfg(feature = "builtin-engine")]
            Self::Builtin(_) => network::builtin::load(path),
            #[cfg(not(feature = "builtin-engine"))]
            Self::Builtin(reason) => Err(reason.as_str().into()),
        }
    }
}

/// A library that the user named is never replaced in silence.
fn may_fall_back(options: &ModelOptions) -> bool {
    cfg!(feature = "builtin-engine") && options.runtime.is_none()
}

/// Says that pip has failed, so that each command does not wait for it again.
fn note(options: &ModelOptions) -> PathBuf {
    library::folder(options).join("unavailable.txt")
}
