//! Arguments as clients send them, and the list of tools as clients read it.

use serde_json::{Value, json};

use crate::support::{Home, Mcp, assert_snapshot};

#[test]
fn tags_mean_the_same_however_they_are_spelled() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let spellings =
        [json!(["oak", "Elm"]), json!("oak, elm"), json!(["oak,elm"]), json!("[\"oak\",\"elm\"]")];
    let mut keys = vec![home.run(&["add", "by command", "--tags", "oak,elm"]).trim().to_owned()];
    for (number, tags) in spellings.iter().enumerate() {
        keys.push(mcp.store(json!({"content": format!("top {number}"), "tags": tags})));
        keys.push(
            mcp.store(json!({"content": format!("inner {number}"), "metadata": {"tags": tags}})),
        );
    }
    for key in &keys {
        assert_eq!(mcp.memory(key)["tags"], json!(["elm", "oak"]));
    }
    for tags in spellings {
        let filter = json!({"tags": tags, "tag_match": "all"});
        assert_eq!(mcp.search(filter.clone()).len(), keys.len());
        assert_eq!(mcp.json("memory_list", filter)["total"], keys.len());
    }
    assert_eq!(home.json(&["list", "--tag", "oak,elm", "--all-tags"])["total"], keys.len());
}

#[test]
fn values_of_every_kind_may_come_as_strings_or_null() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let metadata = "{\"pier\":4,\"type\":\"fact\"}";
    let key = mcp.store(json!({"content": "Ferry leaves at six", "metadata": metadata, "tags": null, "project": ""}));
    (1..5).for_each(|number| drop(mcp.add(&format!("ferry {number}"))));
    let memory = mcp.memory(&key);
    assert_eq!(
        (&memory["metadata"], &memory["memory_type"]),
        (&json!({"pier": 4}), &json!("fact"))
    );

    let lenient = json!({"query": "ferry", "limit": "3", "quality_boost": "0.5", "rerank": "False", "after": null});
    assert_eq!(mcp.search(lenient).len(), 3);
    mcp.call("memory_update", json!({"content_hash": key, "updates": "{\"archived\":\"true\"}"}));
    assert_eq!(mcp.memory(&key)["state"], "archived");
}

#[test]
fn a_bad_argument_is_an_error_that_names_it_and_changes_nothing() {
    let home = Home::without_model();
    let mut mcp = home.mcp();
    let key = mcp.store(json!({"content": "kept", "tags": ["keep"]}));
    let before = home.exported();
    for (tool, arguments, named) in [
        ("memory_store", json!({}), "content"),
        ("memory_store", json!({"content": " \u{1f}\n"}), "content"),
        ("memory_store", json!({"content": "x".repeat((1 << 20) + 1)}), "1 MiB"),
        ("memory_store", json!({"content": "x", "metadata": "{pier"}), "metadata"),
        ("memory_store", json!({"content": "x", "tags": [{"a": 1}]}), "tags"),
        ("memory_store", json!({"content": "x", "supersedes": "feedface"}), "feedface"),
        ("memory_store", json!({"content": "KEPT"}), "Duplicate content detected (exact match)"),
        ("memory_search", json!({"query": "x", "limit": "three"}), "limit"),
        ("memory_search", json!({"query": "x", "limit": 101}), "limit"),
        ("memory_search", json!({"query": "x".repeat(20_000)}), "16 KiB"),
        ("memory_search", json!({"query": "x", "mode": "fuzzy"}), "mode"),
        ("memory_search", json!({"query": "x", "time_expr": "marching band"}), "time_expr"),
        ("memory_search", json!({"query": "x", "summarize": true}), "summarize"),
        ("memory_list", json!({"page": 0}), "page"),
        ("memory_update", json!({"content_hash": key, "updates": {}}), "updates"),
        ("memory_update", json!({"content_hash": key, "updates": {"content": " "}}), "content"),
        ("memory_delete", json!({}), "filter"),
        (
            "memory_delete",
            json!({"tags": [], "before": "", "tag_match": "all", "store": "all"}),
            "filter",
        ),
        ("memory_delete", json!({"tags": ["keep"], "older_than": "2020-01-01"}), "older_than"),
        ("memory_delete", json!({"stale_days": 0}), "stale_days: it is not supported"),
        ("memory_consolidate", json!({"action": "undo", "run_id": "junk"}), "run_id"),
        ("memory_delete", json!({"content_hash": "feedface"}), "not found"),
        ("memory_graph", json!({"action": "link", "hash1": key}), "hash2"),
        ("memory_graph", json!({"action": "infer"}), "action"),
        ("memory_quality", json!({"action": "rate", "content_hash": key, "rating": 2}), "rating"),
        (
            "memory_consolidate",
            json!({"action": "retain", "decision_age_days": -1}),
            "decision_age_days",
        ),
        ("memory_harvest", json!({}), "Unknown tool"),
    ] {
        let error = mcp.refused(tool, arguments);
        assert!(error.starts_with("Error") && error.contains(named), "{tool}: {error}");
    }
    assert_eq!(home.exported(), before);
}

fn listed(home: &Home, profile: &str) -> Vec<Value> {
    let mut mcp = Mcp::start(home, &["mcp", "--profile", profile]);
    mcp.request("tools/list", json!({}))["tools"].as_array().unwrap().clone()
}

#[test]
fn the_default_tool_list_is_short_and_frozen() {
    let tools = Value::from(listed(&Home::without_model(), "extended"));
    assert!(tools.to_string().chars().count() <= 12_000, "{}", tools.to_string().chars().count());
    assert_snapshot("tools.json", &format!("{tools:#}\n"));
}

#[test]
fn every_schema_is_plain() {
    fn check(schema: &Value) {
        let keywords = ["type", "description", "enum", "items", "properties", "required"];
        assert!(
            schema.as_object().unwrap().keys().all(|key| keywords.contains(&&**key)),
            "{schema}"
        );
        if schema["type"].as_str().unwrap() == "array" {
            check(&schema["items"]);
        }
        schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(_, property)| check(property));
    }
    for tool in listed(&Home::without_model(), "admin") {
        assert_eq!(tool["inputSchema"]["type"], "object");
        check(&tool["inputSchema"]);
        assert!(
            ["readOnlyHint", "destructiveHint"]
                .iter()
                .all(|hint| tool["annotations"][hint].is_boolean())
        );
        assert!(tool.get("outputSchema").is_none());
    }
}

#[test]
fn a_tool_outside_the_profile_is_refused_under_any_name() {
    let home = Home::without_model().with("WAYBOOK_PROFILE", "core");
    assert_eq!(
        ["core", "extended", "admin"].map(|profile| listed(&home, profile).len()),
        [6, 12, 17]
    );
    let mut mcp = home.mcp();
    for name in
        ["memory_health", "check_database_health", "consolidate_old_memories", "what_changed"]
    {
        assert!(mcp.refused(name, json!({})).contains("--profile"), "{name}");
    }
    mcp.call("store_memory", json!({"content": "An old name works wherever its tool does"}));
}
