//! The checks of the replica, its indexes, and search over them.

use std::io::Write;
use std::path::Path;

use waybook_core::{Error, Listing, Mode, Replica, Result, Search};

use super::{Check, Doctor, Status};
use crate::reports::{count, memories, on_one_line};

const FIX: &str = "run `waybook doctor --fix`";

/// The newest memory is looked for by this much of its text, among this many hits.
const PROBE_CHARS: usize = 500;
const PROBE_HITS: usize = 100;

impl Doctor<'_> {
    /// Also returns the replica, if it is sound.
    pub(super) fn replica(&self, book: &str) -> (Vec<Check>, Option<Replica>) {
        if !self.settings.has_book(book) {
            let missing = Check::new("replica", Status::Warning, self.settings.lack_of(book));
            return (vec![missing], None);
        }
        let options = self.settings.options_of(book).with_model(self.settings.model.clone());
        let folder = options.folder.clone();
        let examined = Replica::open(options).and_then(|replica| {
            let integrity = replica.check_integrity(self.progress)?;
            integrity.record_fault.clone().map_or(Ok(()), |fault| Err(Error::Damaged(fault)))?;
            try_writing(&folder)?;
            Ok((replica, integrity))
        });
        let (replica, integrity) = match examined {
            Ok(examined) => examined,
            Err(error @ Error::Damaged(_)) => {
                return (vec![Check::failed("replica", &error).remedy(recovery(&folder))], None);
            }
            Err(error) => return (vec![Check::failed("replica", &error)], None),
        };
        let records = count(integrity.records, "record", "records");
        let whole = Check::new("replica", Status::Ok, format!("{records} in {}", folder.display()));
        let indexes = match integrity.index_fault {
            None => Check::new("indexes", Status::Ok, "they agree with the records"),
            Some(fault) if self.fixes => self.rebuild(&replica, &fault),
            Some(fault) => Check::new("indexes", Status::Failed, fault)
                .remedy(format!("{FIX}; the records are whole, so nothing is lost")),
        };
        let sound = (indexes.status == Status::Ok).then_some(replica);
        (vec![whole, indexes], sound)
    }

    fn rebuild(&self, replica: &Replica, fault: &str) -> Check {
        let rebuilt = replica.rebuild_indexes(self.progress).and_then(|()| {
            let after = replica.check_integrity(self.progress)?;
            after.record_fault.or(after.index_fault).map_or(Ok(()), |it| Err(Error::Damaged(it)))
        });
        match rebuilt {
            Ok(()) => Check::new("indexes", Status::Ok, format!("rebuilt; the fault was: {fault}")),
            Err(error @ Error::Damaged(_)) => {
                Check::failed("indexes", &error).remedy(recovery(replica.folder()))
            }
            Err(error) => Check::failed("indexes", &error),
        }
    }

    pub(super) fn search(&self, replica: &Replica, has_model: bool) -> Check {
        self.try_search(replica, has_model).unwrap_or_else(|error| Check::failed("search", &error))
    }

    fn try_search(&self, replica: &Replica, has_model: bool) -> Result<Check> {
        if self.fixes && has_model {
            replica.embed_missing(self.progress)?;
        }
        let current =
            Listing::default().with_include_archived(false).with_include_superseded(false);
        let Some(newest) =
            replica.list(&current.with_page_size(1))?.memories.pop().filter(|_| has_model)
        else {
            return Ok(Check::new("search", Status::Skipped, "nothing to find by meaning yet"));
        };
        let search =
            Search::new(on_one_line(&newest.content, PROBE_CHARS)).with_mode(Mode::Semantic);
        let found = replica.search(&search.with_limit(PROBE_HITS).with_counts_as_use(false))?;
        Ok(if found.unembedded > 0 {
            let seen = format!("{} can be found by keyword only", memories(found.unembedded));
            Check::new("search", Status::Warning, seen).remedy(FIX)
        } else if found.hits.iter().any(|hit| hit.memory.key == newest.key) {
            Check::new("search", Status::Ok, "it finds the newest memory by meaning")
        } else {
            Check::new("search", Status::Warning, "it misses the newest memory by meaning")
                .remedy("check WAYBOOK_MODEL, unless many memories say nearly the same")
        })
    }
}

fn try_writing(folder: &Path) -> Result<()> {
    let written = tempfile::tempfile_in(folder)
        .and_then(|mut file| file.write_all(&[1; 1 << 16]).and_then(|()| file.sync_all()));
    written
        .map_err(|error| Error::Unwritable(format!("cannot write {}: {error}", folder.display())))
}

/// No step of it writes to the damaged file.
fn recovery(folder: &Path) -> String {
    let backups = folder.join("backups").read_dir().into_iter().flatten().flatten();
    let newest = backups.max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
    let backup = newest.map(|it| format!(" (the newest is {})", it.path().display()));
    format!(
        "try `waybook export saved.jsonl`, in case the memories can still be read. Close your clients, and \
         move the files replica.db* out of {}. Then `waybook sync` brings back all that \
         was synced, and `waybook import` takes that export or a backup{}",
        folder.display(),
        backup.unwrap_or_default()
    )
}
