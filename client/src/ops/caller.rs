//! Who asks, where they work, and what they may do.

use std::path::{Path, PathBuf};

use waybook_core::{Author, Checkout, Guard, Origin, Place};

use crate::project;
use crate::settings::Settings;

#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) book: String,
    pub(crate) origin: Origin,
    pub(crate) scope: Scope,
    pub(crate) files: Files,
    /// Without one, a change to a text applies to every project that shares it.
    place: Option<Place>,
    pub(super) checkout: Option<Checkout>,
    folder: Option<PathBuf>,
}

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scope {
    Read,
    Write,
    /// Also erases, migrates, and sees the invite.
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
    #[error("this caller may not have files read")]
    Files,
}

impl Caller {
    pub(crate) fn new(settings: &Settings, scope: Scope, files: Files) -> Self {
        let (book, origin) = (settings.book.clone(), settings.origin());
        Self { book, origin, scope, files, place: None, checkout: None, folder: None }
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
