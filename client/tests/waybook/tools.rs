//! The tools' replies, which mcp-memory-service's users parse.

use serde_json::{Value, json};

use crate::support::{Home, Mcp, hashes};

#[test]
fn replies_keep_their_first_lines_and_keys() {
    let home = Home::new();
    let mut mcp = home.mcp();
    assert_eq!(mcp.handshake["serverInfo"]["name"], "waybook");
    assert_eq!(
        mcp.call("memory_search", json!({"query": "ferry"})),
        "No memories found for query: 'ferry'"
    );
    let key = mcp.store(json!({"content": "Hello World", "tags": ["b", "a"], "agent_id": "scout"}));
    assert_eq!(key, "b94d27b9934d3e08a52e52d7da7dabfac484efe37a5380ee9088f7ace2efcde9");
    let update = json!({"content_hash": key, "updates": {"created_at": 1_700_000_000.5, "mood": "good"}, "preserve_timestamps": false});
    assert_eq!(
        mcp.call("memory_update", update),
        "Successfully updated memory metadata. Updated fields: created_at, custom_metadata, updated_at"
    );

    let reply = mcp.call("memory_search", json!({"query": "hello", "include_debug": true}));
    let start = format!(
        "Found 1 memories (mode: hybrid) for query: 'hello'\n\n1. Hello World\n   Hash: {key}\n   \
         Created: 2023-11-14T22:13:20.500000Z [a, b]\n   Score: 0."
    );
    assert!(
        reply.starts_with(&start) && reply.contains("Debug: semantic similarity 0."),
        "{reply}"
    );

    let list = mcp.json("memory_list", json!({}));
    let numbers =
        ["page", "page_size", "total", "total_pages", "has_more"].map(|name| list[name].clone());
    assert_eq!(json!(numbers), json!([1, 20, 1, 1, false]));
    let memory = &list["memories"][0];
    assert_eq!(
        (&memory["created_at"], &memory["agent_id"]),
        (&json!(1_700_000_000.5), &json!("scout"))
    );
    assert_eq!(
        (&memory["memory_type"], &memory["metadata"]["mood"]),
        (&json!("note"), &json!("good"))
    );

    let health = mcp.json("memory_health", json!({}));
    assert_eq!(
        (&health["validation"]["status"], &health["statistics"]["total_memories"]),
        (&json!("healthy"), &json!(1))
    );
    let deletes = [
        json!({"tags": ["a"], "dry_run": true}),
        json!({"tags": ["z"]}),
        json!({"content_hash": key}),
    ];
    assert_eq!(
        deletes.map(|arguments| mcp.call("memory_delete", arguments)),
        [
            format!("Would delete 1 memories\n\nWould delete 1 memories\nHashes: {key}"),
            "Successfully deleted 0 memories matching 1 tag(s)\n\nDeleted 0 memories".into(),
            format!("Successfully deleted memory {key}\n\nDeleted 1 memories"),
        ]
    );
    assert!(mcp.refused("memory_delete", json!({"content_hash": key})).contains("already deleted"));
    mcp.call("memory_update", json!({"content_hash": key, "updates": {"deleted": false}}));
    assert_eq!(mcp.search(json!({})), [key]);
}

#[test]
fn filters_without_a_query_give_the_newest_first_and_stores_stay_apart() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let [old, new] =
        ["old", "new"].map(|content| mcp.store(json!({"content": content, "tags": ["trip"]})));
    let work = mcp.store(json!({"content": "work", "tags": ["trip"], "store": "work"}));
    let bare = mcp.add("bare");
    assert_eq!(mcp.search(json!({"tags": ["trip"]})), [&*new, &old]);
    assert_eq!(mcp.search(json!({"tags": ["trip"], "store": "all"})), [&*work, &new, &old]);
    assert_eq!(mcp.search(json!({"store": "work"})), [work]);
    assert_eq!(mcp.search(json!({"tags": ["untagged"]})), [bare]);
}

