//! The projects and folders whose chats stay out. In doubt, a chat does.

use std::collections::BTreeSet;
use std::path::Path;

use super::Transcript;
use crate::model::Projects;

pub(super) struct Exclusions(BTreeSet<String>);

impl Exclusions {
    pub(super) fn new(names: &[String], projects: &Projects) -> Self {
        let real = names.iter().map(Path::new).filter(|it| it.is_absolute());
        let real = real.filter_map(|it| Some(it.canonicalize().ok()?.to_str()?.to_owned()));
        Self(names.iter().flat_map(|name| projects.names_of(name)).chain(real).collect())
    }

    pub(super) fn cover(&self, chat: &Transcript, project: Option<&str>) -> bool {
        let start = chat.folder.as_deref().and_then(Path::to_str);
        let folders = Vec::from_iter(chat.visited.iter().map(String::as_str).chain(start));
        self.0.iter().any(|name| {
            project.is_some_and(|project| Projects::may_mean(name, project))
                || folders.iter().any(|folder| is_within(folder, name))
        })
    }
}

/// A folder may be of another system, or be gone and known only by a client's slug for it.
fn is_within(folder: &str, excluded: &str) -> bool {
    let is_slug = !folder.contains(['/', '\\']);
    let parts = |path: &str| {
        let is_separator = |c: char| matches!(c, '/' | '\\') || (is_slug && !c.is_alphanumeric());
        Vec::from_iter(path.split(is_separator).filter(|it| !it.is_empty()).map(str::to_lowercase))
    };
    if excluded.starts_with(['/', '\\']) || excluded.contains(":\\") {
        return parts(folder).starts_with(&parts(excluded));
    }
    // A checkout is most often named as the end of its address.
    let name = parts(excluded.rsplit('/').find(|it| !it.is_empty()).unwrap_or_default());
    !name.is_empty() && parts(folder).windows(name.len()).any(|it| it == name)
}

#[cfg(test)]
#[test]
fn a_folder_is_known_by_any_system_s_spelling_and_by_its_slug() {
    for (folder, excluded, expected) in [
        ("/home/ida/clients/acme", "/home/ida/clients/", true),
        ("/home/ida/clients-old", "/home/ida/clients", false),
        ("/gone/payroll/api", "example.com/acme/payroll", true),
        ("C:\\Users\\ida\\Diary\\2026", "diary", true),
        ("/src/diary-app", "diary", false),
        ("gone-my-diary", "my.diary", true),
        ("home-ida-clients-acme", "/home/ida/clients", true),
        ("/src/shop", "", false),
    ] {
        assert_eq!(is_within(folder, excluded), expected, "{folder} {excluded}");
    }
}
