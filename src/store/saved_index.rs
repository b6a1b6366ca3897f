//! Keeps a file beside the replica in which a search index is saved, and vouches for it.
//!
//! The file starts with a random token, which a setting repeats. So it is not taken for that of a
//! replica that was restored or replaced.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use waybook_sql::params;

use super::{Flags, Revision, Setting, Snapshot, Store, Transaction};
use crate::Result;
use crate::error::AtPath;
use crate::files::{FileLock, open_private, remove_if_there, with_suffix};

type Token = [u8; 16];

const TOKEN: Setting<Token> = Setting::named("saved index");

impl Store {
    /// Read up to where `write` began, if the replica as `db` sees it has grown from its state.
    pub(crate) fn saved_index(&self, db: &Snapshot<'_>) -> Option<File> {
        let (wanted, mut token) = (db.setting(TOKEN).ok()??, Token::default());
        let mut file = File::open(self.index_file("")).ok()?;
        (file.read_exact(&mut token).is_ok() && token == wanted).then_some(file)
    }

    /// `write` gives the state at `revision`. It is dropped if anything has been erased since, and
    /// not called while another process saves, or once it has failed, as on a full disk.
    pub(crate) fn save_index(
        &self,
        revision: Revision,
        write: impl FnOnce(&mut BufWriter<&File>) -> std::io::Result<()>,
    ) -> Result<()> {
        if self.has_failed_to_save.load(Ordering::Relaxed) {
            return Ok(());
        }
        let Some(_alone) = FileLock::try_acquire(&self.index_file(".lock"))? else { return Ok(()) };
        let (partial, token) = (self.index_file(".partial"), self.ambient.random::<16>());
        let fill = |file: File| {
            let mut writer = BufWriter::with_capacity(1 << 20, &file);
            file.set_len(0)?;
            writer.write_all(&token)?;
            write(&mut writer)?;
            writer.flush().and_then(|()| file.sync_all())
        };
        let publish = |tx: &Transaction<'_>| {
            let erased =
                "SELECT EXISTS (SELECT 1 FROM catalog WHERE revision > ? AND flags & ? != 0)";
            if tx.sql.value(erased, params![revision, Flags::ERASED])? {
                return Ok(());
            }
            std::fs::rename(&partial, self.index_file("")).at(&partial)?;
            tx.set_setting(TOKEN, &token)
        };
        let outcome = fill(open_private(&partial)?)
            .at(&partial)
            .inspect_err(|_| self.has_failed_to_save.store(true, Ordering::Relaxed))
            .and_then(|()| self.write_in_passing(publish));
        let _unless_it_was_published = std::fs::remove_file(partial);
        outcome
    }

    /// It has the vectors of memories that have been erased since.
    pub(super) fn remove_saved_index(&self) -> Result<()> {
        remove_if_there(&self.index_file("")).and_then(|()| self.remove_partial_index())
    }

    /// A process that was ended while it saved has left one.
    pub(super) fn remove_partial_index(&self) -> Result<()> {
        remove_if_there(&self.index_file(".partial"))
    }

    fn index_file(&self, suffix: &str) -> PathBuf {
        with_suffix(&self.path, &format!("-index{suffix}"))
    }
}
