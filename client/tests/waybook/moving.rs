//! Import, export and backup on the command line.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Home, fixture, text};

#[test]
fn an_import_can_be_tried_first_and_is_then_found_by_meaning() {
    let (home, file) = (Home::new(), fixture("memorygraph/memory.db"));
    let file = file.to_str().unwrap();
    let dry = home.run(&["import", file, "--dry-run", "--project", "tidepool"]);
    assert!(dry.contains("Would take") && dry.contains("Filtered out"), "{dry}");
    assert!(home.exported().is_empty());

    assert_eq!(home.json(&["import", file, "--tag", "race"])["memories"], 3);
    home.run(&["import", file]);
    assert!(home.run(&["search", "bistro meal", "--limit", "1"]).contains("lunch ticket"));
}

#[test]
fn an_import_reads_a_pipe_and_fails_if_a_row_is_left() {
    let home = Home::without_model();
    let output =
        home.output_with_input(&["import", "/dev/stdin"], b"{\"content\": \"Piped\"}\noops");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("line 2"));
    assert_eq!(home.contents("live"), ["Piped"]);
}

#[test]
fn an_export_is_written_in_the_format_that_is_asked_for() {
    let home = Home::without_model();
    home.add("The ferry leaves at six");
    home.run(&["export", "notes.md"]);
    assert!(std::fs::read_to_string(home.file("notes.md")).unwrap().contains("## The ferry"));
    let for_peer = home.json(&["export", "--format", "mcp-memory-service"]);
    assert_eq!(for_peer["memories"][0]["content"], "The ferry leaves at six");
}

#[test]
fn a_backup_made_among_writes_is_consistent_and_restores_in_each_documented_way() {
    let (home, is_done) = (Home::without_model(), AtomicBool::new(false));
    let mut writer = home.mcp();
    writer.add("Note 00000");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (1..5000).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                writer.add(&format!("Note {number:05}"));
            }
        });
        home.run(&["backup", "backup.db"]);
        is_done.store(true, Ordering::Relaxed);
    });
    writer.add("After the backup");
    let backup = home.file("backup.db");

    let copied = Home::without_model();
    std::fs::create_dir(copied.path()).unwrap();
    std::fs::copy(&backup, copied.path().join("replica.db")).unwrap();
    let notes = copied.contents("live");
    assert!(!notes.is_empty());
    assert!(notes.iter().enumerate().all(|(number, note)| *note == format!("Note {number:05}")));

    let imported = Home::without_model();
    imported.run(&["import", backup.to_str().unwrap()]);
    assert_eq!(imported.exported(), copied.exported());

    home.run(&["migrate", "--from", "backup.db", "--replace"]);
    assert_eq!(home.exported(), copied.exported());
    writer.add("After the backup");
}
