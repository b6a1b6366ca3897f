//! What a book's being shared, and its token's only reading, forbid.

use super::{Setting, Snapshot, Transaction};
use crate::{Error, Result};

const IS_SHARED: Setting<bool> = Setting::named("is shared");
const IS_READ_ONLY: Setting<bool> = Setting::named("is read-only");

impl Snapshot<'_> {
    pub(crate) fn is_shared(&self) -> Result<bool> {
        Ok(self.setting(IS_SHARED)?.unwrap_or(false))
    }

    pub(crate) fn is_read_only(&self) -> Result<bool> {
        Ok(self.setting(IS_READ_ONLY)?.unwrap_or(false))
    }

    /// `what` is in the plural.
    pub(crate) fn check_private(&self, what: &'static str) -> Result<()> {
        if self.is_shared()? { Err(Error::NotForSharing(what)) } else { Ok(()) }
    }

    pub(crate) fn check_not_read_only(&self) -> Result<()> {
        if self.is_read_only()? { Err(Error::ReadOnly) } else { Ok(()) }
    }
}

impl Transaction<'_> {
    /// Returns whether it is shared now. One that holds anything stays as it is.
    pub(crate) fn share_if_empty(&self) -> Result<bool> {
        if !self.sql.value("SELECT EXISTS (SELECT 1 FROM records)", Vec::new())? {
            self.set_setting(IS_SHARED, &true)?;
        }
        self.is_shared()
    }

    pub(crate) fn set_read_only(&self, is_read_only: bool) -> Result<()> {
        self.set_setting(IS_READ_ONLY, &is_read_only)
    }

    /// From here on, it changes only what follows from others' records, as a reader must too.
    pub(super) fn follow_others(&self) {
        self.follows_others.set(true);
    }

    pub(super) fn check_may_edit(&self) -> Result<()> {
        if self.follows_others.get() { Ok(()) } else { self.check_not_read_only() }
    }
}
