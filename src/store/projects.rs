//! The names of projects, as the labels have them.

use std::collections::BTreeSet;

use waybook_sql::params;

use super::{Label, Snapshot, from_json};
use crate::Result;
use crate::model::{Filter, Projects};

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
