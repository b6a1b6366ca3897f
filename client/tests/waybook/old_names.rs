//! Each old name, by its effect.

use serde_json::{Value, json};

use crate::support::{Home, Mcp, hashes};

/// Calls an old name, and checks its warning.
#[track_caller]
fn old(mcp: &mut Mcp, name: &str, arguments: Value) -> String {
    let reply = mcp.call(name, arguments);
    let warning = format!(
        "WARNING: Tool '{name}' is deprecated and will be removed in a future version. Use 'memory_"
    );
    assert!(mcp.stderr().contains(&warning), "{name}");
    reply
}

fn data(reply: String) -> Value {
    serde_json::from_str(&reply[reply.find('{').unwrap()..]).unwrap()
}

/// "tide 1" to "tide 7", from noon on the first seven days of January 2024.
fn week_of_tides() -> (Home, Mcp) {
    let home = Home::without_model();
    let tags = ["a", "b", "a,b", "c", "c", "d", "d"];
    let tide = |day: usize| json!({"content": format!("tide {day}"), "tags": tags[day - 1], "created_at": format!("2024-01-0{day}T12:00:00Z")});
    home.import((1..=7).map(tide));
    let mcp = home.mcp();
    (home, mcp)
}

/// The days of the tides that a reply names, in order.
fn days(reply: &str) -> String {
    let mut days = Vec::from_iter(
        reply
            .split("tide ")
            .skip(1)
            .filter_map(|it| it.chars().next().filter(char::is_ascii_digit)),
    );
    days.sort_unstable();
    days.into_iter().collect()
}

#[test]
fn the_six_deletes() {
    let first = waybook_core::Key::of_content("tide 1");
    for (name, arguments, deleted) in [
        ("delete_memory", json!({"content_hash": first}), "1"),
        ("delete_by_tag", json!({"tag": "a"}), "13"),
        ("delete_by_tags", json!({"tags": ["a", "b"]}), "123"),
        ("delete_by_all_tags", json!({"tags": ["a", "b"]}), "3"),
        (
            "delete_by_timeframe",
            json!({"start_date": "2024-01-02", "end_date": "2024-01-04"}),
            "234",
        ),
        (
            "delete_by_timeframe",
            json!({"start_date": "2024-01-02", "end_date": "2024-01-04", "tag": "b"}),
            "23",
        ),
        ("delete_before_date", json!({"before_date": "2024-01-03"}), "12"),
    ] {
        let (home, mut mcp) = week_of_tides();
        mcp.refused("delete_before_date", json!({"tag": "a"}));
        old(&mut mcp, name, arguments);
        assert_eq!(days(&home.contents("trashed").concat()), deleted, "{name}");
    }
}

#[test]
fn the_six_searches_and_two_lists() {
    let (_home, mut mcp) = week_of_tides();
    let today = mcp.add("tide 8");
    for (name, arguments, found) in [
        ("recall_memory", json!({"query": "tides between 2024-01-02 and 2024-01-03"}), "23"),
        ("recall_memory", json!({"query": "today"}), "8"),
        (
            "recall_by_timeframe",
            json!({"start_date": "2024-01-06", "end_date": "2024-01-07"}),
            "67",
        ),
        ("exact_match_retrieve", json!({"content": "IDE 4"}), "4"),
        ("search_by_tag", json!({"tags": ["c"]}), "45"),
        ("search_by_tag", json!({"tag": "d"}), "67"),
        ("list_memories", json!({"page": 2, "page_size": 3}), "345"),
    ] {
        assert_eq!(days(&old(&mut mcp, name, arguments)), found, "{name}");
    }
    for name in ["retrieve_memory", "recall_memory", "debug_retrieve"] {
        let replies = [json!({"query": "tide"}), json!({"query": "tide", "n_results": 2})]
            .map(|it| old(&mut mcp, name, it));
        assert_eq!(replies.each_ref().map(|reply| hashes(reply).len()), [5, 2], "{name}");
        assert_eq!(replies[0].contains("Debug:"), name == "debug_retrieve");
    }
    let last = mcp.search(json!({"query": "tide"})).pop().unwrap();
    assert_ne!(last, today);
    mcp.call("memory_quality", json!({"action": "rate", "content_hash": last, "rating": "1"}));
    assert_eq!(
        hashes(&old(&mut mcp, "retrieve_with_quality_boost", json!({"query": "tide"})))[0],
        last
    );
    assert_ne!(
        hashes(&old(
            &mut mcp,
            "retrieve_with_quality_boost",
            json!({"query": "tide", "quality_weight": 0})
        ))[0],
        last
    );
}