#[test]
fn a_correction_is_named_and_then_replaces_the_old_fact() {
    let home = Home::new();
    let mut mcp = home.mcp();
    let bergen = mcp.add("Ida lives in Bergen");
    assert!(
        mcp.call("memory_store", json!({"content": "Ida lives in Porto"}))
            .contains(&format!("of {bergen}"))
    );
    let porto = mcp.store(json!({"content": "Ida lives in Porto", "supersedes": bergen}));
    assert_eq!(mcp.search(json!({"query": "where does Ida live?"})), [&*porto]);
    assert!(
        mcp.call("memory_search", json!({"query": "Ida", "include_superseded": true}))
            .contains(&format!("Superseded by: {porto}"))
    );

    let reply = mcp.call(
        "memory_update",
        json!({"content_hash": bergen, "updates": {"content": "Ida lives in Oslo"}}),
    );
    assert!(
        reply.starts_with("Versioned update successful. New hash: ")
            && reply.contains(&format!("parent hash: {bergen}."))
    );
    assert!(
        mcp.call("memory_search", json!({"query": "Ida"})).contains(&format!("Conflict: {porto}"))
    );
}

#[test]
fn a_text_that_looks_like_a_credential_gets_a_warning_without_being_repeated() {
    let reply = Home::without_model()
        .mcp()
        .call("memory_store", json!({"content": "postgres://app:hunter2@db/app"}));
    assert!(reply.contains("credential") && !reply.contains("hunter2"), "{reply}");
}

#[test]
fn replies_are_bounded_and_keep_every_hash_and_the_best_passage() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let filler = "The harbor was calm and grey all day. ".repeat(520);
    let keys = Vec::from_iter(
        (0..30).map(|number| mcp.add(&format!("{filler}Spring tides peak at {number}. {filler}"))),
    );
    for (limit, arguments) in [(16_000, json!({})), (4000, json!({"max_response_chars": 4000}))] {
        let mut arguments = arguments;
        (arguments["query"], arguments["limit"]) = ("tides".into(), 30.into());
        let reply = mcp.call("memory_search", arguments);
        assert!(reply.chars().count() <= limit && reply.contains("Truncated"), "{reply}");
        assert_eq!((hashes(&reply).len(), reply.matches("Spring tides").count()), (30, 30));
    }
    assert!(
        mcp.call("memory_search", json!({"query": "tides", "max_response_chars": 10}))
            .chars()
            .count()
            <= 10
    );
    assert!(mcp.call("memory_list", json!({})).chars().count() <= 16_000);
    assert_eq!(
        mcp.memory(&keys[0])["content"],
        format!("{filler}Spring tides peak at 0. {filler}")
    );
}

#[test]
fn a_day_is_the_users_day_through_every_interface() {
    let home = Home::without_model().with("TZ", "Asia/Tokyo");
    let mut mcp = home.mcp();
    let key = mcp.add("Just after midnight");
    mcp.call(
        "memory_update",
        json!({"content_hash": key, "updates": {"created_at_iso": "2025-03-03T00:30:00"}}),
    );
    assert_eq!(home.exported()[0]["created_at"], "2025-03-02T15:30:00.000000Z");
    for (day, next, expected) in [("2025-03-03", "2025-03-04", 1), ("2025-03-02", "2025-03-03", 0)]
    {
        let counts = [
            mcp.search(json!({"query": "midnight", "time_expr": day})).len(),
            mcp.search(json!({"after": day, "before": next})).len(),
            hashes(&mcp.call("recall_by_timeframe", json!({"start_date": day, "end_date": day})))
                .len(),
            usize::from(
                mcp.call("memory_delete", json!({"after": day, "before": next, "dry_run": true}))
                    .contains(&key),
            ),
            home.run(&["search", "midnight", "--when", day]).lines().count(),
        ];
        assert_eq!(counts, [expected; 5], "{day}");
    }
}

