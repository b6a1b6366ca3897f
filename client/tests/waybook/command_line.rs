//! The commands, their settings and their manners.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Home, text};

#[test]
fn a_memory_is_added_found_edited_deleted_restored_and_erased() {
    let home = Home::new();
    home.add("Invoices are due on Friday");
    let added = home.run(&[
        "add",
        "Our beagle gets sick in cars",
        "--tag",
        "pets",
        "--type",
        "fact",
        "--project",
        "home",
    ]);
    let key = &added[..8];
    assert!(
        home.run(&["search", "which pet has travel nausea?", "--limit", "1"])
            .contains("beagle gets sick in cars  #pets")
    );

    home.run(&["edit", key, "--add-tag", "dog", "--meta", "age=4"]);
    let shown = home.json(&["show", key]);
    assert_eq!(
        json!([shown["tags"], shown["metadata"]]),
        json!([["dog", "pets"], {"age": 4, "project": "home"}])
    );

    home.run(&["delete", key]);
    assert_eq!(
        (home.run(&["list"]).lines().count(), home.run(&["list", "--trash"]).lines().count()),
        (1, 1)
    );
    home.run(&["restore", "--since", "10 minutes ago"]);
    home.run(&["delete", "--tag", "dog"]);
    assert!(home.fail(2, &["erase", "--trash"]).contains("--yes"));
    home.run(&["erase", "--trash", "--yes"]);
    assert!(home.fail(1, &["show", key]).contains("not found"));
    assert_eq!(home.contents("live"), ["Invoices are due on Friday"]);
}

#[test]
fn a_dry_run_of_a_delete_by_key_shows_what_would_go_and_fails_where_the_delete_would() {
    let home = Home::without_model();
    let key = home.add("The ferry leaves at six");
    let preview = home.run(&["delete", &key[..8], "--dry-run"]);
    assert!(preview.contains("The ferry leaves at six") && preview.contains("Would move 1 memory"));
    assert_eq!(home.contents("live").len(), 1);
    home.run(&["delete", &key]);
    assert!(home.fail(1, &["delete", &key, "--dry-run"]).contains("already deleted"));
}

#[test]
fn misuse_exits_with_2_and_failure_with_1() {
    let home = Home::without_model();
    for misuse in [
        &["add"][..],
        &["delete"],
        &["list", "--when", "whenever"],
        &["--book", "../out", "list"],
        &["search", "x", "-n", "0"],
        &["quality", "analyze", "--min", "0.9", "--max", "0.1"],
        &["consolidate", "pause", "--dry-run"],
    ] {
        home.fail(2, misuse);
    }
    for failure in
        [&["add", " "][..], &["sync"], &["import", "missing.json"], &["sync", "join", "nonsense"]]
    {
        assert!(home.fail(1, failure).starts_with("error: "), "{failure:?}");
    }
}

#[test]
fn stdin_is_read_as_it_was_saved() {
    let home = Home::without_model();
    let utf16: Vec<u8> = "\u{feff}Café two\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in ["\u{feff}Café one\n".as_bytes(), &utf16] {
        assert!(home.output_with_input(&["add", "-"], input).status.success());
    }
    assert!(text(&home.output_with_input(&["add", "-"], b"Caf\xe9").stderr).contains("UTF-8"));
    assert!(
        text(&home.output_with_input(&["add", "-"], &vec![b'x'; 9 << 20]).stderr).contains("1 MiB")
    );
    assert_eq!(home.contents("live"), ["Café one", "Café two"]);
}

#[test]
fn stored_text_cannot_steer_a_terminal() {
    let home = Home::without_model().with("CLICOLOR_FORCE", "1");
    let key = home.run(&["add", "red \x1b]0;title\x07 \u{9b}2J \u{202e}", "--tag", "\x1b[5mblink"]);
    for command in [&["list"][..], &["search", "red"], &["show", key.trim()], &["list", "--json"]] {
        let shown = home.run(command);
        assert!(
            shown.contains("title")
                && !["\x1b]", "\x1b[5m", "\x07", "\u{9b}", "\u{202e}"]
                    .iter()
                    .any(|it| shown.contains(it)),
            "{shown:?}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::without_model();
    home.add("Something to print");
    for command in ["list", "export", "completions", "health", "hook", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            home.command(&[command]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
    }
}

#[test]
fn books_are_apart_and_a_flag_beats_a_variable_beats_the_config() {
    let home = Home::without_model();
    home.add("in the default book");
    std::fs::write(home.path().join("config.toml"), "\u{feff}version = 1\r\nbook = \"config\"\r\n")
        .unwrap();
    home.add("by config");
    let home = home.with("WAYBOOK_BOOK", "variable");
    home.add("by variable");
    home.run(&["add", "by flag", "--book", "flag"]);
    for (book, content) in [
        ("default", "in the default book"),
        ("config", "by config"),
        ("variable", "by variable"),
        ("flag", "by flag"),
    ] {
        let page = home.json(&["--book", book, "list"]);
        assert_eq!(json!([page["total"], page["memories"][0]["content"]]), json!([1, content]));
    }
    std::fs::write(home.path().join("config.toml"), "modle = \"x\"").unwrap();
    assert!(home.fail(1, &["list"]).contains("modle"));
}

#[test]
fn in_a_checkout_new_memories_belong_to_its_remote() {
    let home = Home::without_model();
    let git = |arguments: &[&str]| {
        std::process::Command::new("git")
            .args(arguments)
            .current_dir(&home.folder)
            .output()
            .unwrap()
    };
    git(&["init"]);
    git(&["remote", "add", "origin", "https://me:secret@example.com/Harbor/api.git"]);
    home.add("by command");
    home.mcp().add("by tool");
    home.run(&["add", "elsewhere", "--project", "other"]);
    assert_eq!(home.json(&["list", "--project", "example.com/harbor/api"])["total"], 2);
}

#[cfg(unix)]
#[test]
fn the_home_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::without_model();
    home.add("private");
    for path in [home.path(), home.path().join("replica.db")] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
