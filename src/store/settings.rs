//! Small values that belong to this device alone.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use waybook_sql::params;

use super::{Snapshot, Transaction, from_json, to_json};
use crate::Result;

/// The name of a value, with its type.
pub(crate) struct Setting<T>(&'static str, PhantomData<T>);

impl<T> Setting<T> {
    pub(crate) const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl Snapshot<'_> {
    pub(crate) fn setting<T: DeserializeOwned>(&self, setting: Setting<T>) -> Result<Option<T>> {
        let query = "SELECT value FROM settings WHERE name = ?";
        let json = self.sql.column::<String>(query, params![setting.0])?.pop();
        json.as_deref().map(from_json).transpose()
    }
}

impl Transaction<'_> {
    pub(crate) fn set_setting<T: Serialize>(&self, setting: Setting<T>, value: &T) -> Result<()> {
        self.sql
            .execute("REPLACE INTO settings VALUES (?, ?)", params![setting.0, to_json(value)])?;
        Ok(())
    }

    pub(crate) fn clear_setting<T>(&self, setting: Setting<T>) -> Result<()> {
        self.sql.execute("DELETE FROM settings WHERE name = ?", params![setting.0])?;
        Ok(())
    }

    /// Leaves it if another process has changed it since it was `seen`.
    pub(super) fn clear_setting_if<T: Serialize>(
        &self,
        setting: Setting<T>,
        seen: &T,
    ) -> Result<()> {
        let delete = "DELETE FROM settings WHERE name = ? AND value = ?";
        self.sql.execute(delete, params![setting.0, to_json(seen)])?;
        Ok(())
    }
}
