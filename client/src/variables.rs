//! The environment, as clients hand it over.

use std::path::PathBuf;

/// Clients' configuration files often hold empty variables, which count as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    Some(expand_tilde(std::env::var_os(name).filter(|value| !value.is_empty())?.into()))
}

/// No shell expands a tilde that stands in a client's configuration or in a tool's argument.
pub(crate) fn expand_tilde(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
