//! Many processes on one replica, and processes that start, end and die.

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
    home.import((0..3000).map(decision));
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
    let is_quoted = |key: &Value| {
        exported.iter().any(|it| {
            it["state"] == "live" && it["sources"].as_array().is_some_and(|it| it.contains(key))
        })
    };
    assert!(
        exported
            .iter()
            .filter(|it| it["state"] == "archived")
            .all(|it| is_quoted(&it["content_hash"]))
    );
    home.run(&["consolidate", "retain"]);
    assert_eq!(home.contents("archived").len(), 3000);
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
