//! Derives everything anew from the records, however damaged the derived tables are.

use waybook_sql::{Connection, Database, params};

use super::{Store, Texts, Transaction, embeddings, schema};
use crate::model::Key;
use crate::record::Kind;
use crate::{Error, Progress, Result};

/// What only this device knows, or what takes long to compute. It is kept where it can be read.
const SALVAGED: [(&str, &str, &str); 3] = [
    ("embeddings", "embedding", "memories ON id = memory"),
    ("chat_embeddings", "embedding", "exchanges ON id = exchange"),
    ("usage", "count, last_at", "memories ON id = memory"),
];
/// A damaged page costs about this many rows.
const SALVAGED_AT_ONCE: usize = 64;
const KEPT: [&str; 3] = ["records", "settings", "set_aside"];

impl Store {
    /// It happens in one transaction, and not at all if a record is damaged.
    pub(crate) fn rebuild(&self, progress: &dyn Progress) -> Result<()> {
        let mut total = 0;
        self.read(|db| db.check_records(&mut total, progress))?;
        // Outside the transaction, which could not go on after it has met a damaged page.
        self.writer(Database::PATIENCE)?.locked(|sql| salvage(sql, total))?;
        self.write(|tx| {
            tx.follow_others();
            tx.start_afresh()?;
            tx.derive_all(total, progress)?;
            tx.reread_stale_summaries()?;
            tx.stamp_as_rebuilt()?;
            tx.restore_salvaged()
        })?;
        // Frees the pages of the old tables.
        self.scrub()
    }
}

fn salvage(sql: &Connection, records: usize) -> Result<()> {
    for (table, columns, owners) in SALVAGED {
        sql.execute_script(&format!(
            "DROP TABLE IF EXISTS temp.kept_{table}; CREATE TEMP TABLE kept_{table} (key, {columns})"
        ))?;
        let last = unless_damaged(sql.value(&format!("SELECT max(rowid) FROM {table}"), params![]));
        let copy = format!(
            "INSERT INTO kept_{table} SELECT key, {columns} FROM {table} AS source
             CROSS JOIN {owners} WHERE source.rowid >= ?1 AND source.rowid < ?1 + ?2"
        );
        // A damaged number may be huge.
        let last: usize = last?.flatten().unwrap_or(0);
        for first in (0..=last.min(records * SALVAGED_AT_ONCE)).step_by(SALVAGED_AT_ONCE) {
            unless_damaged(sql.execute(&copy, params![first, SALVAGED_AT_ONCE]))?;
        }
    }
    Ok(())
}

fn unless_damaged<T>(outcome: waybook_sql::Result<T>) -> Result<Option<T>> {
    match outcome.map_err(Error::from) {
        Err(Error::Damaged(_) | Error::Database(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Transaction<'_> {
    /// Forgets every table rather than dropping it, which would mean reading its damaged pages.
    fn start_afresh(&self) -> Result<()> {
        let run = |script: &str| self.sql.execute_script(script);
        for table in KEPT {
            run(&format!("CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table} NOT INDEXED"))?;
        }
        run("PRAGMA writable_schema = ON; DELETE FROM main.sqlite_schema;
             PRAGMA writable_schema = RESET")?;
        schema::MIGRATIONS.iter().try_for_each(|script| run(script))?;
        for table in KEPT {
            run(&format!(
                "INSERT INTO {table} SELECT * FROM kept_{table}; DROP TABLE kept_{table}"
            ))?;
        }
        self.mark_rebuilt()?;
        self.ask_for_scrub()
    }

    fn derive_all(&self, total: usize, progress: &dyn Progress) -> Result<()> {
        // All first, since a key is derived from its twins, which are found by these very columns.
        self.for_each_record(|record, _| self.put(&record, record.encode()))?;
        let mut done = 0;
        self.for_each_record(|record, _| {
            done += 1;
            progress.step("Rebuilding", done, Some(total))?;
            record.name().map_or(Ok(()), |(kind, key)| self.derive(kind, key))
        })
    }

    /// Derives each memory again, over rows of an earlier format. A damaged one stays as it was, so
    /// that the replica opens and the doctor can name it.
    pub(super) fn derive_memories(&self) -> Result<()> {
        let query = "SELECT DISTINCT key FROM records WHERE kind = ?";
        for key in self.sql.column::<String>(query, params![Kind::Memory as i64])? {
            let key = Key::new(key);
            match self.derive(Kind::Memory, &key).and_then(|()| self.add_missing_labels(&key)) {
                Err(Error::Damaged(_)) => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn restore_salvaged(&self) -> Result<()> {
        for texts in Texts::ALL {
            let table = texts.tables().embeddings;
            self.sql.for_each(
                &format!("SELECT key, embedding FROM kept_{table}"),
                params![],
                |row| {
                    let embedding =
                        row.get::<Vec<u8>>(1).ok().and_then(|it| embeddings::decode(&it).ok());
                    let key = Key::new(row.get::<String>(0)?);
                    embedding.map_or(Ok::<_, Error>(()), |it| self.put_embedding(texts, &key, &it))
                },
            )?;
            self.sql.execute_script(&format!("DROP TABLE kept_{table}"))?;
        }
        Ok(self.sql.execute_script(
            "INSERT OR IGNORE INTO usage SELECT id, count, last_at FROM kept_usage JOIN memories USING (key);
             DROP TABLE kept_usage",
        )?)
    }
}
