//! Files that the other programs wrote themselves, against what those programs say is in them.

use serde_json::{Value, json};

use super::{exported, fixture, import_twice};
use crate::testing::{Device, time};
use crate::{ImportOptions, Key, Link, State, Time, Verdict};

fn expected(folder: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(folder).join("expected.json")).unwrap()).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().filter(|items| !items.is_empty()).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn sorted(list: &Value) -> Vec<&str> {
    let mut texts: Vec<_> = list.as_array().unwrap().iter().map(text).collect();
    texts.sort_unstable();
    texts
}

fn instant(value: &Value) -> Option<Time> {
    value.as_str().map(time)
}

fn assert_memory_service_memories(device: &Device, expected: &Value) {
    let mut rated = 0;
    for row in items(&expected["memories"]) {
        let memory = device.get(text(&row["content_hash"])).unwrap();
        assert_eq!((memory.content.as_str(), memory.state()), (text(&row["content"]), State::Live));
        assert_eq!(memory.tags, sorted(&row["tags"]));
        assert_eq!(json!(memory.memory_type), row["memory_type"]);
        for (ours, name) in [(memory.created_at, "created_at"), (memory.updated_at, "updated_at")] {
            assert!((ours.seconds() - row[name].as_f64().unwrap()).abs() < 1e-5);
        }
        for (name, value) in row["metadata"].as_object().unwrap() {
            assert_eq!(&memory.metadata[name], value);
        }
        let verdict = row["metadata"]["user_rating"].as_i64().and_then(Verdict::from_rating);
        assert_eq!(memory.verdict(), verdict);
        rated += usize::from(verdict.is_some());
    }
    assert_eq!(rated, expected["counts"]["rated"]);
}

#[test]
fn mcp_memory_services_database_comes_over_whole() {
    let (device, expected) = (Device::new(1), expected("mcp-memory-service"));
    let report = import_twice(&device, &fixture("mcp-memory-service/memories.db"));
    assert_eq!((report.format, report.memories, report.links), ("mcp-memory-service", 30, 25));
    assert_memory_service_memories(&device, &expected);
    for row in items(&expected["memories"]) {
        let successors = device.get(text(&row["content_hash"])).unwrap().superseded_by;
        assert_eq!(json!(successors.first()), row["superseded_by"]);
    }
    let links = exported(&device, "link");
    for edge in items(&expected["edges"]) {
        let is_it = |it: &&Value| it["from"] == edge["source"] && it["to"] == edge["target"];
        let link = links.iter().find(is_it).unwrap();
        assert_eq!(
            (&link["type"], &link["strength"]),
            (&edge["relationship_type"], &edge["similarity"])
        );
        assert_eq!(link["metadata"]["connection_types"], edge["connection_types"]);
    }
    let deleted = Key::new(text(&expected["must_stay_deleted"][0]["content_hash"]));
    assert_eq!(device.trash().unwrap(), [deleted]);

    let before = device.exported();
    import_twice(&device, &fixture("mcp-memory-service/export.json"));
    assert_eq!(device.exported(), before);
}

#[test]
fn mcp_memory_services_export_comes_over_whole() {
    let device = Device::new(1);
    let report = import_twice(&device, &fixture("mcp-memory-service/export.json"));
    assert_eq!((report.format, report.memories), ("mcp-memory-service", 29));
    assert_memory_service_memories(&device, &expected("mcp-memory-service"));
}

fn assert_memorygraph_memories(device: &Device, expected: &Value, kept_fields: &[&str]) {
    for row in items(&expected["memories"]) {
        let memory = device.get(text(&row["id"])).unwrap();
        assert_eq!(
            json!([memory.content, memory.memory_type]),
            json!([row["content"], row["type"]])
        );
        assert_eq!(memory.tags, sorted(&row["tags"]));
        assert_eq!(Some(memory.created_at), instant(&row["created_at"]));
        assert_eq!(Some(memory.updated_at), instant(&row["updated_at"]));
        let metadata = json!(memory.metadata);
        for field in kept_fields {
            let [ours, theirs] = [&metadata, row].map(|it| it.pointer(field).unwrap_or_default());
            let is_same_time = field.ends_with("timestamp") || field.ends_with("accessed");
            assert!(ours == theirs || is_same_time && instant(ours) == instant(theirs), "{field}");
        }
        let path = row["context"]["project_path"].as_str();
        assert_eq!(memory.project(), path.and_then(|path| path.rsplit('/').next()));
    }
}

const EXPORTED_FIELDS: [&str; 8] = [
    "/title",
    "/summary",
    "/importance",
    "/confidence",
    "/context/project_path",
    "/context/languages",
    "/context/files_involved",
    "/context/additional_metadata",
];

