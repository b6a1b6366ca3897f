mod migration;
mod odd_input;
mod own_export;
mod peers;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::testing::Device;
use crate::{ImportReport, Result};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn every_field() -> String {
    std::fs::read_to_string(fixture("every-field.jsonl")).unwrap()
}

fn import_text(device: &Device, text: impl AsRef<[u8]>) -> Result<ImportReport> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    device.import(file.path(), &())
}

/// Imports a file of which every row must be taken, and checks that doing it again changes nothing.
#[track_caller]
fn import_twice(device: &Device, path: &Path) -> ImportReport {
    let report = device.import(path, &()).unwrap();
    assert_eq!(report.rejections, []);
    let (before, again) = (device.exported(), device.import(path, &()).unwrap());
    assert_eq!(again.unchanged, report.read);
    assert_eq!(device.exported(), before);
    report
}

/// The exported lines of one kind.
fn exported(device: &Device, kind: &str) -> Vec<Value> {
    let text = device.exported();
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["kind"] == kind).collect()
}

/// The names and bytes of the files in a folder.
fn files_in(folder: &Path) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}
