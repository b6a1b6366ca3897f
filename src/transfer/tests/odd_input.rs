use serde_json::{Value, json};
use waybook_sql::Database;

use super::{every_field, exported, files_in, fixture, import_text, import_twice};
use crate::testing::{Device, time};
use crate::{Key, State};

const OLD_SCHEMA: &str = "
    CREATE TABLE memories (id INTEGER PRIMARY KEY, content_hash TEXT, content TEXT, tags TEXT,
        memory_type TEXT, metadata TEXT, created_at REAL, updated_at REAL, created_at_iso TEXT)";

/// Runs SQL on a database that stays open, so that what it wrote is still in the write-ahead log.
fn live_database(folder: &tempfile::TempDir, script: &str) -> Database {
    let mut database = Database::open(&folder.path().join("source.db")).unwrap();
    database.write(|sql| sql.execute_script(script)).unwrap();
    database
}

#[test]
fn an_old_schema_with_odd_rows_is_read_from_its_log_and_left_untouched() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    let rows = r#"
        INSERT INTO memories VALUES
            (1, 'with-nul', 'a' || char(0) || 'b', '', NULL, '{"superseded_by": "bytes"}', 5, 6, NULL),
            (2, 'bytes', CAST(x'61ff' AS TEXT), '["x", 7]', '', 'not json', NULL, NULL, '2025-01-01T02:00:00+02:00'),
            (3, '', 'No hash', 'a, b,', 'note', '{"score": NaN, "cut": "\ud83d"}', 1735689600000, NULL, NULL),
            (4, 'undated', 'No date', NULL, NULL, NULL, NULL, NULL, NULL)"#;
    let _writer = live_database(&folder, &format!("{OLD_SCHEMA}; {rows}"));
    let before = files_in(folder.path());
    assert!(!before[&folder.path().join("source.db-wal")].is_empty());

    let report = import_twice(&device, &folder.path().join("source.db"));
    assert_eq!((report.memories, report.repaired), (4, 3));
    assert_eq!(files_in(folder.path()), before);
    let [nul, bytes, unhashed] =
        [Key::new("with-nul"), Key::new("bytes"), Key::of_content("No hash")]
            .map(|it| device.memory(&it));
    assert_eq!((nul.content.as_str(), &nul.superseded_by[0]), ("a\0b", &bytes.key));
    assert_eq!(
        json!([bytes.content, bytes.tags, bytes.metadata]),
        json!(["a\u{fffd}", ["7", "x"], {"metadata": "not json"}])
    );
    assert_eq!(
        json!([unhashed.tags, unhashed.metadata]),
        json!([["a", "b"], {"score": null, "cut": "\u{fffd}"}])
    );
    assert_eq!([bytes.created_at, unhashed.created_at], [time("2025-01-01"); 2]);
}

#[test]
fn a_closed_database_in_write_ahead_mode_gets_no_files_beside_it() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    let path = folder.path().join("memory.db");
    std::fs::copy(fixture("memorygraph/v0.13/memory.db"), &path).unwrap();
    let before = files_in(folder.path());
    import_twice(&device, &path);
    assert_eq!(files_in(folder.path()), before);
}

#[test]
fn a_memory_deleted_in_the_source_since_is_deleted_once() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    let (path, key) = (folder.path().join("source.db"), Key::new("later"));
    let row =
        "INSERT INTO memories (content_hash, content, created_at) VALUES ('later', 'Text', 5)";
    let mut source = live_database(&folder, &format!("{OLD_SCHEMA}; {row}"));
    import_twice(&device, &path);
    let delete = "ALTER TABLE memories ADD deleted_at; UPDATE memories SET deleted_at = 9";
    source.write(|sql| sql.execute_script(delete)).unwrap();
    import_twice(&device, &path);
    assert_eq!(device.memory(&key).state(), State::Trashed);
    device.restore(&["later"]).unwrap();
    import_twice(&device, &path);
    assert_eq!(device.memory(&key).state(), State::Live);
}

#[test]
fn an_early_memorygraph_file_keeps_its_dangling_parallel_and_self_links() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    let _writer = live_database(
        &folder,
        r#"CREATE TABLE nodes (id, label, properties, created_at);
        CREATE TABLE relationships (id, from_id, to_id, rel_type, properties, created_at);
        INSERT INTO nodes VALUES ('a', 'Memory', '{"title": "Only a title"}', '2025-01-02 09:00:00');
        INSERT INTO relationships VALUES
            ('1', 'a', 'a', '', '{"strength": 7}', '2025-01-02 09:00:00'),
            ('2', 'a', 'gone', 'SOLVES', '{"created_at": "2025-01-02T04:00:00-05:00"}', '2026-01-01'),
            ('3', 'a', 'gone', 'SOLVES', '', '2025-01-02T09:00:00')"#,
    );
    let report = import_twice(&device, &folder.path().join("source.db"));
    assert_eq!((report.memories, report.links, report.repaired), (1, 3, 2));
    assert_eq!(device.find("title"), ["Only a title"]);
    let links = exported(&device, "link");
    assert!(links.iter().all(|link| link["valid_from"] == "2025-01-02T09:00:00.000000Z"));
    assert_eq!(json!([links[0]["type"], links[0]["strength"]]), json!(["related", 1.0]));
}