#[test]
fn memorygraphs_databases_come_over_whole() {
    for folder in ["memorygraph", "memorygraph/v0.13"] {
        let (device, expected) = (Device::new(1), expected(folder));
        let report = import_twice(&device, &fixture(folder).join("memory.db"));
        assert_eq!((report.format, report.memories, report.links), ("memorygraph", 20, 25));
        let further = ["/effectiveness", "/usage_count", "/last_accessed", "/context/timestamp"];
        assert_memorygraph_memories(&device, &expected, &[&EXPORTED_FIELDS[..], &further].concat());

        let links = exported(&device, "link");
        for row in items(&expected["relationships"]) {
            let link = links.iter().find(|link| link["id"] == row["id"]).unwrap();
            for name in ["from", "to", "type", "context"] {
                assert_eq!(link[name], row[name], "{name}");
            }
            for name in ["valid_from", "valid_until", "recorded_at"] {
                assert_eq!(instant(&link[name]), instant(&row[name]), "{name}");
            }
            for name in ["confidence", "evidence_count", "success_rate"] {
                assert_eq!(link["metadata"][name].as_f64(), row[name].as_f64(), "{name}");
            }
            assert_eq!(link["strength"].as_f64(), row["strength"].as_f64());
            assert_eq!(link["metadata"]["invalidated_by"], row["invalidated_by"]);
            assert_eq!(link["invalidated_at"], link["valid_until"]);
            assert_eq!(instant(&link["metadata"]["created_at"]), instant(&row["created_at"]));
        }
        assert_eq!(
            device.find("exclusion")[0],
            "The database now refuses overlapping ranges for one kayak."
        );
    }
}

#[test]
fn memorygraphs_questions_about_time_get_the_right_answers() {
    let (device, queries) = (Device::new(1), &expected("memorygraph")["queries"]);
    device.import(&fixture("memorygraph/memory.db"), &()).unwrap();
    let ids = |links: Vec<Link>| links.into_iter().map(|link| json!(link.id)).collect::<Value>();
    for query in items(&queries["as_of"]) {
        let links =
            device.query_as_of(text(&query["memory_id"]), time(text(&query["as_of"])), None);
        assert_eq!(sorted(&ids(links.unwrap())), sorted(&query["relationship_ids"]));
    }
    for query in items(&queries["history"]) {
        let links = device.relationship_history(text(&query["memory_id"])).unwrap();
        assert_eq!(ids(links), query["relationship_ids_in_order"]);
    }
    for query in items(&queries["what_changed"]) {
        let changes = device.what_changed(time(text(&query["since"]))).unwrap();
        assert_eq!(sorted(&ids(changes.created)), sorted(&query["created"]));
        assert_eq!(sorted(&ids(changes.invalidated)), sorted(&query["invalidated"]));
    }
}

#[test]
fn memorygraphs_export_comes_over_whole_and_adds_no_link_to_its_database() {
    let (device, expected) = (Device::new(1), expected("memorygraph"));
    assert_eq!(import_twice(&device, &fixture("memorygraph/export.json")).format, "memorygraph");
    assert_memorygraph_memories(&device, &expected, &EXPORTED_FIELDS);
    let triple = |link: &Value| json!([link["from"], link["type"], link["to"]]);
    let mut triples: Vec<_> = exported(&device, "link").iter().map(triple).collect();
    triples.sort_by_key(Value::to_string);
    assert_eq!(triples, items(&expected["export_json"]["relationship_triples"]));

    let other = Device::new(2);
    import_twice(&other, &fixture("memorygraph/memory.db"));
    assert_eq!(import_twice(&other, &fixture("memorygraph/export.json")).unchanged, 40);
}

#[test]
fn the_reference_servers_graph_comes_over_whole() {
    let (device, expected) = (Device::new(1), expected("server-memory"));
    let report = import_twice(&device, &fixture("server-memory/memory.jsonl"));
    assert_eq!((report.format, report.memories, report.links), ("server-memory", 8, 8));
    for entity in items(&expected["entities"]) {
        let memory = device.get(text(&entity["name"])).unwrap();
        assert_eq!(json!(memory.memory_type), entity["entityType"]);
        assert_eq!(memory.content.lines().skip(1).collect::<Value>(), entity["observations"]);
    }
    let links = exported(&device, "link");
    for relation in items(&expected["relations"]) {
        let wanted = [&relation["from"], &relation["to"], &relation["relationType"]];
        assert!(links.iter().any(|it| [&it["from"], &it["to"], &it["type"]] == wanted));
    }
    for (query, names) in expected["search_nodes"].as_object().unwrap() {
        let hits = device.find(query);
        let found = hits.iter().map(|hit| hit.split(' ').next()).collect();
        assert_eq!(sorted(&found), sorted(names), "{query}");
    }
}

#[test]
fn a_filter_takes_its_memories_and_the_links_among_them() {
    let path = fixture("memorygraph/memory.db");
    let expected = expected("memorygraph");
    let by_project = |name: &str| ImportOptions { project: Some(name.into()), ..<_>::default() };
    let in_lantern: fn(&&Value) -> bool = |it| it["context"]["project_path"] == "/home/lantern";
    for (options, is_wanted) in [
        (by_project("lantern"), in_lantern),
        (by_project("/home/lantern"), in_lantern),
        (ImportOptions { tags: ["RACE"].into(), ..<_>::default() }, |it| {
            sorted(&it["tags"]).contains(&"race")
        }),
    ] {
        let device = Device::new(1);
        let report = device.import_with(&path, &options, &()).unwrap();
        let ids: Vec<_> =
            items(&expected["memories"]).iter().filter(is_wanted).map(|it| &it["id"]).collect();
        let among = |it: &&Value| ids.contains(&&it["from"]) && ids.contains(&&it["to"]);
        let links = items(&expected["relationships"]).iter().filter(among).count();
        assert!(links > 0);
        assert_eq!(
            exported(&device, "memory").iter().map(|it| &it["content_hash"]).collect::<Vec<_>>(),
            ids
        );
        assert_eq!((report.links, report.skipped), (links, 45 - ids.len() - links));
    }
}
