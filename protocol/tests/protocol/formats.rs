//! What released devices and servers depend on. A failure here calls for a new version of the
//! format, never for a new expectation.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use waybook_protocol::{
    Appended, DEFAULT_SPACE, Entry, Known, Log, LogError, Page, RecordId, SqlLog, Store, TokenHash,
    wire,
};
use waybook_sql::{Database, params};

use crate::{entry, mark};

const SCHEMA_1: &str = include_str!("../fixtures/schema-1.sql");

fn page() -> Page {
    let entry = Entry { position: 2, record: RecordId([7; 16]), body: b"sealed".into() };
    Page { entries: vec![entry], head: Some(mark(2)), agrees: true }
}

#[track_caller]
fn assert_frozen<T: Serialize + DeserializeOwned + PartialEq + Debug>(message: T, frozen: &str) {
    let bytes = hex::decode(frozen.replace([' ', '\n'], "")).unwrap();
    assert_eq!(hex::encode(wire::encode(&message).unwrap()), hex::encode(&bytes));
    assert_eq!(wire::decode(&bytes), Some(message));
    assert_eq!(wire::decode::<T>(&bytes[..bytes.len() - 1]), None);
    assert_eq!(wire::decode::<T>(&[&bytes[..], &[0]].concat()), None);
}

#[test]
fn version_1_of_the_wire_format_is_frozen() {
    assert_eq!(
        [wire::READ_PATH, wire::APPEND_PATH, wire::WAIT_PATH, wire::CONTENT_TYPE],
        ["/v1/read", "/v1/append", "/v1/wait", "application/vnd.waybook"]
    );
    assert_frozen(
        wire::Read { after: 300, witness: Some(mark(1)) },
        "ac02 01 01 01010101010101010101010101010101",
    );
    assert_frozen(
        page(),
        "01 02 07070707070707070707070707070707 06 7365616c6564
         01 02 02020202020202020202020202020202 01",
    );
    assert_frozen(
        wire::Append { head: None, entries: vec![entry(1)].into() },
        "00 01 01010101010101010101010101010101 07070707070707070707070707070707 06 7365616c6564",
    );
    assert_frozen(Appended::Accepted(mark(1)), "00 01 01010101010101010101010101010101");
    assert_frozen(Appended::Behind, "01");
    assert_frozen(wire::Wait { head: None, patience: Duration::new(25, 3) }, "00 19 03");
    assert_frozen(true, "01");
}

#[test]
fn version_2_of_the_wire_format_is_frozen() {
    assert_eq!([wire::READ_UNKNOWN_PATH, wire::APPEND_IF_KNOWN_PATH], ["/v2/read", "/v2/append"]);
    assert_eq!(wire::READ_ONLY_PATH, "/v2/read-only");
    let known = || Known { after: 300, ahead: vec![(400, 500)], head: Some(mark(1)) };
    let frozen = "ac02 01 9003 f403 01 01 01010101010101010101010101010101";
    assert_frozen(wire::ReadUnknown { known: known(), max_bytes: 5 }, &format!("{frozen} 05"));
    assert_frozen(
        wire::AppendIfKnown { known: known(), entries: vec![entry(1)].into() },
        &format!(
            "{frozen} 01 01010101010101010101010101010101 07070707070707070707070707070707 06 7365616c6564"
        ),
    );
}

fn run(path: &Path, script: &str) {
    Database::open(path).unwrap().write(|sql| sql.execute_script(script)).unwrap();
}

#[test]
fn a_database_of_schema_1_goes_on_working() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.db");
    run(&path, SCHEMA_1);

    let store = Store::open_file(&path).unwrap();
    assert_eq!(store.space_of(TokenHash([9; 32])).unwrap().unwrap(), DEFAULT_SPACE);
    let log = store.log(DEFAULT_SPACE, u64::MAX);
    assert_eq!(log.read(0, Some(mark(1))).unwrap(), page());
    assert_eq!(log.append(Some(mark(2)), &[entry(3)]).unwrap(), Appended::Accepted(mark(3)));
}

#[test]
fn a_new_database_has_schema_1() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.db"), folder.path().join("new.db"));
    run(&old, SCHEMA_1);
    SqlLog::open_file(&new).unwrap();
    let schema = |path| {
        let query = "SELECT coalesce(sql, name) FROM sqlite_master
                     UNION SELECT name || value FROM waybook_meta ORDER BY 1";
        Database::open(path).unwrap().read(|sql| sql.column::<String>(query, params![])).unwrap()
    };
    assert_eq!(schema(&new), schema(&old));
}

#[test]
fn a_newer_schema_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.db");
    let log = SqlLog::open_file(&path).unwrap();
    let newer = Some(LogError::NewerFormat(2));
    for change in ["UPDATE waybook_meta SET value = 2", "DROP TABLE waybook_bodies"] {
        run(&path, change);
        assert_eq!(log.read(0, None).err(), newer);
        assert_eq!(log.append(None, &[entry(1)]).err(), newer);
        assert_eq!(SqlLog::open_file(&path).err(), newer);
        assert_eq!(log.head(), Ok(None));
    }
}