#[test]
fn the_reference_servers_repeats_and_empty_names_lose_nothing() {
    let (device, file) = (Device::new(1), tempfile::NamedTempFile::new().unwrap());
    let entity = |name, seen| json!({"type": "entity", "name": name, "entityType": "", "observations": [seen, seen]});
    let relation = json!({"type": "relation", "from": "", "to": "nobody", "relationType": ""});
    let rows = [
        relation.clone(),
        entity("A", "one\u{2028}line"),
        entity("A", "two"),
        entity("", "three"),
        relation,
    ];
    std::fs::write(&file, rows.map(|row| row.to_string()).join("\n\n")).unwrap();
    assert_eq!(import_twice(&device, file.path()).repaired, 5);
    let found = ["line", "two", "three"].map(|word| device.find(word).concat());
    assert_eq!(
        found,
        ["A (entity)\none\u{2028}line", "A (entity)\ntwo", "(unnamed) (entity)\nthree"]
    );
    assert_eq!(device.relationship_history("(unnamed)").unwrap().len(), 1);
}

#[test]
fn a_text_edited_in_the_source_succeeds_the_old_one_and_takes_its_links() {
    let device = Device::new(1);
    let export = |content: &str, updated_at: &str| {
        let memory = json!({"id": "m", "title": "Ferry", "content": content, "created_at": "2025-01-01", "updated_at": updated_at});
        let link = json!({"from_memory_id": "m", "to_memory_id": "n", "type": "SOLVES"});
        json!({"relationships": [link], "memories": [memory]}).to_string()
    };
    let versions = [("at six", "2025-01-01"), ("At Six", "2025-01-02"), ("at seven", "2025-01-03")];
    for (content, updated_at) in versions {
        import_text(&device, export(content, updated_at)).unwrap();
        assert_eq!(device.find("ferry"), [content]);
    }
    for (content, updated_at) in versions {
        assert_eq!(import_text(&device, export(content, updated_at)).unwrap().unchanged, 2);
    }
    let memories = exported(&device, "memory");
    let newest = memories.iter().find(|it| it["content"] == "at seven").unwrap();
    assert_eq!((memories.len(), &*device.get("m").unwrap().content), (2, "At Six"));
    assert_eq!(
        device.relationship_history(newest["content_hash"].as_str().unwrap()).unwrap().len(),
        1
    );
}

#[test]
fn however_json_was_saved_it_gives_the_same() {
    let clean = every_field();
    let rows: Vec<Value> = clean.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}My memories\r\n\r\n{}\u{1a}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        rows.iter().map(|row| format!("{row:#}\n")).collect(),
        format!("{:#}", json!(rows)),
    ];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let device = Device::new(1);
        assert_eq!(import_text(&device, saved).unwrap().rejections, []);
        assert_eq!(device.exported(), clean);
    }
}

#[test]
fn a_bad_row_is_named_and_spoils_no_other() {
    let device = Device::new(1);
    let long = json!({"content": "x".repeat(crate::limits::REQUEST_BYTES)}).to_string();
    let rows = [
        r#"{"content": "First"}"#,
        r#"{"content": "When?", "created_at": "01/02/2024"}"#,
        "7",
        &long,
        r#"{"content": "Last"}"#,
    ];
    for text in [rows.join("\n"), format!("[{}]", rows.join(",\n"))] {
        let report = import_text(&device, text).unwrap();
        assert_eq!((report.memories, report.rejected), (2, 3));
        for (rejection, (line, cause)) in
            report.rejections.iter().zip([(2, "01/02/2024"), (3, "object"), (4, "8 MiB")])
        {
            assert!(
                rejection.place.starts_with(&format!("line {line}"))
                    && rejection.reason.contains(cause),
                "{rejection:?}"
            );
        }
    }
}

#[test]
fn a_file_of_another_kind_or_cut_short_is_an_error_that_says_so() {
    let (device, folder) = (Device::new(1), tempfile::tempdir().unwrap());
    drop(live_database(&folder, "CREATE TABLE recipes (name)"));
    let database = std::fs::read(fixture("memorygraph/memory.db")).unwrap();
    for (bytes, cause) in [
        (Vec::new(), "no export"),
        (b"name,age\nAda,36".into(), "no export"),
        (br#"{"name": "a package"}"#.into(), "no export"),
        (br#"{"memories": [{"content": "Cut"#.into(), "cut off"),
        (std::fs::read(folder.path().join("source.db")).unwrap(), "neither Waybook"),
        (database[..5000].into(), "damaged"),
    ] {
        let error = import_text(&device, bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
