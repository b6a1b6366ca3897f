//! A project is one thing with several names: the spellings of its address, and its aliases.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::Time;
use crate::{Error, Result};

/// Hosts that people also reach under a longer name, or by an alias for ssh.
const KNOWN_HOSTS: [&str; 4] = ["bitbucket.org", "codeberg.org", "github.com", "gitlab.com"];

/// Names a project by a folder that was worked in, and by a remote that a client recorded.
pub type ProjectOf = fn(Option<&Path>, Option<&str>) -> Option<String>;

pub(crate) const BY_FOLDER: ProjectOf =
    |folder, _| Some(folder?.file_name()?.to_string_lossy().into());

/// Says that the project which was known as `from` is the one named `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub(crate) at: Time,
    pub(crate) from: String,
    pub(crate) to: String,
    /// Whether the user said so, rather than a checkout.
    pub(crate) is_chosen: bool,
}

impl Alias {
    /// Any number of repositories may have lain in folders of one name.
    fn holds_both_ways(&self) -> bool {
        self.is_chosen || is_address(&self.from)
    }
}

#[derive(Default)]
pub(crate) struct Projects {
    /// The names that memories have.
    pub(crate) stored: Vec<String>,
    /// Oldest first.
    pub(crate) aliases: Vec<Alias>,
}

impl Projects {
    /// Every name of the project that is called `name`.
    pub(crate) fn names_of(&self, name: &str) -> BTreeSet<String> {
        let mut forms = self.forms_of(name);
        let former = self.aliases.iter().filter(|it| forms.contains(&plain_form(&it.to)));
        forms.extend(Vec::from_iter(former.map(|it| plain_form(&it.from))));
        let names = self.all_names().filter(|it| forms.contains(&plain_form(it)));
        names.chain([name]).map(str::to_owned).collect()
    }

    /// The one by which it is shown: the last that it was given.
    pub(crate) fn title_of<'a>(&'a self, name: &'a str) -> &'a str {
        let forms = self.forms_of(name);
        let latest = self.aliases.iter().rfind(|it| forms.contains(&plain_form(&it.to)));
        let spelling = self.stored.iter().find(|it| forms.contains(&plain_form(it)));
        latest.map(|it| &it.to).or(spelling).map_or(name, String::as_str)
    }

    /// The one under which new memories go: `name` itself, unless the user has renamed it.
    pub(crate) fn filing_name<'a>(&'a self, name: &'a str) -> &'a str {
        let forms = self.forms_of(name);
        let is_renaming = |it: &&Alias| it.is_chosen && forms.contains(&plain_form(&it.to));
        self.aliases.iter().rfind(is_renaming).map_or(name, |it| &it.to)
    }

    /// The project that someone who works in `own` means by `given`, which may be a new one.
    pub(crate) fn resolve(&self, given: &str, own: Option<&str>) -> Result<String> {
        let (form, names) = (plain_form(given), || own.into_iter().chain(self.all_names()));
        let former = self.aliases.iter().filter(|it| plain_form(&it.from) == form);
        let is_stored = self.stored.iter().any(|it| it == given);
        let same =
            names().find(|it| plain_form(it) == form).map(|it| if is_stored { given } else { it });
        let ending = format!("/{form}");
        let longer = names().filter(|it| plain_form(it).ends_with(&ending));
        let is_own = own.is_some_and(|own| plain_form(own) == form);
        let meant: BTreeSet<_> = match (same, Vec::from_iter(former)) {
            (Some(name), _) if is_own => [name].into(),
            (_, former) if former.iter().any(|it| !it.holds_both_ways()) => {
                former.iter().map(|it| self.title_of(&it.to)).collect()
            }
            (Some(name), _) => [name].into(),
            (None, _) => longer.map(|it| self.title_of(it)).collect(),
        };
        match Vec::from_iter(meant)[..] {
            [] => Ok(given.into()),
            [name] => Ok(self.filing_name(name).into()),
            ref names => {
                let problem =
                    format!("{given} may be any of {}; give more of the name", names.join(", "));
                Err(Error::invalid("project", problem))
            }
        }
    }

    /// Whether the user has said which project goes by this name.
    pub(crate) fn is_chosen(&self, name: &str) -> bool {
        let mut chosen = self.aliases.iter().filter(|it| it.is_chosen);
        chosen.any(|it| Self::are_alike(&it.from, name) || Self::are_alike(&it.to, name))
    }

    /// Whether a chat of the project `filed` is of the one that is called `name`.
    pub(crate) fn includes(&self, name: &str, filed: &str) -> bool {
        self.names_of(name).iter().any(|name| Self::may_mean(name, filed))
    }

