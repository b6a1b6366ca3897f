//! Migration between real servers.

use serde_json::{Value, json};

use crate::support::{BOLT_PASSWORD, BoltServer, Home, Mcp, Server, TOKEN, files_hold, fixture};

fn home_with(fixtures: &[&str]) -> Home {
    let home = Home::without_model().with("WAYBOOK_TOKEN", TOKEN);
    for name in fixtures {
        home.run(&["import", fixture(name).to_str().unwrap()]);
    }
    home.with("NEO4J_USERNAME", "root").with("NEO4J_PASSWORD", BOLT_PASSWORD)
}

fn admin(home: &Home) -> Mcp {
    Mcp::start(home, &["mcp", "--profile", "admin"])
}

fn discrepancies(home: &Home, target: &str) -> Value {
    let output = home.output(&["validate", "--to", target, "--json"]);
    let mut found: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(found["validation_passed"], output.status.success());
    found["discrepancies"].take()
}

#[test]
fn a_trip_through_every_backend_gives_the_same_export() {
    let (turso, cloud, bolt) = (Server::turso(), Server::ours(), BoltServer::start());
    let (memgraph, schema) = bolt.as_memgraph();
    let home = home_with(&[
        "every-field.jsonl",
        "mcp-memory-service/memories.db",
        "memorygraph/memory.db",
        "server-memory/memory.jsonl",
    ]);
    let end = Home::without_model();
    let stops = [
        ("sqlite", json!({})),
        ("turso", json!({"url": turso.url, "auth_token": TOKEN})),
        ("cloud", json!({"url": cloud.url})),
        ("neo4j", json!({"uri": bolt.uri, "user": "root", "password": BOLT_PASSWORD})),
        ("memgraph", json!({"uri": memgraph, "username": "root", "password": BOLT_PASSWORD})),
        ("sqlite", json!({"path": end.path().join("replica.db")})),
    ];
    let mut mcp = admin(&home);
    for [(from, source), (to, target)] in stops.array_windows() {
        let ends = json!({"source_backend": from, "source_config": source, "target_backend": to, "target_config": target});
        assert_eq!(mcp.json("validate_migration", ends.clone())["validation_passed"], false);
        for unchanged in [0, 123] {
            let report = mcp.json("migrate_database", ends.clone());
            let names = ["memories_migrated", "relationships_migrated", "unchanged", "warnings"];
            assert_eq!(
                json!(names.map(|name| &report[name])),
                json!([61, 62, unchanged, []]),
                "{to}"
            );
        }
        let found = mcp.json("validate_migration", ends);
        assert_eq!(
            (&found["discrepancies"], &found["success"]),
            (&json!([]), &json!(true)),
            "{to}"
        );
    }
    assert_eq!(end.run(&["export"]), home.run(&["export"]));
    assert_eq!(
        schema.try_iter().take(2).collect::<Vec<_>>(),
        ["CREATE CONSTRAINT ON (m:Memory) ASSERT m.id IS UNIQUE", "CREATE INDEX ON :Memory(id)"]
    );
    assert!(
        !files_hold(turso.folder.path(), "tandem") && !files_hold(cloud.folder.path(), "tandem")
    );
}

#[test]
fn changes_made_in_the_graph_are_found_and_replace_undoes_them() {
    let (mut bolt, home) = (BoltServer::start(), home_with(&["every-field.jsonl"]));
    let uri = bolt.uri.clone();
    home.run(&["migrate", "--to", &uri, "--dry-run"]);
    assert_eq!(bolt.query("MATCH (n) RETURN count(n)", json!({})), json!([[0]]));
    home.run(&["migrate", "--to", &uri]);
    let layout = "MATCH (m:Memory {id: 'summary'}) RETURN m.type, m.title, m.created_at";
    assert_eq!(
        bolt.query(layout, json!({})),
        json!([["general", "A summary", "1969-12-31T00:00:00.000000+00:00"]])
    );

    for change in [
        "MATCH (m:Memory {id: 'trashed'}) SET m.tags = ['box']",
        "MATCH ()-[r]->() WHERE r.id = 'ended' SET r.valid_from = '2025-01-01T00:00:01Z'",
        "MATCH ()-[r]->() WHERE r.id = 'inverted' DELETE r",
        "CREATE (:Memory {id: 'gone', content: 'Only there', created_at: '2025-01-01'}), (:Other {id: 'x'})",
    ] {
        bolt.query(change, json!({}));
    }
    let found = discrepancies(&home, &uri);
    let starts = [
        "memory trashed: tags",
        "memory gone is only",
        "link ended: valid_from",
        "link inverted is missing",
    ];
    assert_eq!(found.as_array().unwrap().len(), starts.len(), "{found}");
    assert!(
        starts.iter().enumerate().all(|(at, it)| found[at].as_str().unwrap().starts_with(it)),
        "{found}"
    );

    let report = home.json(&["migrate", "--to", &uri, "--replace"]);
    assert_eq!(discrepancies(&home, &uri), json!([]));
    let counts = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN count(DISTINCT n), count(r)";
    assert_eq!(bolt.query(counts, json!({})), json!([[5, 4]]));
    let restored = home_with(&[report["backup"].as_str().unwrap()]);
    assert!(restored.contents("live").contains(&"Only there".into()));
}

