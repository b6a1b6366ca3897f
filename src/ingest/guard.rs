//! Keeps secrets out of a memory that every agent can search.
//!
//! An agent can be talked into naming any path, so its paths are judged twice: as they were given,
//! and with every link resolved.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use derive_setters::Setters;
use regex::Regex;

use crate::error::AtPath;
use crate::{Error, Result};

const SYSTEM_FOLDERS: [&str; 4] = ["/etc", "/private/etc", "/proc", "/sys"];

/// Refuses hidden paths, key files and the system's folders.
#[derive(Clone, Debug, Default, Setters)]
#[non_exhaustive]
#[setters(prefix = "with_", into, strip_option)]
pub struct Guard {
    /// The checkout in which the agent works. It may lie under a hidden folder.
    pub checkout: Option<PathBuf>,
    /// More folders to refuse. The replica's own always is.
    pub private_folders: Vec<PathBuf>,
}

/// What one ingest may not read, with all links resolved.
#[derive(Clone)]
pub(super) struct Bounds {
    is_guarded: bool,
    checkout: Option<PathBuf>,
    private_folders: Vec<PathBuf>,
}

impl Bounds {
    pub(super) fn new(home: &Path, guard: Option<&Guard>) -> Self {
        let named = guard.iter().flat_map(|guard| &guard.private_folders).map(PathBuf::as_path);
        let system = SYSTEM_FOLDERS.iter().filter(|_| guard.is_some()).map(Path::new);
        let private = named.chain(system).chain([home]);
        Self {
            is_guarded: guard.is_some(),
            checkout: guard.and_then(|guard| guard.checkout.as_ref()?.canonicalize().ok()),
            private_folders: private.filter_map(|folder| folder.canonicalize().ok()).collect(),
        }
    }

    /// The real path of a file or folder that may be read.
    pub(super) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().is_empty() {
            return Err(Error::invalid("path", "it is empty; name a file or a folder"));
        }
        // Judged before it is looked up, so that a refusal does not tell whether it exists.
        self.check(path, &std::path::absolute(path).at(path)?)?;
        let real = path.canonicalize().at(path)?;
        self.check(path, &real).map(|()| real)
    }

    /// Whether a real path is that of Waybook's own folder, or one of the system's.
    pub(super) fn is_private(&self, path: &Path) -> bool {
        self.private_folders.iter().any(|folder| path == folder)
    }

    fn check(&self, given: &Path, path: &Path) -> Result<()> {
        let reason = if !self.is_guarded {
            return Ok(());
        } else if path.ancestors().any(|part| self.is_private(part)) {
            "it is in Waybook's or the system's own folder"
        } else if self.up_to_checkout(path).any(|part| is_hidden(part) && !is_temporary(part)) {
            "it is hidden, or in a hidden folder"
        } else if is_key_file(path) && !path.is_dir() {
            "it is a key file"
        } else {
            return Ok(());
        };
        let problem = format!(
            "refused, since {reason} and may hold secrets; only the user can ingest it, by the command line"
        );
        Err(Error::unreadable(given, problem))
    }

    /// A path and the folders above it, up to the checkout if it is in there.
    fn up_to_checkout<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let is_checkout = |part: &Path| part.canonicalize().ok() == self.checkout;
        path.ancestors().take_while(move |part| self.checkout.is_none() || !is_checkout(part))
    }
}

/// Whether it is a temporary folder such as `.tmpA1b2C3`, which is hidden by habit.
fn is_temporary(folder: &Path) -> bool {
    let random = folder.file_name().and_then(|name| name.to_str()?.strip_prefix(".tmp"));
    random.is_some_and(|it| it.len() == 6 && it.chars().all(char::is_alphanumeric))
        && folder.is_dir()
}

/// Whether the last name in a path starts with a dot.
pub(super) fn is_hidden(path: &Path) -> bool {
    let last = path.components().next_back();
    matches!(last, Some(Component::Normal(name)) if name.as_encoded_bytes().starts_with(b"."))
}

pub(super) fn is_key_file(path: &Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?x)
              \.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|env|tfstate|tfvars)(\.(bak|backup|old))?$
            | ^id_(rsa|dsa|ecdsa|ed25519)
            | ^(credentials|secrets?|client_secret.*|service[-_]account.*)
                (\.(json|ya?ml|toml|ini|txt|csv|xml))?$
            | ^(_netrc|kubeconfig|htpasswd)$",
        )
        .expect("the pattern is valid")
    });
    path.file_name().is_some_and(|name| NAME.is_match(&name.to_string_lossy().to_lowercase()))
}

/// Whether a text holds a real private key, and not just a mention of its first line.
pub(super) fn holds_private_key(text: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\[nr]|[A-Za-z-]+: .*)*[A-Za-z0-9+/]{40}")
            .expect("the pattern is valid")
    });
    text.contains("PRIVATE KEY") && KEY.is_match(text)
}
