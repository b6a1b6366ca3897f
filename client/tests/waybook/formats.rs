//! What the first release stored must open whole in every later one. The files in
//! `tests/fixtures/format-1` are never made anew.

use std::path::Path;

use serde_json::Value;

use crate::support::{Home, Server, TOKEN, fixture};

fn frozen(name: &str) -> std::path::PathBuf {
    fixture("format-1").join(name)
}

fn frozen_export() -> Vec<Value> {
    let text = std::fs::read_to_string(frozen("export.jsonl")).unwrap();
    text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn install(names: &[&str], folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    for name in names {
        std::fs::write(folder.join(name), std::fs::read(frozen(name)).unwrap()).unwrap();
    }
}

#[test]
fn a_replica_with_its_config_and_key_opens_whole_and_can_be_edited() {
    let home = Home::new();
    install(&["replica.db", "config.toml", "sync.json"], &home.path());
    assert_eq!(home.exported(), frozen_export());
    assert_eq!(
        home.run(&["sync", "invite"]),
        std::fs::read_to_string(frozen("invite.txt")).unwrap()
    );
    assert_eq!(home.json(&["health"])["unembedded"], 0);
    assert!(
        home.run(&["search", "which pet has travel nausea?", "--limit", "1"]).contains("beagle")
    );

    home.run(&["sync", "leave"]);
    let mut beagle = frozen_export()
        .into_iter()
        .find(|it| it["content"].to_string().contains("beagle"))
        .unwrap();
    let edited = home.json(&["edit", beagle["content_hash"].as_str().unwrap(), "--type", "edited"]);
    assert_eq!(edited["memory"]["metadata"], beagle["metadata"].take());
}

#[test]
fn an_export_imports_whole() {
    let home = Home::without_model();
    home.run(&["import", frozen("export.jsonl").to_str().unwrap()]);
    assert_eq!(home.exported(), frozen_export());
}

#[test]
fn a_sealed_log_is_read_whole_with_its_vectors() {
    let (home, data) = (Home::new(), tempfile::tempdir().unwrap());
    install(&["waybook.db"], data.path());
    install(&["sync.json"], &home.path());
    let server = Server::ours_with(&["--data", data.path().to_str().unwrap()]);
    assert_eq!(home.json(&["sync", "init", &server.url, "--token", TOKEN])["pushed"], 0);
    assert_eq!(home.exported(), frozen_export());
    assert_eq!(home.json(&["health"])["unembedded"], 0);
}

#[test]
fn an_invite_is_understood() {
    let invite = std::fs::read_to_string(frozen("invite.txt")).unwrap();
    assert_eq!(invite.parse::<waybook_core::Invite>().unwrap().reveal(), invite.trim());
}

#[test]
fn a_file_of_a_newer_format_is_refused_untouched() {
    for (name, from, to) in [
        ("replica.db", &b"\0\0\0\x01\0\0\0\0WAYB"[..], &b"\0\0\0\x63\0\0\0\0WAYB"[..]),
        ("config.toml", b"version = 1", b"version = 9"),
        ("sync.json", b"\"version\": 1", b"\"version\": 9"),
    ] {
        let (home, mut bytes) = (Home::without_model(), std::fs::read(frozen(name)).unwrap());
        let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
        bytes[at..at + to.len()].copy_from_slice(to);
        std::fs::create_dir(home.path()).unwrap();
        std::fs::write(home.path().join(name), &bytes).unwrap();
        assert!(home.fail(1, &["sync", "status"]).contains("newer than this release"), "{name}");
        assert_eq!(std::fs::read(home.path().join(name)).unwrap(), bytes);
    }
}