#[test]
fn links_are_made_followed_ended_and_asked_about_in_time() {
    let home = Home::without_model();
    let mut mcp = Mcp::start(&home, &["mcp", "--profile", "admin"]);
    let [fix, bug] = ["The fix", "The bug"].map(|content| mcp.add(content));
    let mut graph = |mut arguments: Value| {
        (arguments["hash"], arguments["hash1"], arguments["hash2"]) =
            (json!(fix), json!(fix), json!(bug));
        mcp.json("memory_graph", arguments)
    };
    graph(
        json!({"action": "link", "rel_type": "fixes", "strength": 0.8, "context": "why", "valid_from": "2025-01-01"}),
    );
    let edge = json!({"source": fix, "target": bug, "relationship_type": "fixes", "similarity": 0.8, "context": "why"});
    assert_eq!(graph(json!({"action": "subgraph"}))["edges"], json!([edge]));
    graph(json!({"action": "unlink", "valid_until": "2025-06-01"}));
    assert_eq!(graph(json!({"action": "path"}))["path"], Value::Null);
    assert_eq!(
        graph(json!({"action": "connected", "as_of": "2025-03-01"}))["connected"][0]["hash"],
        bug
    );

    let history = mcp.json("get_relationship_history", json!({"memory_id": bug}));
    assert_eq!(history["relationships"][0]["valid_until"], "2025-06-01T00:00:00.000000Z");
    assert_eq!(mcp.json("query_as_of", json!({"memory_id": bug, "as_of": "2025-03-01"})), history);
    assert_eq!(home.json(&["history", &bug[..8]]), history);
    let changes = mcp.json("what_changed", json!({"since": "yesterday"}));
    assert_eq!(
        (&changes["created"], &changes["invalidated"]),
        (&history["relationships"], &history["relationships"])
    );
    assert_eq!(home.json(&["changes", "--since", "yesterday"]), changes);
}

#[test]
fn statistics_count_what_really_happened() {
    let home = Home::new();
    let mut mcp = home.mcp();
    mcp.add("Tides turn at noon");
    ["tides", "tides", "noon"]
        .into_iter()
        .for_each(|query| drop(mcp.search(json!({"query": query}))));
    let stats = mcp.json("memory_stats", json!({}));
    let counts = [
        &stats["total_calls"],
        &stats["service_cache"]["hits"],
        &stats["service_cache"]["misses"],
        &stats["storage_cache"]["size"],
    ];
    assert_eq!(json!(counts), json!([4, 1, 2, 1]));
    assert!(stats["performance"]["memory_search"]["p50_ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_long_call_reports_growing_progress_and_can_be_cancelled() {
    let home = Home::without_model();
    let decision = |number| json!({"content": format!("Decision {number}"), "memory_type": "decision", "created_at": "2024-01-05"});
    home.import((0..3000).map(decision));
    let mut mcp = home.mcp();
    let call = json!({"name": "consolidate_old_memories", "arguments": {}, "_meta": {"progressToken": "run"}});
    let id = mcp.begin("tools/call", call.clone());
    assert_eq!(mcp.receive()["params"]["progressToken"], "run");
    mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}).to_string());

    // The second run waits for the first, and finds work left only if that was stopped.
    mcp.request("ping", json!({}));
    let mut again = call;
    again["_meta"]["progressToken"] = "again".into();
    assert!(
        mcp.request("tools/call", again)["structuredContent"]["totals"]["decisions"]
            .as_u64()
            .unwrap()
            > 0
    );
    let of_second = mcp
        .notifications
        .iter()
        .map(|it| &it["params"])
        .filter(|it| it["progressToken"] == "again");
    let progress = Vec::from_iter(of_second.map(|it| it["progress"].as_f64().unwrap()));
    assert!(!progress.is_empty() && progress.is_sorted_by(|a, b| a < b), "{progress:?}");
    assert_eq!(home.contents("archived").len(), 3000);
}
