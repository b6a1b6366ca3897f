//! Brings a replica's file to the current format.

use std::path::Path;

use waybook_sql::{Connection, Database, params};

use crate::files::{create_private_folder, remove_if_there, write_atomically};
use crate::{Error, Result};

/// "WAYB", which tells a replica from any other SQLite file.
const APPLICATION_ID: i64 = 0x5741_5942;

/// Script `n` turns format `n` into format `n + 1`. Released scripts never change.
pub(super) const MIGRATIONS: &[&str] =
    &[include_str!("schema.sql"), include_str!("format-2.sql"), include_str!("format-3.sql")];

const BACKUP_PREFIX: &str = "before-format-";

/// `derive` fills what the scripts have added, in the same transaction.
pub(super) fn migrate(
    database: &mut Database,
    scripts: &[&str],
    backups: &Path,
    derive: impl FnOnce(&Connection) -> Result<()>,
) -> Result<()> {
    let found = database.read(|sql| format(sql, scripts.len()))?;
    if found == scripts.len() {
        return Ok(());
    }
    if found > 0 {
        create_private_folder(backups)?;
        let backup = backups.join(format!("{BACKUP_PREFIX}{}.db", found + 1));
        write_atomically(&backup, |file| Ok(database.copy_to(file.path())?))?;
    }
    database.write(|sql| {
        // Another process may have been first.
        let missing = &scripts[format(sql, scripts.len())?..];
        missing.iter().try_for_each(|script| sql.execute_script(script))?;
        if !missing.is_empty() {
            derive(sql)?;
        }
        let version = scripts.len();
        Ok(sql.execute_script(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}"
        ))?)
    })
}

/// Nobody asked for these copies, so nobody would think of what they hold after an erasure.
pub(super) fn remove_backups(backups: &Path) -> Result<()> {
    let entries = backups.read_dir().into_iter().flatten().flatten();
    let made_here =
        entries.filter(|it| it.file_name().to_string_lossy().starts_with(BACKUP_PREFIX));
    made_here.into_iter().try_for_each(|it| remove_if_there(&it.path()))
}

/// Fails if a later release has migrated the file since it was opened.
pub(super) fn check_not_newer(sql: &Connection) -> Result<()> {
    match sql.value("PRAGMA user_version", params![])? {
        found if found <= MIGRATIONS.len() as u64 => Ok(()),
        found => Err(Error::NewerFormat { what: "the replica", found }),
    }
}

/// The file's format, which is 0 while it is empty.
pub(super) fn format(sql: &Connection, newest: usize) -> Result<usize> {
    let is_ours = sql.value::<i64>("PRAGMA application_id", params![])? == APPLICATION_ID;
    if !is_ours {
        return match sql.value("SELECT count(*) FROM sqlite_schema", params![])? {
            0_usize => Ok(0),
            _ => Err(Error::invalid("the replica", "its file is another program's database")),
        };
    }
    match sql.value("PRAGMA user_version", params![])? {
        found if found <= newest => Ok(found),
        found => Err(Error::NewerFormat { what: "the replica", found: found as u64 }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_makes_a_backup_first_and_a_newer_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (path, backups) = (folder.path().join("replica.db"), folder.path().join("backups"));
        let scripts = [MIGRATIONS, &["CREATE TABLE later (x)"]].concat();
        let open =
            |scripts| migrate(&mut Database::open(&path).unwrap(), scripts, &backups, |_| Ok(()));
        open(MIGRATIONS).unwrap();
        assert!(!backups.exists());

        open(&scripts).unwrap();
        let name = format!("before-format-{}.db", scripts.len());
        let mut backup = Database::open_read_only(&backups.join(name)).unwrap();
        assert_eq!(backup.read(|sql| format(sql, 99)).unwrap(), MIGRATIONS.len());

        let before = std::fs::read(&path).unwrap();
        assert!(matches!(open(MIGRATIONS), Err(Error::NewerFormat { .. })));
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}
