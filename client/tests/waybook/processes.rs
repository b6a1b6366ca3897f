//! Many processes on one replica, and processes that start, end and die.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Home, Mcp};

#[test]
fn six_processes_open_one_new_replica_and_lose_nothing() {
    let home = Home::new();
    std::thread::scope(|scope| {
        for process in 0..6 {
            let home = &home;
            scope.spawn(move || {
                let mut mcp = home.mcp();
                (0..40)
                    .for_each(|note| drop(mcp.add(&format!("Note {note} of process {process}"))));
                assert_eq!(mcp.stderr(), "");
            });
        }
    });
    let health = home.json(&["health"]);
    assert_eq!(json!([health["counts"]["memories"], health["unembedded"]]), json!([240, 0]));
}

#[test]
fn a_process_killed_at_any_moment_loses_no_acknowledged_write() {
    let (home, mut acknowledged) = (Home::without_model(), Vec::new());
    for round in 0..25 {
        let mut mcp = home.mcp();
        let text = |id: u64| format!("round{round} write{id}");
        // Many writes are under way when the process dies, each round at another point.
        for id in 2..30 {
            assert_eq!(
                mcp.begin(
                    "tools/call",
                    json!({"name": "memory_store", "arguments": {"content": text(id)}})
                ),
                id
            );
        }
        for _ in 0..round {
            let reply = mcp.receive();
            assert_eq!(reply["result"]["isError"], false);
            acknowledged.push(text(reply["id"].as_u64().unwrap()));
        }
        std::thread::sleep(Duration::from_micros(round * 137));
    }
    let stored = home.contents("live");
    assert!(acknowledged.iter().all(|text| stored.contains(text)));
    // Whatever was stored, acknowledged or not, has its derived rows too.
    let query = Vec::from_iter((0..25).map(|round| format!("round{round}"))).join(" ");
    assert_eq!(home.run(&["search", &query, "--limit", "1000"]).lines().count(), stored.len());
}

#[test]
fn stores_succeed_during_a_consolidation_and_a_killed_one_orphans_nothing() {
    let home = Home::without_model();
    let decision = |number: u32| {
        let created_at = format!("2024-{:02}-05", number % 12 + 1);
        json!({"content": format!("Decision {number}"), "memory_type": "decision", "created_at": created_at})
    };
    home.import((0..10_000).map(decision));
    let (mut consolidating, mut storing) = (home.mcp(), home.mcp());
    consolidating.begin("tools/call", json!({"name": "consolidate_old_memories", "arguments": {}}));
    for number in 0.. {
        storing.add(&format!("Meanwhile {number}"));
        if storing.json("memory_health", json!({}))["statistics"]["archived_memories"] != 0 {
            break;
        }
    }
    drop(consolidating);

    let exported = home.exported();
    let live = exported.iter().filter(|it| it["state"] == "live");
    let quoted: HashSet<&Value> =
        live.filter_map(|it| it["sources"].as_array()).flatten().collect();
    assert!(
        exported
            .iter()
            .filter(|it| it["state"] == "archived")
            .all(|it| quoted.contains(&it["content_hash"]))
    );
    home.run(&["consolidate", "retain"]);
    assert_eq!(home.contents("archived").len(), 10_000);
}

#[test]
fn a_server_ends_when_stdin_closes_whatever_it_was_doing() {
    let home = Home::new();
    for round in 0..10 {
        assert!(home.output(&["mcp"]).status.success());
        let mut mcp = home.mcp();
        if round % 2 == 0 {
            mcp.add(&format!("Round {round}"));
        }
        assert!(mcp.close().success());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_ends_while_pip_runs_leaves_no_child() {
    use std::os::unix::fs::PermissionsExt;

    use crate::support::{eventually, required_variable};
    let home = Home::new();
    // A double, since the real pip cannot be made to take long.
    let (pip, cache) = (home.file("python3"), home.file("cache"));
    let script =
        format!("#!/bin/sh\necho $$ > '{}'\nexec /bin/sleep 60", home.file("pid").display());
    std::fs::write(&pip, script).unwrap();
    std::fs::set_permissions(&pip, PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir(&cache).unwrap();
    std::os::unix::fs::symlink(
        required_variable("WAYBOOK_CACHE").join("models"),
        cache.join("models"),
    )
    .unwrap();
    let path = home.file("");
    let home = home.with("WAYBOOK_CACHE", cache).with("PATH", path);

    let (mcp, pid) = (home.mcp(), || std::fs::read_to_string(home.file("pid")).unwrap_or_default());
    eventually("pip runs", || pid().ends_with('\n'));
    assert!(mcp.close().success());
    assert!(!std::path::Path::new("/proc").join(pid().trim()).exists());
}

#[test]
fn stdout_holds_only_the_protocol_and_logs_hold_no_text_even_when_verbose() {
    let home = Home::new().with("WAYBOOK_LOG", "trace");
    let mut mcp = Mcp::start(&home, &["mcp"]);
    mcp.send("this is no JSON");
    mcp.send(&"x".repeat(9 << 20));
    mcp.add("The vault code is zebrafish");
    assert_eq!(mcp.search(json!({"query": "zebrafish"})).len(), 1);
    assert!(!mcp.stderr().contains("zebrafish"));
}
