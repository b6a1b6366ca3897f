//! Moves the bodies to fresh pages, and frees and so zeroes all that they were on.
//!
//! `VACUUM` would do that in one transaction, for which every space would wait. Here a copy of the
//! table is filled, takes its place, and the old one is emptied, all in short steps. The tables
//! alone say how far that has got, so a crash or a second process does no harm.

use waybook_sql::{Connection, Result, params};

/// One step moves about this much, or one larger body.
const STEP_BYTES: usize = 1 << 20;
const STEP_ROWS: usize = 1000;

/// A body is only ever replaced by one at a later position, so the copy catches up by position.
const MISSING: &str = "
    SELECT body.rowid, body.size FROM waybook_spaces AS log CROSS JOIN waybook_bodies AS body
    ON body.space = log.name AND body.position >
        (SELECT coalesce(max(position), 0) FROM waybook_bodies_new WHERE space = log.name)
    ORDER BY log.rowid, body.position LIMIT ?";

/// Lets a new file shrink in steps. One from the first release only uses its free pages again.
pub(super) fn prepare(sql: &Connection) -> Result<()> {
    if has_table(sql, "waybook_meta")? {
        return Ok(());
    }
    sql.execute_script("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
}

pub(super) fn begin(sql: &Connection) -> Result<()> {
    if has_table(sql, "waybook_bodies_new")? || has_table(sql, "waybook_bodies_old")? {
        return Ok(());
    }
    let query = "SELECT sql FROM sqlite_schema WHERE name = 'waybook_bodies'";
    let definition: String = sql.value(query, params![])?;
    sql.execute_script(&definition.replacen("waybook_bodies", "waybook_bodies_new", 1))
}

/// Takes one step, and returns whether none is left.
pub(super) fn advance(sql: &Connection) -> Result<bool> {
    if has_table(sql, "waybook_bodies_new")? {
        copy_some(sql)?;
    } else if has_table(sql, "waybook_bodies_old")? {
        delete_some(sql)?;
    } else {
        return give_back_some(sql);
    }
    Ok(false)
}

fn copy_some(sql: &Connection) -> Result<()> {
    let copy = "REPLACE INTO waybook_bodies_new SELECT * FROM waybook_bodies WHERE rowid = ?";
    if for_some_rows(sql, MISSING, copy)? {
        sql.execute_script(
            "ALTER TABLE waybook_bodies RENAME TO waybook_bodies_old;
             ALTER TABLE waybook_bodies_new RENAME TO waybook_bodies",
        )?;
    }
    Ok(())
}

fn delete_some(sql: &Connection) -> Result<()> {
    let left = "SELECT rowid, size FROM waybook_bodies_old LIMIT ?";
    if for_some_rows(sql, left, "DELETE FROM waybook_bodies_old WHERE rowid = ?")? {
        sql.execute_script("DROP TABLE waybook_bodies_old")?;
    }
    Ok(())
}

/// Returns whether there was nothing left to give back.
fn give_back_some(sql: &Connection) -> Result<bool> {
    let size = || sql.value::<u64>("PRAGMA page_count", params![]);
    let before = size()?;
    sql.execute("PRAGMA incremental_vacuum(256)", params![])?;
    Ok(size()? == before)
}

/// Runs `change` on a step's worth of the rows that `query` lists, and says whether that was all.
fn for_some_rows(sql: &Connection, query: &str, change: &str) -> Result<bool> {
    let rows: Vec<(i64, usize)> =
        sql.rows(query, params![STEP_ROWS], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut bytes = 0;
    for &(rowid, size) in &rows {
        if bytes > STEP_BYTES {
            return Ok(false);
        }
        sql.execute(change, params![rowid])?;
        bytes += size;
    }
    Ok(rows.len() < STEP_ROWS)
}

fn has_table(sql: &Connection, name: &str) -> Result<bool> {
    sql.value("SELECT count(*) > 0 FROM sqlite_schema WHERE name = ?", params![name])
}

#[cfg(test)]
mod tests {
    use waybook_sql::Database;

    use super::*;

    #[test]
    fn a_step_does_not_sort_all_that_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.db");
        crate::SqlLog::open_file(&path).unwrap();
        let explain = format!("EXPLAIN QUERY PLAN {MISSING}");
        let plan = Database::open(&path).unwrap().write(|sql| {
            begin(sql).and_then(|()| sql.rows(&explain, params![1], |row| row.get::<String>(3)))
        });
        assert!(!plan.unwrap().concat().contains("TEMP B-TREE"));
    }
}
