//! What goes wrong with an installation, what is said about it, and what mends it.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::support::{Home, Server, TOKEN, WAYBOOK, text};

/// The names of the checks that have this status, and the whole report.
fn checks(home: &Home, arguments: &[&str], status: &str) -> (Vec<String>, String) {
    let output = home.output(&[&["doctor", "--json"], arguments].concat());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["healthy"], output.status.success());
    let all = report["checks"].as_array().unwrap();
    assert!(all.iter().all(|check| check["status"] != "failed" || check["remedy"].is_string()));
    let found = all.iter().filter(|check| check["status"] == status);
    (found.map(|check| check["name"].as_str().unwrap().into()).collect(), report.to_string())
}

/// Overwrites every page that holds `needle`.
fn damage(home: &Home, needle: &str) -> Vec<u8> {
    let file = home.path().join("replica.db");
    let mut bytes = std::fs::read(&file).unwrap();
    let holds = |page: &&mut [u8]| page.windows(needle.len()).any(|it| it == needle.as_bytes());
    assert!(bytes.chunks_mut(4096).filter(holds).map(|page| page.fill(0x55)).count() > 0);
    std::fs::write(file, &bytes).unwrap();
    bytes
}

#[test]
fn each_part_that_fails_is_named_with_a_remedy() {
    let (home, mut server) = (Home::new().with_user(), Server::ours());
    home.add("Our beagle gets sick in cars");
    assert_eq!(checks(&home, &[], "ok").0, ["replica", "indexes", "model", "runtime", "search"]);

    home.run(&["sync", "init", &server.url, "--token", TOKEN]);
    home.run(&["setup", "cursor"]);
    assert_eq!(checks(&home, &[], "ok").0[4..], ["sync", "search", "cursor"]);

    server.kill();
    let moved = json!({"mcpServers": {"waybook": {"command": home.file("gone/waybook")}}});
    home.write_user_file(".cursor/mcp.json", moved.to_string());
    let hook = json!([{"hooks": [{"command": "\"/gone/waybook\" hook start"}]}]);
    home.write_user_file(
        ".claude/settings.json",
        json!({"hooks": {"SessionStart": hook}}).to_string(),
    );
    let (failed, report) = checks(&home.with("ORT_DYLIB_PATH", "/no/such.so"), &[], "failed");
    assert_eq!(failed, ["model", "sync", "cursor", "hooks"]);
    assert!(report.contains("waybook setup cursor") && !report.contains(TOKEN), "{report}");
}

#[test]
fn damaged_indexes_are_rebuilt_and_nothing_is_lost() {
    let home = Home::new().with_user();
    let beagle = home.add("Our beagle gets sick in cars");
    home.run(&["link", &beagle, &home.add("The vet is called on Fridays"), "--type", "related"]);
    let exported = home.exported();
    // Only the table that shows memories spells this out.
    damage(&home, "\"memory_type\":\"note\"");

    assert!(home.fail(1, &["list"]).contains("waybook doctor"));
    assert_eq!(checks(&home, &[], "failed").0, ["indexes"]);
    assert_eq!(checks(&home, &["--fix"], "failed").0, [""; 0]);
    assert_eq!(checks(&home, &[], "ok").0.len(), 5);
    assert_eq!(home.exported(), exported);
    assert!(home.run(&["search", "which pet has travel nausea?", "-n", "1"]).contains("beagle"));
}

#[test]
fn a_replica_with_damaged_records_is_left_as_it_is_and_the_remedy_works() {
    for needle in ["beagle gets", "SQLite format"] {
        let (home, server) = (Home::without_model().with_user(), Server::ours());
        home.add("Our beagle gets sick in cars");
        home.run(&["sync", "init", &server.url, "--token", TOKEN]);
        home.run(&["backup"]);
        let (exported, damaged) = (home.exported(), damage(&home, needle));

        assert!(home.fail(1, &["add", "One more"]).contains("damaged"));
        let (failed, report) = checks(&home, &["--fix"], "failed");
        assert!(failed[0] == "replica" && report.contains("the newest is"), "{report}");
        assert!(std::fs::read(home.path().join("replica.db")).unwrap() == damaged);

        std::fs::rename(home.path().join("replica.db"), home.file("damaged.db")).unwrap();
        home.run(&["sync"]);
        assert_eq!(home.exported(), exported);
    }
}

/// A limit on the size of files stands in for a full disk, which only root could arrange.
#[test]
fn a_write_without_room_fails_clearly_and_loses_nothing() {
    let home = Home::without_model().with_user();
    home.add("Stored while there was room");
    let long = Vec::from_iter((0..100_000).map(|number| number.to_string())).join(" ");
    std::fs::write(home.file("long.txt"), long).unwrap();
    let script = "trap '' XFSZ; ulimit -f 400; exec \"$0\" add - < long.txt";
    let output = home.program("sh", &["-c", script, WAYBOOK]).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("room"), "{output:?}");

    assert_eq!(home.contents("live"), ["Stored while there was room"]);
    assert_eq!(checks(&home, &[], "ok").0, ["replica", "indexes"]);
}

#[test]
fn a_read_only_home_is_named_and_left_as_it_is() {
    use std::os::unix::fs::MetadataExt;
    const NOBODY: u32 = 65534;
    let home = Home::without_model();
    home.add("Stored while it could be written");
    let set_modes = |folder: u32, file: u32| {
        let files = home.path().read_dir().unwrap().map(|it| (it.unwrap().path(), file));
        for (path, mode) in files.chain([(home.path(), folder), (home.file(""), 0o755)]) {
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    set_modes(0o555, 0o444);
    assert!(home.program("cp", &[WAYBOOK, "waybook"]).status().unwrap().success());
    let mut command = home.program(home.file("waybook"), &["add", "One more"]);
    // Permissions do not bind root.
    if home.path().metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    let error = text(&command.output().unwrap().stderr);
    assert!(error.contains("cannot write") && error.contains("WAYBOOK_HOME"), "{error}");

    set_modes(0o700, 0o600);
    assert_eq!(home.contents("live"), ["Stored while it could be written"]);
}
