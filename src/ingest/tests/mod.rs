mod again;
mod folders;
mod identity;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::*;
use crate::model::{Key, Memory};
use crate::testing::Device;
use crate::{Error, Progress, Result};

pub(super) fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/ingest");
    std::fs::read(folder.join(name)).unwrap()
}

/// A replica, and a folder of files to ingest.
struct Desk {
    device: Device,
    folder: TempDir,
}

impl Desk {
    fn new() -> Self {
        Self { device: Device::new(1), folder: tempfile::tempdir().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn try_ingest(&self, name: &str, fill: impl FnOnce(&mut Ingest)) -> Result<IngestReport> {
        let mut ingest = Ingest::new(self.path(name));
        fill(&mut ingest);
        self.device.ingest(&ingest, &())
    }

    fn ingest(&self, name: &str) -> IngestReport {
        self.try_ingest(name, |_| {}).unwrap()
    }

    fn chunk(&self, text: &str) -> Memory {
        self.device.memory(&Key::of_content(text))
    }

    /// The texts that are neither deleted nor replaced, sorted.
    fn current(&self) -> Vec<String> {
        let mut texts = Vec::new();
        let collect = |_, memory: Memory| {
            texts.extend(memory.is_current().then_some(memory.content));
            Ok(())
        };
        self.device.storage().read(|db| db.for_each_memory(collect)).unwrap();
        texts.sort_unstable();
        texts
    }

    /// Changes with every write to a record.
    fn digests(&self) -> Vec<crate::record::Digest> {
        let mut digests = Vec::new();
        self.device.storage().read(|db| db.for_each_digest(|_, it| digests.push(it))).unwrap();
        digests
    }
}

#[test]
fn chunks_keep_their_source_place_and_order() {
    let desk = Desk::new();
    desk.write("guide.md", "# Ferries\nAt six.\n\n## Winter\nAt nine.");
    desk.write("guide.pdf", fixture("guide.pdf"));
    let report = desk.try_ingest("", |it| it.tags = ["Docs"].into()).unwrap();
    assert_eq!((report.files, report.chunks.processed, report.chunks.stored), (2, 4, 4));
    assert!(report.keywords_only.is_some());

    let winter = desk.chunk("## Winter\nAt nine.");
    assert_eq!(
        (&winter.tags[..], winter.memory_type.as_deref()),
        (&["docs".into()][..], Some("document"))
    );
    assert_eq!(winter.metadata["source_file"], name::written(&desk.path("guide.md")));
    assert_eq!(winter.metadata["file_name"], "guide.md");
    assert_eq!(winter.metadata["chunk_index"], 1);
    assert_eq!(winter.metadata["heading"], "Ferries > Winter");
    assert_eq!(desk.chunk(&desk.device.find("inner basin")[0]).metadata["page"], 2);
}

#[test]
fn chunks_are_found_by_meaning_when_it_returns() {
    let desk = Desk { device: Device::with_model(1), ..Desk::new() };
    desk.write("home.md", "# One\nWater the roses weekly.\n# Two\nThe spare key is under the pot.");
    assert_eq!(desk.ingest("home.md").keywords_only, None);
    assert_eq!(desk.device.embed_missing(&()).unwrap(), 0);
    assert!(desk.device.find("unlocking my front door")[0].contains("spare key"));
}

#[test]
fn a_cancelled_ingest_keeps_its_work_and_can_be_finished() {
    struct StopAfterOneFile(std::sync::atomic::AtomicBool);
    impl Progress for StopAfterOneFile {
        fn report(&self, _: &str, done: u64, total: Option<u64>) {
            self.0.store((done, total) == (1, Some(2)), std::sync::atomic::Ordering::Relaxed);
        }

        fn is_cancelled(&self) -> bool {
            self.0.load(std::sync::atomic::Ordering::Relaxed)
        }
    }
    let desk = Desk::new();
    desk.write("a.txt", "first");
    desk.write("b.txt", "second");
    let outcome = desk.device.ingest(&Ingest::new(desk.path("")), &StopAfterOneFile(false.into()));
    assert!(matches!(outcome, Err(Error::Cancelled)));
    assert_eq!(desk.current(), ["first"]);
    assert_eq!(desk.ingest("").chunks.stored, 1);
}