#[test]
fn a_graph_in_memorygraphs_own_layout_is_read() {
    let (mut bolt, home) = (BoltServer::start(), home_with(&[]));
    let node = |id| {
        json!({
            "id": id, "type": "solution", "title": "Lock", "content": format!("Text of {id}"), "tags": ["race"],
            "importance": 0.9, "created_at": "2025-01-02T09:00:00.001234+00:00",
            "context_project_path": "/home/tidepool", "context_languages": ["python"], "context_frameworks": "[]",
        })
    };
    bolt.query(
        "CREATE (a:Memory), (b:Memory) SET a = $a, b = $b CREATE (a)-[:SOLVES {id: 'r', strength: 0.6, \
         valid_from: datetime('2025-02-01T02:00:00+02:00'), recorded_at: '2025-02-03T10:00:00+00:00'}]->(b)",
        json!({"a": node("a"), "b": node("b")}),
    );
    home.run(&["migrate", "--from", &bolt.uri.replace("bolt", "neo4j")]);
    let [memory, _, link] = &home.exported()[..] else { panic!("{:?}", home.exported()) };
    let context =
        json!({"project_path": "/home/tidepool", "languages": ["python"], "frameworks": []});
    assert_eq!(
        memory["metadata"],
        json!({"title": "Lock", "importance": 0.9, "project": "tidepool", "context": context})
    );
    assert_eq!(
        json!([link["id"], link["type"], link["valid_from"]]),
        json!(["r", "SOLVES", "2025-02-01T00:00:00.000000Z"])
    );

    let refusal =
        home.fail(1, &["migrate", "--from", &bolt.uri, "--from-secret", "not-the-password"]);
    assert!(
        refusal.contains("refused the login") && !refusal.contains("not-the-password"),
        "{refusal}"
    );
}

#[test]
fn a_dry_run_and_a_reading_write_neither_a_key_nor_a_table() {
    let (turso, home) = (Server::turso(), home_with(&["every-field.jsonl"]));
    assert_eq!(home.json(&["migrate", "--to", &turso.url, "--dry-run"])["memories_migrated"], 3);
    assert_eq!(home.json(&["migrate", "--from", &turso.url])["memories_migrated"], 0);
    assert!(!home.path().join("sync.json").exists());
    assert!(!files_hold(turso.folder.path(), "waybook_"));

    home.run(&["migrate", "--to", &turso.url]);
    assert!(files_hold(turso.folder.path(), "waybook_"));
    home.run(&["sync", "init", &turso.url]);
    assert_eq!(
        home.run(&["export"]),
        std::fs::read_to_string(fixture("every-field.jsonl")).unwrap()
    );
}

#[test]
fn devices_that_sync_with_a_log_follow_a_migration_into_it() {
    let (cloud, device, home) = (Server::ours(), home_with(&[]), home_with(&["every-field.jsonl"]));
    device.add("On the device");
    device.run(&["sync", "init", &cloud.url]);
    assert!(home.fail(1, &["migrate", "--to", &cloud.url]).contains("another key"));

    let invite = device.run(&["sync", "invite"]);
    assert!(!home.run(&["migrate", "--to", &invite]).contains(invite.trim()));
    device.run(&["sync"]);
    assert_eq!(device.contents("live"), ["A summary\nof two lines", "On the device"]);

    let report = home.json(&["migrate", "--to", &invite, "--replace"]);
    device.run(&["sync"]);
    assert_eq!(device.exported(), home.exported());
    assert!(files_hold(
        std::path::Path::new(report["backup"].as_str().unwrap()).parent().unwrap(),
        "On the device"
    ));
    assert!(!home.path().join("sync.json").exists());
}

#[test]
fn no_failure_shows_a_credential() {
    const SECRET: &str = "wrong-secret-0123456789";
    let (mut cloud, home) = (Server::ours(), home_with(&[]).with("WAYBOOK_LOG", "trace"));
    let mut mcp = admin(&home);
    let mut refused = |backend: &str, config: Value, cause: &str| {
        let reply = mcp.refused(
            "migrate_database",
            json!({"target_backend": backend, "target_config": config}),
        );
        assert!(
            reply.contains(cause) && !(reply.clone() + &mcp.stderr()).contains(SECRET),
            "{reply}"
        );
    };
    let bolt = cloud.url.replace("http", "bolt");
    refused("cloud", json!({"url": cloud.url, "auth_token": SECRET}), "refused the token");
    refused("cloud", json!({"invite": format!("waybook1{SECRET}")}), "mistyped");
    refused("cloud", json!(format!("{{\"auth_token\": \"{SECRET}\"")), "give an object");
    refused(
        "neo4j",
        json!({"uri": bolt.replace("//", &format!("//root:{SECRET}@"))}),
        "separately",
    );
    refused("neo4j", json!({"uri": bolt, "pasword": SECRET}), "pasword");
    refused("sqlite", json!({}), "give a path");
    cloud.kill();
    refused("neo4j", json!({"uri": bolt, "password": SECRET}), "cannot be reached");
}
