//! Who asks, where they work, and what they may do.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybook_core::{Author, Checkout, Guard, Origin, Place};

use crate::hints::Hints;
use crate::project;
use crate::settings::Settings;

#[derive(Clone)]
pub(crate) struct Caller {
    pub(super) book: String,
    /// Whether the call has named its book, which is then read without the shared ones.
    pub(super) has_named_book: bool,
    pub(super) hints: Hints,
    pub(crate) origin: Origin,
    pub(super) scope: Scope,
    pub(crate) files: Files,
    /// Without one, a change to a text applies to every project that shares it.
    place: Option<Place>,
    pub(super) checkout: Option<Checkout>,
    folder: Option<PathBuf>,
}

/// Each scope includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scope {
    /// Searches and lists
    Read,
    /// Also stores, edits and deletes
    Write,
    /// Also erases, has files read by their path, and sees invites
    Admin,
}

/// Which of this machine's files a caller may have read.
#[derive(Clone)]
pub(crate) enum Files {
    None,
    /// The copy of what they sent along.
    Upload(PathBuf),
    Guarded(Guard),
    Any,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Forbidden {
    #[error("this needs the {0} scope")]
    Scope(Scope),
    #[error("having files read by their path needs the admin scope")]
    Files,
}

impl Forbidden {
    /// The least that would do.
    pub(crate) fn scope_in(error: &anyhow::Error) -> Option<Scope> {
        Some(match error.downcast_ref()? {
            Self::Scope(needed) => *needed,
            Self::Files => Scope::Admin,
        })
    }
}

impl Caller {
    pub(crate) fn new(settings: &Settings, scope: Scope, files: Files) -> Self {
        let (book, origin) = (settings.book.clone(), settings.origin());
        let (has_named_book, place, checkout, folder) = Default::default();
        let hints = settings.hints.clone();
        Self { book, has_named_book, hints, origin, scope, files, place, checkout, folder }
    }

    pub(crate) fn scope(&self) -> Scope {
        self.scope
    }

    /// Leaves no more rights than a key of this scope has.
    pub(crate) fn limit_to(&mut self, scope: Scope) {
        self.scope = self.scope.min(scope);
        if scope < Scope::Admin {
            self.files = Files::None;
        }
    }

    /// At work in the project of `folder`, or in none.
    pub(crate) fn working_in(self, folder: Option<&Path>) -> Self {
        let (place, checkout) = (Some(Place::default()), folder.and_then(project::checkout_at));
        Self { place, checkout, folder: folder.map(Path::to_owned), ..self }
    }

    /// The branch is looked up each time, since a server outlives a checkout of another.
    pub(super) fn author(&self) -> Author {
        let mut author = Author::default().with_origin(self.origin.clone());
        author.origin.branch = self.folder.as_deref().and_then(project::branch_of);
        author.place.clone_from(&self.place);
        author
    }
}
