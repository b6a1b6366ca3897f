//! What only a local file promises.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use waybook_protocol::{Appended, EntryId, Log, NewEntry, RecordId, SqlLog, Store};
use waybook_sql::{Database, params};

use crate::{entry, mark};

fn body(number: u32, repeats: u32) -> Vec<u8> {
    format!("<body {number:05}>").repeat(repeats as usize).into()
}

/// The numbers of the bodies of which any file in the folder holds a piece.
fn bodies_on_disk(folder: &Path) -> BTreeSet<u32> {
    let number = |piece: &[u8]| {
        str::from_utf8(piece.strip_prefix(b"<body ")?.strip_suffix(b">")?).ok()?.parse().ok()
    };
    let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    files.flat_map(|bytes| bytes.windows(12).filter_map(number).collect::<Vec<_>>()).collect()
}

#[test]
fn a_dropped_body_is_off_the_disk_when_the_append_returns() {
    let folder = tempfile::tempdir().unwrap();
    let log = SqlLog::open_file(&folder.path().join("log.db")).unwrap();
    log.append(None, &[NewEntry { body: body(1, 5000), ..entry(1) }]).unwrap();
    assert_eq!(bodies_on_disk(folder.path()), [1].into());
    log.append(Some(mark(1)), &[NewEntry { body: body(2, 1), ..entry(2) }]).unwrap();
    assert_eq!(bodies_on_disk(folder.path()), [2].into());
}

#[test]
fn a_scrub_removes_the_copies_that_rebalancing_left() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_file(&folder.path().join("log.db")).unwrap();
    let log = store.log("busy", u64::MAX);
    store.scrub().unwrap();

    let mut state = 1_u64;
    let mut below = |bound: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as u32 % bound
    };
    let (mut head, mut newest) = (None, HashMap::new());
    for first in (0..30_000).step_by(100) {
        let batch: HashMap<u32, u32> = (first..first + 100).map(|n| (below(2000), n)).collect();
        let mut batch = Vec::from_iter(batch);
        batch.sort_by_key(|&(_, number)| number);
        let entries = Vec::from_iter(batch.iter().map(|&(record, number)| NewEntry {
            id: EntryId(u128::from(number).to_be_bytes()),
            record: RecordId(u128::from(record).to_be_bytes()),
            body: body(number, 6 + below(120)),
        }));
        let Ok(Appended::Accepted(mark)) = log.append(head, &entries) else { panic!("refused") };
        head = Some(mark);
        newest.extend(batch);
    }
    let live = BTreeSet::from_iter(newest.into_values());
    assert!(bodies_on_disk(folder.path()).len() > live.len(), "this churn leaves no stray copy");
    store.scrub().unwrap();
    assert_eq!(bodies_on_disk(folder.path()), live);
}

#[test]
fn a_reader_delays_the_removal_but_not_the_append() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.db");
    let store = Store::open_file(&path).unwrap();
    let log = store.log("space", u64::MAX);
    log.append(None, &[NewEntry { body: body(1, 9), ..entry(1) }]).unwrap();

    let mut backup = Database::open(&path).unwrap();
    let outcome = backup.read(|sql| {
        sql.value::<u64>("SELECT count(*) FROM waybook_bodies", params![])?;
        Ok::<_, waybook_sql::Error>(log.append(Some(mark(1)), &[entry(2)]))
    });
    assert_eq!(outcome.unwrap(), Ok(Appended::Accepted(mark(2))));
    assert_eq!(bodies_on_disk(folder.path()), [1].into());
    store.scrub().unwrap();
    assert_eq!(bodies_on_disk(folder.path()), [].into());
}

#[test]
fn appends_during_a_scrub_are_all_kept() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_file(&folder.path().join("log.db")).unwrap();
    let logs = ["a", "b"].map(|space| store.log(space, u64::MAX));
    let mut newest = [HashMap::new(), HashMap::new()];
    let mut append = |number: u32| {
        let (space, record) = (number as usize % 2, RecordId([(number % 199) as u8; 16]));
        let id = EntryId(u128::from(number).to_be_bytes());
        let entries = [NewEntry { id, record, body: body(number, 1000) }];
        logs[space].append(logs[space].head().unwrap(), &entries).unwrap();
        newest[space].insert(record, entries[0].body.clone());
    };
    (0..400).for_each(&mut append);
    let last = std::thread::scope(|scope| {
        let scrubs = [(); 2].map(|()| scope.spawn(|| store.scrub().unwrap()));
        let is_running = |_: &u32| !scrubs.iter().all(|it| it.is_finished());
        (400..).take_while(is_running).inspect(|&number| append(number)).last()
    });
    assert!(last.is_some());
    for (log, newest) in logs.iter().zip(newest) {
        let entries = log.read(0, None).unwrap().entries.into_iter();
        assert!(HashMap::from_iter(entries.map(|it| (it.record, it.body))) == newest);
    }
}
