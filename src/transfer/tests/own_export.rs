use serde_json::{Value, json};

use super::{every_field, exported, fixture, import_text, import_twice};
use crate::testing::Device;
use crate::{Error, ExportFormat, ImportOptions, Key, State, Verdict};

fn full_device() -> Device {
    let device = Device::new(1);
    import_twice(&device, &fixture("every-field.jsonl"));
    device
}

fn export_as(device: &Device, format: ExportFormat) -> String {
    let mut bytes = Vec::new();
    device.export_as(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn every_field_survives_a_round_trip_and_a_backup() {
    let device = full_device();
    assert_eq!(device.exported(), every_field());
    let restored = Device::new(2);
    assert_eq!(import_twice(&restored, &device.backup(None).unwrap()).format, "waybook");
    assert_eq!(restored.exported(), every_field());
}

#[test]
fn a_newer_export_is_refused_untouched() {
    let device = Device::new(1);
    let outcome = import_text(&device, every_field().replace("\"version\":1", "\"version\":99"));
    assert!(matches!(outcome, Err(Error::NewerFormat { found: 99, .. })));
    assert_eq!(device.exported().lines().count(), 1);
}

#[test]
fn a_dry_run_reports_what_a_real_one_does() {
    let (device, path) = (Device::new(1), fixture("every-field.jsonl"));
    import_text(&device, every_field().lines().nth(1).unwrap()).unwrap();
    let before = device.exported();
    let dry = device.import_with(&path, &ImportOptions { dry_run: true, ..<_>::default() }, &());
    assert_eq!(device.exported(), before);
    assert_eq!(json!(dry.unwrap()), json!(device.import(&path, &()).unwrap()));
}

#[test]
fn importing_again_undoes_no_edit_and_no_delete() {
    let device = Device::new(1);
    let key = device.add_with("The ferry leaves at six", |new| new.tags = ["ferry"].into());
    let old = device.exported();
    device.edit(&key, |update| update.tags = Some(["boat"].into()));
    device.delete(&[key.as_str()]).unwrap();
    assert_eq!(import_text(&device, &old).unwrap().unchanged, 1);

    let other = Device::new(2);
    for export in [old, device.exported()] {
        import_text(&other, export).unwrap();
    }
    assert_eq!(other.exported(), device.exported());
    assert_eq!(other.memory(&key).state(), State::Trashed);
}

#[test]
fn the_replicas_own_file_is_not_imported() {
    let device = full_device();
    let error = device.import(&device.folder().join("replica.db"), &()).unwrap_err();
    assert!(error.to_string().contains("part of the replica"), "{error}");
}

#[test]
fn the_export_for_mcp_memory_service_has_its_shape_and_can_be_read_back() {
    let device = full_device();
    let text = export_as(&device, ExportFormat::MemoryService);
    let ours: Value = serde_json::from_str(&text).unwrap();
    let theirs = std::fs::read(fixture("mcp-memory-service/export.json")).unwrap();
    let mut theirs: Value = serde_json::from_slice(&theirs).unwrap();
    let their_row = theirs["memories"][0].as_object_mut().unwrap();
    their_row.remove("embedding");
    assert!(ours["memories"][0].as_object().unwrap().keys().eq(their_row.keys()));
    assert_eq!(ours["export_metadata"]["total_memories"], 2);

    let other = Device::new(2);
    import_text(&other, text).unwrap();
    assert_eq!(exported(&other, "memory").len(), 2);
    let [sent, back] = [&device, &other].map(|it| it.memory(&Key::new("archived")));
    assert_eq!(
        (back.verdict(), &back.superseded_by[..]),
        (Some(Verdict::Up), &sent.superseded_by[..1])
    );
    assert_eq!(
        (back.content, back.tags, back.updated_at),
        (sent.content, sent.tags, sent.updated_at)
    );
}

#[test]
fn in_markdown_stored_text_stays_text() {
    let device = full_device();
    device.add_with("<b>[x](y)\n```\n# not a heading", |new| new.tags = ["a`b"].into());
    let text = export_as(&device, ExportFormat::Markdown);
    let section = "## \\<b\\>\\[x\\](y)\n\n````text\n<b>[x](y)\n```\n# not a heading\n````\n";
    for part in [section, "- Tags: `` a`b ``\n", "- Link: `causes → summary, from 2025-01-01"] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert!(!text.contains("Thrown away"));
}
