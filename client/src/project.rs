//! Names the project that a folder belongs to, the same way on every machine.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use waybook_core::{Checkout, Repository};

/// A detached head is on no branch.
pub(crate) fn branch_of(folder: &Path) -> Option<String> {
    let head = read_to_string(own_git_folder(checkout_of(folder)?).join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.into())
}

/// The checkout that `folder` is in. It is named by its remote as `host/path`, or else by its folder.
pub(crate) fn checkout_at(folder: &Path) -> Option<Checkout> {
    let (root, shared) = checkout_of(folder).map(|root| (root, git_folder(root)))?;
    let remotes = remotes(&read_to_string(shared.join("config")).unwrap_or_default());
    let name_of = |folder: &Path| Some(folder.file_name()?.to_string_lossy().into_owned());
    let (name, other) = match remotes.first().and_then(|(_, url)| normalize(url)) {
        Some(name) => {
            let upstream = remotes.iter().find(|(remote, _)| remote == "upstream");
            (name, upstream.and_then(|(_, url)| normalize(url)))
        }
        // A worktree is named after the checkout that it was added to.
        None if shared != own_git_folder(root) => {
            (name_of(&main_checkout(root)?)?.trim_end_matches(".git").into(), name_of(root))
        }
        None => (name_of(root)?, None),
    };
    let mut checkout = Checkout::default().with_name(name).with_other_names(Vec::from_iter(other));
    checkout.identity = identity_of(&shared);
    Some(checkout)
}

/// A chat may be older than its checkout, or from another machine. Then its folder's name must do.
pub(crate) fn of_chat(folder: Option<&Path>, remote: Option<&str>) -> Option<String> {
    let of_checkout = || Some(checkout_at(folder.filter(|it| it.is_absolute())?)?.name);
    let of_folder = || {
        let path = folder.filter(|&it| dirs::home_dir().as_deref() != Some(it))?.to_str()?;
        // Agents' worktrees are in such folders, and are gone when their work is.
        let names =
            path.split(['/', '\\']).take_while(|it| ![".claude", ".worktrees"].contains(it));
        names.filter(|name| !name.is_empty()).last().map(Into::into)
    };
    // A password with a slash in it would be taken for a part of the path.
    remote
        .and_then(normalize)
        .filter(|name| !name.contains('@'))
        .or_else(of_checkout)
        .or_else(of_folder)
}

/// The checkout by which a file is named as a document.
pub(crate) fn repository_of(path: &Path) -> Option<Repository> {
    let root = checkout_of(path)?;
    let address = checkout_at(root).map(|it| it.name).filter(|name| name.contains('/'));
    let name = address.or_else(|| Some(main_checkout(root)?.to_string_lossy().into()))?;
    Some(Repository::new(root, name))
}

/// The one that a worktree was added to, or else `root` itself.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    if git_folder(root) == own_git_folder(root) {
        return Some(root.into());
    }
    let shared = git_folder(root).canonicalize().ok()?;
    Some(if shared.ends_with(".git") { shared.parent()?.into() } else { shared })
}

/// It stays when a repository is moved, and is another for a new one in the same place.
fn identity_of(git_folder: &Path) -> Option<String> {
    let folder = git_folder.metadata().ok()?;
    // Git writes this file once, and not every file system knows when a folder was made.
    let made = folder.created().or_else(|_| git_folder.join("description").metadata()?.modified());
    let made = made.ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    let made = format!("{made} {}", std::os::unix::fs::MetadataExt::ino(&folder));
    Some(format!("made at {made}"))
}

/// The root of the git checkout that the current folder is in.
pub(crate) fn current_checkout() -> Option<PathBuf> {
    checkout_of(&std::env::current_dir().ok()?).map(Path::to_owned)
}

pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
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

/// The name and the address of each, with `origin` first.
fn remotes(config: &str) -> Vec<(String, String)> {
    let Ok(config) = gix_config::File::try_from(config) else { return Vec::new() };
    let sections = config.sections_by_name("remote").into_iter().flatten();
    let mut remotes = Vec::from_iter(sections.filter_map(|remote| {
        let name = remote.header().subsection_name()?.to_string();
        Some((name, remote.values("url").first()?.to_string()))
    }));
    remotes.sort_by_key(|(name, _)| name != "origin");
    remotes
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
    fn a_chat_whose_checkout_is_gone_is_named_by_its_folder() {
        for folder in ["/gone/api/", "/gone/api/.claude/worktrees/agent-1", "C:\\gone\\api"] {
            assert_eq!(of_chat(Some(Path::new(folder)), None).as_deref(), Some("api"), "{folder}");
        }
    }

    #[test]
    fn origin_is_preferred() {
        let config =
            "[remote \"fork\"]\n\turl = a:b\n[remote \"origin\"]\n\turl = c:d\n\turl = e:f\n";
        assert_eq!(remotes(config)[0].1, "c:d");
    }
}
