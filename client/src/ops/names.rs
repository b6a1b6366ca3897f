//! Renaming and merging projects and tags.

use anyhow::{Result, ensure};
use waybook_core::Project;

use super::{Call, invalid};

pub(crate) struct Renaming {
    pub(crate) from: Vec<String>,
    pub(crate) to: String,
    /// Whether `to` may be in use.
    pub(crate) merges: bool,
}

const IN_USE: &str = "that name is in use; merge the two if they are one";

impl Call {
    /// Returns the name that they have now, and how many memories that were.
    pub(crate) fn rename_projects(
        &self,
        Renaming { from, to, merges }: Renaming,
    ) -> Result<(String, usize)> {
        let (replica, mut count) = (self.writer()?, 0);
        let to = if merges { replica.project_named(&to)? } else { to };
        let is_named = |it: &Project, name: &str| {
            it.aliases.iter().chain([&it.name]).any(|it| it.to_lowercase() == name.to_lowercase())
        };
        let holder = replica.projects()?.into_iter().find(|it| is_named(it, &to));
        for from in from {
            let from = replica.project_named(&from)?;
            let is_free = holder.as_ref().is_none_or(|it| is_named(it, &from));
            ensure!(merges || is_free, invalid("project", IN_USE));
            count += replica.rename_project(&from, &to, &*self.progress)?;
        }
        Ok((to, count))
    }

    pub(crate) fn rename_tags(
        &self,
        Renaming { from, to, merges }: Renaming,
    ) -> Result<(String, usize)> {
        let (replica, to) = (self.writer()?, to.trim().to_lowercase());
        let is_free = replica.tags()?.iter().all(|(tag, _)| *tag != to);
        ensure!(merges || is_free, invalid("tag", IN_USE));
        let counts = from.iter().map(|from| replica.rename_tag(from, &to, &*self.progress));
        let count = counts.sum::<Result<_, _>>()?;
        Ok((to, count))
    }
}
