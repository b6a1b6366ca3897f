//! Brings derived tables up to this release's rules, a few memories at a time.

use super::Replica;
use crate::lease::Lease;
use crate::store::{Derived, MemoryId, Transaction};
use crate::{Progress, Result};

const BATCH: usize = 32;

impl Replica {
    pub(super) fn update_derived(&self, progress: &dyn Progress) -> Result<()> {
        self.update_terms(Derived::TERMS, progress)?;
        self.update_passages(Derived::PASSAGES, progress)
    }

    fn update_terms(&self, table: Derived, progress: &dyn Progress) -> Result<()> {
        self.derive_again(table, progress, Ok, |tx, id| tx.derive_terms_again(id))
    }

    /// Each memory keeps its old vectors until the new ones are there.
    fn update_passages(&self, table: Derived, progress: &dyn Progress) -> Result<()> {
        let is_due = self.storage().read(|db| db.outdated(table, 1))?.is_some();
        let Some(Ok(encoder)) = is_due.then(|| self.0.embedder.encoder()) else { return Ok(()) };
        let embed = |id| {
            let memory = self.storage().read(|db| db.memory_by_id(id))?;
            let embedding = memory.as_ref().map(|it| encoder.embed(&it.wording(), progress));
            // A text that the model cannot take keeps what it has, and holds up no other.
            Ok(memory.zip(embedding.and_then(Result::ok)))
        };
        self.derive_again(table, progress, embed, |tx, embedded| {
            let Some((memory, embedding)) = embedded else { return Ok(()) };
            tx.replace_embedding(&memory.key, &embedding)
        })
    }

    /// `prepare` runs outside the write lock.
    fn derive_again<T>(
        &self,
        table: Derived,
        progress: &dyn Progress,
        prepare: impl Fn(MemoryId) -> Result<T>,
        write: impl Fn(&Transaction<'_>, T) -> Result<()>,
    ) -> Result<()> {
        let next = || self.storage().read(|db| db.outdated(table, BATCH));
        let take = |_| Lease::try_take(&self.folder().join("derive.lock"));
        let Some(_alone) = next()?.map(take).transpose()?.flatten() else { return Ok(()) };
        while let Some(ids) = next()? {
            let prepared = ids.iter().map(|&id| prepare(id)).collect::<Result<Vec<_>>>()?;
            progress.step("Updating the indexes", ids.last().copied().unwrap_or(0), None)?;
            self.storage().write(|tx| {
                // A rebuild, or a process that took over, may have moved the work meanwhile.
                if tx.outdated(table, 1)?.is_none_or(|next| next.first() != ids.first()) {
                    return Ok(());
                }
                prepared.into_iter().try_for_each(|it| write(tx, it))?;
                tx.stamp(table, ids.last().copied())
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::store::Texts;
    use crate::testing::Device;

    fn next_version(mut table: Derived) -> Derived {
        table.version += 1;
        table
    }

    struct StopAtSecondStep(AtomicUsize);

    impl Progress for StopAtSecondStep {
        fn is_cancelled(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) > 0
        }
    }

    #[test]
    fn terms_are_made_anew_for_a_new_version_only_and_an_interruption_loses_no_work() {
        let (device, count) = (Device::new(1), BATCH + 3);
        (0..count).for_each(|number| drop(device.add(&format!("Note n{number}x"))));
        let forget_terms =
            || device.storage().write(|tx| tx.remove_keywords(Texts::Memories, 1..count + 1));
        let findable =
            || (0..count).filter(|number| !device.find(&format!("n{number}x")).is_empty()).count();
        forget_terms().unwrap();
        device.update_derived(&()).unwrap();
        assert_eq!(findable(), 0);

        let table = next_version(Derived::TERMS);
        assert!(device.update_terms(table, &StopAtSecondStep(0.into())).is_err());
        assert_eq!(findable(), BATCH);
        forget_terms().unwrap();
        device.update_terms(table, &()).unwrap();
        assert_eq!(findable(), 3);
        assert_eq!(device.storage().read(|db| db.outdated(table, 1)).unwrap(), None);
    }

    #[test]
    fn vectors_are_made_anew_for_a_new_version_of_passages() {
        let device = Device::with_model(1);
        let key = device.add(&"The ferry leaves at six, and comes back at nine. ".repeat(20));
        let stored = || {
            device.storage().read(|db| db.newest_embedding(Texts::Memories, &key)).unwrap().unwrap()
        };
        device.embed_missing(&()).unwrap();
        let fresh = stored();
        let coarsen = |tx: &Transaction<'_>| tx.replace_embedding(&key, &fresh.as_one_passage());
        device.storage().write(coarsen).unwrap();
        assert_ne!(stored(), fresh);
        device.update_passages(next_version(Derived::PASSAGES), &()).unwrap();
        assert_eq!(stored(), fresh);
    }
}
