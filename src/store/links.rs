//! Links as they are stored: the merge of each id's records, kept ready to read.

use waybook_sql::{Value, params};

use super::{Snapshot, Transaction, from_json, to_json};
use crate::Result;
use crate::model::{Key, Link, Time};

impl Snapshot<'_> {
    pub(crate) fn link(&self, id: &Key) -> Result<Option<Link>> {
        Ok(self.links_where("key = ?", params![id.as_str()])?.pop())
    }

    /// The links from and to a memory, ended ones too.
    pub(crate) fn links_of(&self, key: &Key) -> Result<Vec<Link>> {
        self.links_where("source = ?1 OR target = ?1", params![key.as_str()])
    }

    /// The links from one memory to any of some others, ended ones too.
    pub(crate) fn links_between(&self, from: &Key, to: &[Key]) -> Result<Vec<Link>> {
        let condition = "source = ? AND +target IN (SELECT value FROM json_each(?))";
        self.links_where(condition, params![from.as_str(), to_json(&to)])
    }

    /// The links of which we learned something at or after `since`.
    pub(crate) fn links_changed_since(&self, since: Time) -> Result<Vec<Link>> {
        self.links_where("changed_at >= ?", params![since.micros()])
    }

    /// Visits every link in the order of their ids.
    pub(crate) fn for_each_link(&self, mut visit: impl FnMut(Link) -> Result<()>) -> Result<()> {
        self.sql.for_each("SELECT fields FROM links ORDER BY key", params![], |row| {
            visit(from_json(&row.get::<String>(0)?)?)
        })
    }

    fn links_where(&self, condition: &str, values: Vec<Value>) -> Result<Vec<Link>> {
        let query = format!("SELECT fields FROM links WHERE {condition}");
        let rows = self.sql.column::<String>(&query, values)?;
        let mut links = rows.iter().map(|json| from_json(json)).collect::<Result<Vec<Link>>>()?;
        links.sort_unstable_by(|a, b| (a.valid_from, &a.id).cmp(&(b.valid_from, &b.id)));
        Ok(links)
    }
}

impl Transaction<'_> {
    pub(super) fn put_link_row(&self, id: &Key, link: Option<&Link>) -> Result<()> {
        let Some(link) = link else {
            self.sql.execute("DELETE FROM links WHERE key = ?", params![id.as_str()])?;
            return Ok(());
        };
        let changed_at = link.recorded_at.max(link.invalidated_at.unwrap_or(Time::MIN)).micros();
        self.sql.execute(
            "REPLACE INTO links VALUES (?, ?, ?, ?, ?)",
            params![id.as_str(), link.from.as_str(), link.to.as_str(), changed_at, to_json(link)],
        )?;
        Ok(())
    }
}
