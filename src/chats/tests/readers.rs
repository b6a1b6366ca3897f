//! Every fixture holds the same talk, among whatever else its client writes.

use std::io::Write;
use std::path::{Path, PathBuf};

use waybook_sql::Database;

use crate::testing::{Device, time};

const TALK: [(&str, &[&str]); 2] = [
    (
        "Why does the tide table show yesterday's heights?",
        &["I'll look at the cache.", "The cache key lacked the date, so I added it."],
    ),
    ("Does that hold over midnight?", &["Yes, the key rolls over in the harbour's zone."]),
];

/// Each with its client, and with what it records.
const FIXTURES: [(&str, &str, &str); 15] = [
    ("claude-code.jsonl", "claude-code", "time title project branch files"),
    ("codex.jsonl", "codex", "time title project branch files"),
    ("codex-paginated.jsonl", "codex", "time project branch files"),
    ("codex-2025.jsonl", "codex", "time"),
    ("gemini.json", "gemini", "time title files"),
    ("gemini.jsonl", "gemini", "time title files"),
    ("cursor.jsonl", "cursor", ""),
    ("cursor.sql", "cursor", "time title files"),
    ("opencode-1.sql", "opencode", "time title project files"),
    ("opencode-2.sql", "opencode", "time title project files"),
    ("vscode.json", "copilot", "time title files"),
    ("vscode.jsonl", "copilot", "time title files"),
    ("copilot-events.jsonl", "copilot", "time project branch files"),
    ("chatgpt.json", "chatgpt", "time title"),
    ("claude.json", "claude", "time title"),
];

fn fixture(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/chats");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// A script becomes its database, which is still open.
fn saved(name: &str, folder: &Path) -> (PathBuf, Option<Database>) {
    let path = folder.join(name.replace(".sql", ".db"));
    if !name.ends_with(".sql") {
        std::fs::write(&path, fixture(name)).unwrap();
        return (path, None);
    }
    let mut database = Database::open(&path).unwrap();
    database.write(|sql| sql.execute_script(&fixture(name))).unwrap();
    (path, Some(database))
}

fn assert_has_the_talk(device: &Device, what: &str) {
    let [id] = &device.chat_ids()[..] else { panic!("{what}: {:?}", device.chat_ids()) };
    let exchanges = device.chat(id).unwrap().1;
    let talk = Vec::from_iter(exchanges.iter().map(|it| (&*it.request, it.answers.join("|"))));
    assert_eq!(talk, TALK.map(|(request, answers)| (request, answers.join("|"))), "{what}");
}

#[test]
fn each_reader_keeps_the_talk_and_what_its_client_knows_of_it() {
    for (name, client, facts) in FIXTURES {
        let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
        let report = device.take_in(&saved(name, folder.path()).0);
        assert_eq!(
            (report.failed, report.warnings, report.unknown_rows),
            (vec![], vec![], 0),
            "{name}"
        );
        assert_has_the_talk(&device, name);
        assert!(!device.exported().contains("NOISE"), "{name}");

        let (chat, exchanges) = device.chat(&device.chat_ids()[0]).unwrap();
        let found = [
            ("time", chat.started_at == time("2026-03-02T09:00:00Z")),
            ("title", chat.title == "Stale tide table"),
            ("project", chat.project.as_deref() == Some("tidepool")),
            ("branch", chat.branch.as_deref() == Some("tides")),
            ("files", exchanges[0].files == ["src/cache.rs"]),
        ];
        let found = Vec::from_iter(found.iter().filter(|it| it.1).map(|it| it.0)).join(" ");
        assert_eq!((&*chat.client, &*found), (client, facts), "{name}");
    }
}

#[test]
fn two_layouts_of_one_chat_are_one_chat() {
    let pairs = [
        ["codex.jsonl", "codex-paginated.jsonl"],
        ["gemini.json", "gemini.jsonl"],
        ["opencode-1.sql", "opencode-2.sql"],
        ["vscode.json", "vscode.jsonl"],
    ];
    for names in pairs {
        let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
        let _files = names.map(|name| saved(name, folder.path()));
        assert_eq!(device.take_in(folder.path()).exchanges, 2, "{names:?}");
        assert_has_the_talk(&device, names[0]);
    }
}

#[test]
fn chats_that_begin_alike_stay_apart_unless_one_is_a_fork() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    let first = fixture("codex.jsonl");
    let other = first.replace("chat-of-codex", "other").replace("lacked the date", "was short");
    let header =
        r#"{"type": "session_meta", "payload": {"id": "fork", "forked_from_id": "other"}}"#;
    let fork = format!("{header}\n{other}");
    for (name, text) in [("first", first), ("other", other), ("fork", fork)] {
        std::fs::write(folder.path().join(format!("{name}.jsonl")), text).unwrap();
    }
    assert_eq!(device.take_in(folder.path()).exchanges, 4);
    assert!(device.talk("fork")[0].contains("was short"));

    let forgotten = device.forget_chats(&["fork"], false).unwrap();
    assert_eq!(Vec::from_iter(forgotten.also_in.iter().map(|it| &*it.id)), ["other"]);
    assert_has_the_talk(&device, "the first");
}

#[test]
fn a_file_is_read_however_it_was_saved_or_packed() {
    let utf_16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let zstd = |text: &str| {
        ruzstd::encoding::compress_to_vec(
            text.as_bytes(),
            ruzstd::encoding::CompressionLevel::Fastest,
        )
    };
    let zip = |text: &str| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive
            .start_file("export/conversations-000.json", zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
        archive.finish().unwrap().into_inner()
    };
    let (lines, list) = (fixture("codex.jsonl"), fixture("chatgpt.json"));
    let files: [(&str, Vec<u8>); 6] = [
        ("unbroken.jsonl", lines.replace('\n', "").into()),
        ("windows.jsonl", format!("\u{feff}{}", lines.replace('\n', "\r\n\r\n")).into()),
        ("wide.jsonl", utf_16(&lines)),
        ("wide.json", utf_16(&list)),
        ("rollout.jsonl.zst", zstd(&lines)),
        ("EXPORT.ZIP", zip(&list)),
    ];
    for (name, bytes) in files {
        let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(device.take_in(folder.path()).warnings, [], "{name}");
        assert_has_the_talk(&device, name);
    }
}

#[test]
fn a_database_is_read_with_its_log_and_its_folder_stays_as_it_was() {
    let listing = |folder: &Path| {
        let script = "find . -type f -exec sha256sum {} + | sort";
        std::process::Command::new("sh")
            .args(["-c", script])
            .current_dir(folder)
            .output()
            .unwrap()
            .stdout
    };
    let [in_use, crashed, copied] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let (path, database) = saved("cursor.sql", in_use.path());
    let copy = |suffixes: &[&str], folder: &Path| {
        let files = suffixes.iter().map(|it| crate::files::with_suffix(&path, it));
        assert!(
            std::process::Command::new("cp").args(files).arg(folder).status().unwrap().success()
        );
    };
    copy(&["", "-wal", "-shm"], crashed.path());
    copy(&["", "-wal"], copied.path());
    drop(database);
    for (folder, what) in [(crashed, "with its index"), (copied, "without"), (in_use, "closed")] {
        let (device, before) = (Device::new(1), listing(folder.path()));
        assert_eq!(device.take_in(folder.path()).failed, [], "{what}");
        assert_has_the_talk(&device, what);
        assert_eq!(listing(folder.path()), before, "{what}");
    }
}
