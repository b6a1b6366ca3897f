//! Names the project that a folder belongs to, the same way on every machine.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// A detached head is on no branch.
pub(crate) fn branch_of(folder: &Path) -> Option<String> {
    let head = read_to_string(own_git_folder(checkout_of(folder)?).join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.into())
}

/// The checkout's remote as `host/path`, or else the name of its folder.
pub(crate) fn of_folder(folder: &Path) -> Option<String> {
    let root = checkout_of(folder)?;
    let config = read_to_string(git_folder(root).join("config")).unwrap_or_default();
    let folder_name = || Some(root.file_name()?.to_string_lossy().into_owned());
    remote_url(&config).as_deref().and_then(normalize).or_else(folder_name)
}

/// The root of the git checkout that the current folder is in.
pub(crate) fn current_checkout() -> Option<PathBuf> {
    checkout_of(&std::env::current_dir().ok()?).map(Path::to_owned)
}

fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Follows the pointer of a submodule or a linked worktree.
fn own_git_folder(root: &Path) -> PathBuf {
    let folder = root.join(".git");
    match read_to_string(&folder) {
        Ok(pointer) => root.join(pointer.trim_start_matches("gitdir:").trim()),
        Err(_) => folder,
    }
}

/// The one that a repository's worktrees share.
fn git_folder(root: &Path) -> PathBuf {
    let folder = own_git_folder(root);
    match read_to_string(folder.join("commondir")) {
        Ok(common) => folder.join(common.trim()),
        Err(_) => folder,
    }
}

/// The address of `origin`, or else of the first remote.
fn remote_url(config: &str) -> Option<String> {
    let config = gix_config::File::try_from(config).ok()?;
    let remotes = config.sections_by_name("remote")?.filter_map(|remote| {
        Some((
            remote.header().subsection_name()? != "origin",
            remote.values("url").first()?.to_string(),
        ))
    });
    remotes.min_by_key(|&(is_another, _)| is_another).map(|(_, url)| url)
}

/// Drops all that differs between two clones: scheme, user, password, port, suffix and case.
/// Names are stored, so this takes even what a strict parser of addresses would refuse.
fn normalize(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        // A Windows drive is no host.
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_clone_gives_one_name_without_credentials() {
        for url in [
            "git@example.com:Harbor/API.git",
            "https://user:secret@example.com/harbor/api",
            "ssh://git@Example.com:2222/harbor/api.git/",
        ] {
            assert_eq!(normalize(url).as_deref(), Some("example.com/harbor/api"), "{url}");
        }
        assert_eq!(normalize("ssh://g/a/My Proj").as_deref(), Some("g/a/my proj"));
        for local in ["/srv/git/api", "file:///srv/git/api", "C:\\git\\api"] {
            assert_eq!(normalize(local), None, "{local}");
        }
    }

    #[test]
    fn origin_is_preferred() {
        let config =
            "[remote \"fork\"]\n\turl = a:b\n[remote \"origin\"]\n\turl = c:d\n\turl = e:f\n";
        assert_eq!(remote_url(config).as_deref(), Some("c:d"));
    }
}
