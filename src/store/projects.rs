//! The names of projects, as the labels have them, and the memories that carry their aliases.

use std::collections::BTreeSet;

use waybook_sql::params;

use super::{Label, Snapshot, Transaction, from_json};
use crate::Result;
use crate::model::{Alias, Filter, Key, Projects};

/// An alias is noted on this many memories of each name, since a device may erase one unseen.
const CARRIERS: usize = 3;

impl Snapshot<'_> {
    pub(crate) fn projects(&self) -> Result<Projects> {
        let aliases = self.label_values(Label::Alias)?;
        let mut aliases = aliases.iter().map(|it| from_json(it)).collect::<Result<Vec<_>>>()?;
        aliases.sort_unstable();
        Ok(Projects { stored: self.label_values(Label::Project)?, aliases })
    }

    /// Those of the project that `filter` names, if it names one.
    pub(crate) fn project_names(&self, filter: &Filter) -> Result<BTreeSet<String>> {
        let names = filter.project.as_ref().map(|name| Ok(self.projects()?.names_of(name)));
        names.unwrap_or(Ok(BTreeSet::new()))
    }

    /// It jumps from value to value, so its time does not grow with the memories.
    fn label_values(&self, label: Label) -> Result<Vec<String>> {
        let query = "WITH RECURSIVE found (name) AS (
                         SELECT min(value) FROM labels WHERE label = ?1
                         UNION ALL
                         SELECT (SELECT min(value) FROM labels WHERE label = ?1 AND value > name)
                         FROM found WHERE name IS NOT NULL)
                     SELECT name FROM found WHERE name IS NOT NULL";
        Ok(self.sql.column(query, params![label as i64])?)
    }
}

impl Transaction<'_> {
    /// Notes an alias on the newest memories of its project, but for any that `goes`. A shared book
    /// gets none: it would tell of a member's folders and forks.
    pub(crate) fn note_alias(&self, alias: &Alias, goes: &dyn Fn(&Key) -> bool) -> Result<()> {
        if self.is_shared()? {
            return Ok(());
        }
        for name in [&alias.from, &alias.to] {
            let filter = Filter::default().with_project(name);
            let ids = [self.select_all(&filter, false)?, self.select_all(&filter, true)?].concat();
            let keys = ids.into_iter().filter_map(|id| self.key_of(id).transpose());
            for key in keys.filter(|key| !key.as_ref().is_ok_and(goes)).take(CARRIERS) {
                self.edit_memory(&key?, |editor, _| editor.add_alias(alias))?;
            }
        }
        Ok(())
    }
}
