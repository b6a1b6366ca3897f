//! The memories that pass a filter, newest first.

use waybook_sql::{Value, params};

use super::{Flags, Label, MemoryId, Snapshot, labels};
use crate::Result;
use crate::model::{Filter, Memory, Order, Time};

impl Snapshot<'_> {
    /// One page of the memories that pass `filter`, newest first, and how many pass in all.
    pub(crate) fn select(
        &self,
        filter: &Filter,
        in_trash: bool,
        range: (usize, usize),
    ) -> Result<(Vec<MemoryId>, usize)> {
        self.select_except(filter, in_trash, Flags::empty(), range)
    }

    /// Like [`Self::select`], without the memories that have one of the `hidden` flags.
    pub(crate) fn select_except(
        &self,
        filter: &Filter,
        in_trash: bool,
        hidden: Flags,
        range: (usize, usize),
    ) -> Result<(Vec<MemoryId>, usize)> {
        self.select_in_order(filter, in_trash, hidden, Order::Newest, range)
    }

    pub(crate) fn select_in_order(
        &self,
        filter: &Filter,
        in_trash: bool,
        hidden: Flags,
        order: Order,
        (skip, take): (usize, usize),
    ) -> Result<(Vec<MemoryId>, usize)> {
        let order = match order {
            Order::Newest => "created_at DESC, id DESC",
            Order::Oldest => "created_at, id",
            Order::LastDeleted => {
                "(SELECT rtrim(fields ->> 'trashed_at', 'Z') FROM memories WHERE id = catalog.id) DESC,
                 created_at DESC, id DESC"
            }
        };
        let (conditions, mut values) = conditions(self, filter, in_trash, hidden)?;
        let count = format!("SELECT count(*) FROM catalog WHERE {conditions}");
        let total = self.sql.value(&count, values.clone())?;
        let page =
            format!("SELECT id FROM catalog WHERE {conditions} ORDER BY {order} LIMIT ? OFFSET ?");
        values.extend(params![take, skip]);
        Ok((self.sql.column(&page, values)?, total))
    }

    /// All the memories that pass `filter`, newest first.
    pub(crate) fn select_all(&self, filter: &Filter, in_trash: bool) -> Result<Vec<MemoryId>> {
        Ok(self.select(filter, in_trash, (0, usize::MAX))?.0)
    }

    /// The memories with this flag, trashed ones too.
    pub(crate) fn flagged(&self, flag: Flags) -> Result<Vec<MemoryId>> {
        Ok(self.sql.column("SELECT id FROM catalog WHERE flags & ? != 0", params![flag])?)
    }

    /// The newest current memories that pass `filter` and have its project, or none if it names
    /// none. Chunks of documents and summaries are left out.
    pub(crate) fn newest_written(&self, filter: &Filter, limit: usize) -> Result<Vec<Memory>> {
        let hidden = Flags::ARCHIVED | Flags::SUPERSEDED;
        let (conditions, mut values) = conditions(self, filter, false, hidden)?;
        let query = format!(
            "SELECT id FROM catalog WHERE {conditions}
                 AND id NOT IN (SELECT memory FROM labels WHERE label IN (?, ?))
                 AND id NOT IN (SELECT memory FROM labels WHERE label = ?
                                EXCEPT SELECT memory FROM labels WHERE label = ?)
             ORDER BY created_at DESC, id DESC LIMIT ?"
        );
        let project = filter.project.is_none().then_some(Label::Project as i64);
        values.extend(params![Label::Document as i64, Label::Source as i64]);
        values.extend(params![project, Label::Global as i64, limit]);
        self.memories_by_id(&self.sql.column(&query, values)?)
    }

    /// When the memories that [`Self::select_except`] gives were created, newest first.
    pub(crate) fn creation_times(
        &self,
        filter: &Filter,
        in_trash: bool,
        hidden: Flags,
    ) -> Result<Vec<Time>> {
        let (conditions, values) = conditions(self, filter, in_trash, hidden)?;
        let query = format!("SELECT created_at FROM catalog WHERE {conditions} ORDER BY 1 DESC");
        Ok(self.sql.rows(&query, values, |row| row.get(0).map(Time::from_micros))?)
    }
}

/// A selection as a `WHERE` clause on the catalog, and its values.
fn conditions(
    db: &Snapshot<'_>,
    filter: &Filter,
    in_trash: bool,
    hidden: Flags,
) -> Result<(String, Vec<Value>)> {
    let mut conditions = "flags & ? = ? AND created_at >= ? AND created_at < ?".to_owned();
    let mut values = params![
        Flags::DELETED | hidden,
        Flags::empty().with(Flags::TRASHED, in_trash),
        filter.created.after.map_or(i64::MIN, Time::micros),
        filter.created.before.map_or(i64::MAX, Time::micros),
    ];
    for criterion in labels::criteria(db, filter)? {
        let operator = if criterion.excludes { "NOT IN" } else { "IN" };
        conditions += &format!(" AND id {operator} ({})", criterion.query);
        values.extend(criterion.values);
    }
    Ok((conditions, values))
}
