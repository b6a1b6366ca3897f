use std::path::Path;

use super::{every_field, files_in, fixture, import_text};
use crate::testing::Device;
use crate::{Backend, Error, MigrationOptions, MigrationReport, Progress, Result, Validation};

const MERGE: MigrationOptions = MigrationOptions { dry_run: false, replace: false };
const REPLACE: MigrationOptions = MigrationOptions { dry_run: false, replace: true };

fn migrate_in(
    device: &Device,
    source: &Path,
    options: MigrationOptions,
) -> Result<MigrationReport> {
    device.migrate(&Backend::sqlite(source), &Backend::this_replica(), options, &())
}

fn validate_against_every_field(target: &str) -> Validation {
    let device = Device::new(1);
    import_text(&device, target).unwrap();
    let source = Backend::sqlite(fixture("every-field.jsonl"));
    device.validate_migration(&source, &Backend::this_replica(), &()).unwrap()
}

#[test]
fn validation_passes_only_for_an_exact_copy_and_names_what_differs() {
    let whole = every_field();
    let same = validate_against_every_field(&whole);
    assert!(same.validation_passed);
    assert_eq!((same.target_memory_count, same.target_relationship_count), (3, 4));

    let empty = validate_against_every_field(whole.lines().next().unwrap());
    assert!(!empty.validation_passed && !empty.details.memory_ids_matched);
    assert_eq!(empty.discrepancy_count, 7);

    for (target, discrepancy) in [
        (whole.replace(whole.lines().last().unwrap(), ""), "link self is missing from the target"),
        (
            whole.replace("\"bin\"", "\"box\""),
            r#"memory trashed: tags is ["bin"] in the source, ["box"] in the target"#,
        ),
        (
            whole.replace("02-03T00:00:00.000000", "02-03T00:00:00.000001"),
            "link ended: invalidated_at is",
        ),
        (whole.replace("\"two\"", "2"), "memory archived: metadata.deep.list is"),
        (
            format!(r#"{whole}{{"content_hash": "extra", "content": "More"}}"#),
            "memory extra is only in the target",
        ),
    ] {
        let found = validate_against_every_field(&target);
        assert!(!found.validation_passed);
        assert!(
            matches!(&found.discrepancies[..], [only] if only.starts_with(discrepancy)),
            "{found:?}"
        );
    }
}

#[test]
fn a_migration_merges_and_a_replacement_can_be_taken_back() {
    let (device, source) = (Device::new(1), fixture("every-field.jsonl"));
    device.add("Here before");
    let report = migrate_in(&device, &source, MERGE).unwrap();
    assert_eq!(
        (report.success, report.memories_migrated, report.relationships_migrated),
        (true, 3, 4)
    );
    assert_eq!(device.find("before"), ["Here before"]);

    device.edit(&crate::Key::new("summary"), |update| update.add_tags = ["mine"].into());
    let (before, again) = (device.exported(), migrate_in(&device, &source, MERGE).unwrap());
    assert_eq!((again.unchanged, again.warnings.len()), (7, 1));

    let dry =
        migrate_in(&device, &source, MigrationOptions { dry_run: true, replace: true }).unwrap();
    assert_eq!((dry.replaced, dry.backup, device.exported()), (2, None, before.clone()));
    let replaced = migrate_in(&device, &source, REPLACE).unwrap();
    assert_eq!((replaced.replaced, device.exported()), (2, every_field()));
    migrate_in(&device, &replaced.backup.unwrap(), REPLACE).unwrap();
    assert_eq!(device.exported(), before);
}

#[test]
fn a_source_that_cannot_be_read_whole_replaces_nothing() {
    let (device, file) = (Device::new(1), tempfile::NamedTempFile::new().unwrap());
    device.add("Here before");
    let before = device.exported();
    for broken in [r#"{"memories": [{"content": "One"}, {"con"#.into(), every_field() + "oops"] {
        std::fs::write(&file, broken).unwrap();
        migrate_in(&device, file.path(), REPLACE).unwrap_err();
        assert_eq!(device.exported(), before);
    }
    let merged = migrate_in(&device, file.path(), MERGE).unwrap();
    assert!(!merged.success && merged.errors[0].starts_with("line 9"), "{merged:?}");
}

#[test]
fn another_programs_file_is_refused_as_a_target_and_a_dry_run_makes_none() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    device.add("Something to move");
    let to = |name, dry_run| {
        let target = Backend::sqlite(folder.path().join(name));
        device.migrate(
            &Backend::this_replica(),
            &target,
            MigrationOptions { dry_run, replace: true },
            &(),
        )
    };
    let foreign = [("a.db", "memorygraph/v0.13/memory.db"), ("b.json", "memorygraph/export.json")];
    for (name, original) in foreign {
        std::fs::copy(fixture(original), folder.path().join(name)).unwrap();
    }
    let before = files_in(folder.path());
    for (name, dry_run) in [("a.db", false), ("a.db", true), ("b.json", false)] {
        assert!(to(name, dry_run).unwrap_err().to_string().contains("not a Waybook database"));
    }
    assert_eq!(to("new/c.db", true).unwrap().memories_migrated, 1);
    assert_eq!(files_in(folder.path()), before);
}

#[test]
fn an_interrupted_migration_harms_nothing_and_can_be_finished() {
    struct Impatient;
    impl Progress for Impatient {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let (source, target) = (Device::new(1), Device::new(2));
    import_text(
        &source,
        (0..600).map(|n| format!("{{\"content\": \"Note {n}\"}}\n")).collect::<String>(),
    )
    .unwrap();
    let kept = target.add("Here before");
    let (from, to) = (
        Backend::this_replica(),
        Backend::sqlite(target.backup(Some(&target.folder().join("to.db"))).unwrap()),
    );

    assert!(matches!(source.migrate(&from, &to, MERGE, &Impatient), Err(Error::Cancelled)));
    assert_eq!(source.migrate(&from, &to, MERGE, &()).unwrap().unchanged, 250);
    let found = source.validate_migration(&from, &to, &()).unwrap();
    assert_eq!(found.discrepancies, [format!("memory {kept} is only in the target")]);
    assert!(source.folder().read_dir().unwrap().all(|entry| entry.unwrap().path().is_file()));
}
