//! What a release stored must open whole in every later one. The files in
//! `tests/fixtures/format-*` are never made anew.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Home, Server, TOKEN, fixture};

const FORMATS: [u8; 3] = [1, 2, 3];

fn frozen(format: u8, name: &str) -> PathBuf {
    fixture(&format!("format-{format}")).join(name)
}

fn frozen_export(format: u8) -> Vec<Value> {
    let text = std::fs::read_to_string(frozen(format, "export.jsonl")).unwrap();
    text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn install(format: u8, names: &[&str], folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    for name in names {
        std::fs::write(folder.join(name), std::fs::read(frozen(format, name)).unwrap()).unwrap();
    }
}

#[test]
fn a_replica_with_its_config_and_key_opens_whole_and_can_be_edited() {
    let home = Home::new();
    install(1, &["replica.db", "config.toml", "sync.json"], &home.path());
    assert_eq!(home.exported(), frozen_export(1));
    assert_eq!(
        home.run(&["sync", "invite"]),
        std::fs::read_to_string(frozen(1, "invite.txt")).unwrap()
    );
    assert_eq!(home.json(&["health"])["unembedded"], 0);
    assert!(
        home.run(&["search", "which pet has travel nausea?", "--limit", "1"]).contains("beagle")
    );

    home.run(&["sync", "leave"]);
    let mut beagle = frozen_export(1)
        .into_iter()
        .find(|it| it["content"].to_string().contains("beagle"))
        .unwrap();
    let edited = home.json(&["edit", beagle["content_hash"].as_str().unwrap(), "--type", "edited"]);
    assert_eq!(edited["memory"]["metadata"], beagle["metadata"].take());
}

#[test]
fn a_replica_shows_its_late_edits_places_and_summaries_as_it_did() {
    let home = Home::without_model();
    install(2, &["replica.db"], &home.path());
    assert_eq!(home.exported(), frozen_export(2));

    let ferry = home.json(&["show", "646da381"]);
    assert_eq!(ferry["tags"], json!(["timetable", "travel"]));
    assert_eq!(ferry["metadata"], json!({"line": 3}));
    assert_eq!(ferry["origin"]["device"], "laptop");
    assert!(home.run(&["graph", "646da381"]).contains("The pier has no shelter"));
    assert!(home.run(&["list", "--project", "lighthouse"]).contains("green build"));
    assert!(home.run(&["search", "logs"]).contains("kept for a week"));
    let summary = home.json(&["show", "7096797e"])["content"].to_string();
    assert!(summary.contains("nightly job") && !summary.contains("compiler"), "{summary}");
}

#[test]
fn a_replica_has_its_chats_and_keeps_out_the_one_that_was_forgotten() {
    let home = Home::without_model();
    install(3, &["replica.db"], &home.path());
    assert_eq!(home.exported(), frozen_export(3));
    assert!(home.run(&["search", "midnight", "--source", "chats"]).contains("chat-of-codex"));

    let report = home.json(&["chats", "import", fixture("chats/gemini.json").to_str().unwrap()]);
    assert_eq!((&report["exchanges"], &report["forgotten"]), (&json!(0), &json!(2)));
}

#[test]
fn an_export_imports_whole() {
    for format in FORMATS {
        let home = Home::without_model();
        home.run(&["import", frozen(format, "export.jsonl").to_str().unwrap()]);
        assert_eq!(home.exported(), frozen_export(format));
    }
}

#[test]
fn a_sealed_log_is_read_whole_with_its_vectors() {
    for format in FORMATS {
        let (home, data) = (Home::new(), tempfile::tempdir().unwrap());
        install(format, &["waybook.db"], data.path());
        install(format, &["sync.json"], &home.path());
        let server = Server::ours_with(&["--data", data.path().to_str().unwrap()]);
        let synced = home.json(&["sync", "init", &server.url, "--token", TOKEN]);
        assert_eq!(home.exported(), frozen_export(format));
        // The others were written without a model.
        if format == 1 {
            assert_eq!(synced["pushed"], 0);
            assert_eq!(home.json(&["health"])["unembedded"], 0);
        }
    }
}

#[test]
fn an_invite_is_understood() {
    for (file, book) in
        [(frozen(1, "invite.txt"), None), (fixture("sharing/invite.txt"), Some("team"))]
    {
        let text = std::fs::read_to_string(file).unwrap();
        let invite: waybook_core::Invite = text.parse().unwrap();
        assert_eq!((&*invite.reveal(), invite.shared_book()), (text.trim(), book));
    }
}

#[test]
fn a_file_of_a_newer_format_is_refused_untouched() {
    for (name, from, to) in [
        ("replica.db", &b"\0\0\0\x01\0\0\0\0WAYB"[..], &b"\0\0\0\x63\0\0\0\0WAYB"[..]),
        ("config.toml", b"version = 1", b"version = 9"),
        ("sync.json", b"\"version\": 1", b"\"version\": 9"),
    ] {
        let (home, mut bytes) = (Home::without_model(), std::fs::read(frozen(1, name)).unwrap());
        let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
        bytes[at..at + to.len()].copy_from_slice(to);
        std::fs::create_dir(home.path()).unwrap();
        std::fs::write(home.path().join(name), &bytes).unwrap();
        assert!(home.fail(1, &["sync", "status"]).contains("newer than this release"), "{name}");
        assert_eq!(std::fs::read(home.path().join(name)).unwrap(), bytes);
    }
}
