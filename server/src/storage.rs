//! Opens the store that the command line names.

use std::fs::DirBuilder;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use waybook_protocol::{Address, Store};

use crate::cli::Storage;
use crate::secret;

const FILE_NAME: &str = "waybook.db";
const DATABASE_TIMEOUT: Duration = Duration::from_secs(20);

impl Storage {
    /// Opens the store to write to it, making the folder and the tables if they are new.
    pub(crate) fn create(&self) -> Result<Store> {
        let Some(folder) = &self.data else {
            let store = self.on_turso()?;
            let advice = || format!("cannot write to --database; check {}", secret::DATABASE_TOKEN);
            store.check_writable().with_context(advice)?;
            return Ok(store);
        };
        create_folder(folder).with_context(|| {
            format!("cannot write to {}; check that this user owns it", folder.display())
        })
    }

    /// Opens a store that exists, so that a mistyped folder is not taken for an empty one.
    pub(crate) fn open(&self) -> Result<Store> {
        self.data.as_deref().map_or_else(|| self.on_turso(), open_folder)
    }

    fn on_turso(&self) -> Result<Store> {
        let address =
            Address::parse(self.database.as_deref().unwrap_or_default(), self.allow_http)?;
        let token = secret::from_env(secret::DATABASE_TOKEN)?.unwrap_or_default();
        Ok(Store::on_turso(&address, &token, DATABASE_TIMEOUT)?)
    }
}

pub(crate) fn open_folder(folder: &Path) -> Result<Store> {
    let file = folder.join(FILE_NAME);
    ensure!(file.try_exists()?, "{} does not exist; check --data", file.display());
    Ok(Store::open_file(&file)?)
}

fn create_folder(folder: &Path) -> Result<Store> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let store = Store::open_file(&folder.join(FILE_NAME))?;
    store.check_writable()?;
    Ok(store)
}
