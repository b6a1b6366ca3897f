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
    /// The built-in engine waits until a fetch has failed, or that would never be tried.
    pub(super) fn find(options: &ModelOptions) -> Result<Self> {
        library::load(options).map(Self::Onnx).or_else(|missing| {
            let noted = may_fall_back(options).then(|| std::fs::read_to_string(note(options)));
            noted.and_then(Result::ok).map(Self::Builtin).ok_or(missing)
        })
    }

    /// Whether a fetch seems to have been made. It loads nothing.
    pub(super) fn is_fetched(options: &ModelOptions) -> bool {
        library::is_at_hand(options) || may_fall_back(options) && note(options).exists()
    }

    /// Fetches ONNX Runtime, or else settles for the built-in engine.
    pub(super) fn fetch(options: &ModelOptions, progress: &dyn Progress) -> Result<()> {
        match Self::find(options).map(drop).or_else(|_| library::fetch(options, progress).map(drop))
        {
            Err(Error::Model(reason)) if may_fall_back(options) => {
                let note = note(options);
                write_atomically(&note, |file| file.write_all(reason.as_bytes()).at(&note))
            }
            outcome => outcome,
        }
    }

    pub(super) fn load(
        &self,
        path: &Path,
        cache: Option<&Path>,
    ) -> Result<Box<dyn Network>, Failure> {
        match self {
            Self::Onnx(environment) => network::onnx::load(environment, path, cache),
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