#[test]
fn the_five_renames_and_three_quality_names() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    old(
        &mut mcp,
        "store_memory",
        json!({"content": "low tide", "metadata": {"tags": "sea", "type": null}}),
    );
    let key = mcp.search(json!({"tags": ["sea"]})).remove(0);
    old(
        &mut mcp,
        "update_memory_metadata",
        json!({"content_hash": key, "updates": {"tags": ["shore"]}}),
    );
    mcp.store(json!({"content": "low  tide", "tags": ["twin"]}));
    old(&mut mcp, "cleanup_duplicates", json!({}));
    assert_eq!(mcp.memory(&key)["tags"], json!(["shore", "twin"]));
    assert_eq!(
        data(old(&mut mcp, "check_database_health", json!({})))["statistics"]["total_memories"],
        1
    );
    assert_eq!(
        data(old(&mut mcp, "get_cache_stats", json!({})))["performance"]["memory_store"]["calls"],
        2
    );

    let rated = old(
        &mut mcp,
        "rate_memory",
        json!({"content_hash": key, "rating": 1, "feedback": "right"}),
    );
    assert!(rated.contains("New quality score: 0.900 (was 0.500)"));
    let quality = data(old(&mut mcp, "get_memory_quality", json!({"content_hash": key})));
    assert_eq!(
        json!([quality["quality_score"], quality["user_feedback"], quality["access_count"]]),
        json!([0.9, "right", 1])
    );
    mcp.add("unrated");
    assert!(
        old(&mut mcp, "analyze_quality_distribution", json!({"min_quality": 0.6}))
            .contains("Total Memories: 1\n")
    );
}

#[test]
fn the_three_graph_names_and_two_ingest_names() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let [a, b, c] = ["a", "b", "c"].map(|content| mcp.add(content));
    home.run(&["link", &a, &b]);
    home.run(&["link", &b, &c]);
    assert_eq!(
        data(old(&mut mcp, "find_connected_memories", json!({"hash": a, "max_hops": 1})))["count"],
        1
    );
    assert_eq!(
        data(old(&mut mcp, "find_shortest_path", json!({"hash1": a, "hash2": c})))["path"],
        json!([a, b, c])
    );
    assert_eq!(data(old(&mut mcp, "get_memory_subgraph", json!({"hash": a})))["edge_count"], 2);

    std::fs::create_dir(home.file("docs")).unwrap();
    std::fs::write(home.file("one.txt"), "Puffins nest on the cliff").unwrap();
    std::fs::write(home.file("docs/two.md"), "Seals rest on the sandbank").unwrap();
    old(&mut mcp, "ingest_document", json!({"file_path": home.file("one.txt"), "tags": ["one"]}));
    old(
        &mut mcp,
        "ingest_directory",
        json!({"directory_path": home.file("docs"), "tags": ["two"]}),
    );
    assert_eq!(mcp.search(json!({"query": "puffins", "tags": ["one"]})).len(), 1);
    assert_eq!(mcp.search(json!({"query": "seals", "tags": ["two"]})).len(), 1);
}

#[test]
fn the_seven_consolidation_names_and_that_of_metis() {
    let home = Home::without_model();
    let dated = |content: &str, memory_type| json!({"content": content, "memory_type": memory_type, "created_at": "2020-01-05"});
    let monthly = || json!({"time_horizon": "monthly"});
    let mut mcp = home.mcp();
    for name in ["consolidate_memories", "trigger_consolidation"] {
        home.import([dated(name, "note")]);
        assert!(
            old(&mut mcp, "consolidation_recommendations", monthly())
                .starts_with("Recommendation: run monthly")
        );
        assert!(old(&mut mcp, name, monthly()).contains("Memories Archived: 1"));
        assert!(home.contents("archived").contains(&name.to_owned()));
    }
    assert!(
        old(&mut mcp, "consolidation_status", json!({}))
            .contains("Archived: 2\nSummaries: 0\nRuns: 2")
    );

    old(&mut mcp, "pause_consolidation", monthly());
    assert!(old(&mut home.mcp(), "scheduler_status", json!({})).contains("monthly: paused"));
    old(&mut mcp, "resume_consolidation", json!({}));
    assert!(!old(&mut mcp, "scheduler_status", json!({})).contains("paused"));

    home.import([dated("We chose tea", "decision"), dated("We chose cups", "decision")]);
    for (arguments, archived) in
        [(json!({"dry_run": true}), 2), (json!({"decision_age_days": 99_999}), 2), (json!({}), 4)]
    {
        old(&mut mcp, "consolidate_old_memories", arguments);
        assert_eq!(home.contents("archived").len(), archived);
    }
}