    /// A chat whose checkout is gone is filed under its folder's name, and that is all it has.
    pub(crate) fn may_mean(name: &str, filed: &str) -> bool {
        let (name, filed) = (plain_form(name), plain_form(filed));
        let ends =
            |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
        name == filed || ends(&filed, &name) || (!is_address(&filed) && ends(&name, &filed))
    }

    /// Whether two names are spellings of one address.
    pub(crate) fn are_alike(one: &str, other: &str) -> bool {
        plain_form(one) == plain_form(other)
    }

    fn all_names(&self) -> impl Iterator<Item = &str> {
        let in_aliases = self.aliases.iter().flat_map(|it| [&it.from, &it.to]);
        self.stored.iter().chain(in_aliases).map(String::as_str)
    }

    fn forms_of(&self, name: &str) -> BTreeSet<String> {
        let mut forms = BTreeSet::from([plain_form(name)]);
        let binding = self.aliases.iter().filter(|it| it.holds_both_ways());
        let pairs = Vec::from_iter(binding.map(|it| [plain_form(&it.from), plain_form(&it.to)]));
        while let Some(pair) = pairs.iter().find(|[a, b]| forms.contains(a) != forms.contains(b)) {
            forms.extend(pair.clone());
        }
        forms
    }
}

/// Any other name is a folder's, or one that someone made up.
pub(crate) fn is_address(name: &str) -> bool {
    name.contains('/')
}

/// The same for all the addresses by which one repository is known to be reached.
fn plain_form(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let name = name.strip_prefix("https://").unwrap_or(&name).trim_end_matches('/');
    let Some((host, path)) = name.trim_end_matches(".git").split_once('/') else {
        return name.into();
    };
    let is_azure = host.contains("dev.azure.com") || host.ends_with(".visualstudio.com");
    if is_azure {
        let owner = host.strip_suffix(".visualstudio.com").filter(|it| *it != "vs-ssh");
        let is_name = |part: &&str| !["v3", "_git", "_ssh", "defaultcollection"].contains(part);
        let mut parts = Vec::from_iter(owner.into_iter().chain(path.split('/').filter(is_name)));
        // A repository that is named like its project may be named once.
        parts.dedup();
        return format!("dev.azure.com/{}", parts.join("/"));
    }
    let host = KNOWN_HOSTS.into_iter().find(|known| is_alias_of(host, known)).unwrap_or(host);
    format!("{host}/{path}")
}

/// Such as `github.com-work`, `github-work`, `work.github.com` and `ssh.github.com`.
fn is_alias_of(host: &str, known: &str) -> bool {
    let brand = known.split('.').next().unwrap_or(known);
    let is_nickname = !host.contains('.') && host.split(['-', '_']).any(|word| word == brand);
    let is_suffixed = host
        .strip_prefix(known)
        .is_some_and(|rest| rest.starts_with(['-', '_', '.']) && !rest[1..].contains('.'));
    is_nickname || is_suffixed || host.strip_suffix(known).is_some_and(|it| it.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_addresses_of_one_repository_have_one_form_and_those_of_others_do_not() {
        let groups: [&[&str]; 5] = [
            &[
                "dev.azure.com/reef/ops/_git/tidepool",
                "ssh.dev.azure.com/v3/reef/ops/tidepool",
                "reef.visualstudio.com/defaultcollection/ops/_git/tidepool",
                "vs-ssh.visualstudio.com/v3/reef/ops/tidepool",
            ],
            &[
                "gitlab.com/reef/tidepool",
                "gitlab.com-personal/Reef/tidepool",
                "gitlab-work/reef/tidepool",
            ],
            &["github.com/reef/tidepool", "ssh.github.com/reef/tidepool"],
            &["gitlab.example.com/reef/tidepool"],
            &["gitlab.com.example.org/reef/tidepool"],
        ];
        let forms = groups.map(|names| BTreeSet::from_iter(names.iter().map(|it| plain_form(it))));
        assert!(forms.iter().all(|it| it.len() == 1), "{forms:?}");
        assert_eq!(BTreeSet::from(forms).len(), groups.len());
    }

    #[test]
    fn a_folders_name_joins_no_two_repositories() {
        let alias =
            |to: &str| Alias { at: Time::MIN, from: "app".into(), to: to.into(), is_chosen: false };
        let projects = Projects { stored: vec![], aliases: vec![alias("a/shop"), alias("a/blog")] };
        assert_eq!(Vec::from_iter(projects.names_of("a/shop")), ["a/shop", "app"]);
        assert_eq!(Vec::from_iter(projects.names_of("app")), ["app"]);
        assert!(projects.resolve("app", None).unwrap_err().to_string().contains("a/blog, a/shop"));
        assert_eq!(projects.resolve("SHOP", None).unwrap(), "a/shop");
    }
}
