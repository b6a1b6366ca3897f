//! What every `Log` promises. Each test gets two handles on one new log, as two devices have.

use std::thread;
use std::time::Duration;

use tempfile::tempdir;
use waybook_protocol::{
    Appended, EntryId, Known, Log, LogError, MAX_BODY_BYTES, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES,
    Mark, NewEntry, Page, RecordId, SqlLog,
};

use crate::support::{LONG, Server, TOKEN, Turso, entry, open, push, read_all};

type Test = fn(&dyn Log, &dyn Log);

fn on_a_file(test: Test) {
    let folder = tempdir().unwrap();
    let open = || SqlLog::open_file(&folder.path().join("log.db")).unwrap();
    test(&open(), &open());
}

fn on_turso(test: Test) {
    let turso = Turso::start();
    test(&*open(&turso.url(), ""), &*open(&turso.url(), ""));
}

fn on_our_server(test: Test) {
    let folder = tempdir().unwrap();
    let server = Server::on_folder(folder.path(), &[]);
    test(&*server.log(TOKEN), &*server.log(TOKEN));
}

fn on_two_instances(test: Test) {
    let turso = Turso::start();
    let (one, other) = (Server::on_turso(&turso), Server::on_turso(&turso));
    test(&*one.log(TOKEN), &*other.log(TOKEN));
}

macro_rules! on_every_log {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            on_every_log!(@ $test: on_a_file, on_turso, on_our_server, on_two_instances);
        }
    )*};
    (@ $test:ident: $($place:ident),*) => {$(
        #[test]
        fn $place() {
            super::$place(super::$test);
        }
    )*};
}

on_every_log!(
    entries_come_back_in_order,
    an_append_needs_the_current_head,
    an_append_needs_only_its_own_records_known,
    a_read_leaves_out_what_is_known_and_ends_where_it_is_told,
    a_new_entry_drops_the_old_body_but_not_its_mark,
    a_witness_from_another_history_disagrees,
    pages_are_bounded_in_entries,
    pages_are_bounded_in_bytes,
    an_append_past_a_limit_changes_nothing,
    racing_devices_lose_and_skip_nothing,
    waiting_ends_with_news_or_patience,
);

fn bodies(page: Page) -> Vec<(u64, Vec<u8>)> {
    page.entries.into_iter().map(|entry| (entry.position, entry.body)).collect()
}

fn entries_come_back_in_order(one: &dyn Log, other: &dyn Log) {
    assert_eq!(other.read(0, None).unwrap(), Page { entries: vec![], head: None, agrees: true });
    let entries = [entry(9, *b"\0\xff'--"), entry(2, ""), entry(5, "third")];
    let head = push(one, None, &entries);
    assert_eq!(head, Some(Mark { position: 3, id: entries[2].id }));

    let page = other.read(0, None).unwrap();
    assert_eq!((page.head, page.agrees), (head, true));
    let read = page.entries.iter().map(|entry| (entry.position, entry.record, &entry.body));
    assert!(read.eq(entries.iter().zip(1..).map(|(entry, at)| (at, entry.record, &entry.body))));
    assert_eq!(bodies(other.read(2, head).unwrap()), [(3, "third".into())]);
    for after in [3, u64::MAX] {
        assert_eq!(other.read(after, head).unwrap(), Page { entries: vec![], head, agrees: true });
    }
}

fn an_append_needs_the_current_head(one: &dyn Log, other: &dyn Log) {
    let stranger = |position| Some(Mark { position, id: EntryId([0; 16]) });
    assert_eq!(one.append(stranger(1), &[entry(1, "early")]), Ok(Appended::Behind));
    let first = push(one, None, &[entry(1, "first")]);
    let second = [entry(2, "second")];
    let head = push(one, first, &second);

    // This is the retry after a lost acknowledgement.
    assert_eq!(one.append(first, &second), Ok(Appended::Behind));
    for stale in [None, first, stranger(0), stranger(2), stranger(u64::MAX)] {
        assert_eq!(other.append(stale, &[entry(1, "stale")]), Ok(Appended::Behind));
    }
    let page = other.read(0, None).unwrap();
    assert_eq!(page.head, head);
    assert_eq!(bodies(page), [(1, "first".into()), (2, "second".into())]);
}

fn an_append_needs_only_its_own_records_known(one: &dyn Log, other: &dyn Log) {
    let first = push(one, None, &[entry(1, "first")]);
    push(one, first, &[entry(2, "unread"), entry(3, "read")]);
    let mut known = Known { after: 1, ahead: vec![], head: first };
    let append = |known: &Known, record| {
        let entries = [entry(9, ""), entry(record, "new")];
        match other.append_if_known(known, &entries).unwrap() {
            Appended::Accepted(head) => Some(head).inspect(|it| assert_eq!(it.id, entries[1].id)),
            Appended::Behind => None,
        }
    };
    assert_eq!([append(&known, 2), append(&known, 3)], [None; 2]);
    let head = append(&known, 1);
    assert_eq!(head.map(|it| it.position), Some(5));
    // This is the retry after a lost acknowledgement.
    assert_eq!(append(&known, 1), None);

    known.add(2, 5);
    let restored =
        Known { head: Some(Mark { position: 5, id: EntryId([0; 16]) }), ..known.clone() };
    assert_eq!([append(&known, 2), append(&restored, 3)], [None; 2]);
    let head = append(&known, 3);
    known.add(5, 7);
    push(one, head, &[NewEntry { record: RecordId::KEY_CHECK, ..entry(4, "key") }]);
    assert_eq!(append(&known, 4), None);
    let expected = [(2, "unread"), (5, "new"), (6, ""), (7, "new"), (8, "key")];
    assert_eq!(bodies(one.read(0, None).unwrap()), expected.map(|(at, body)| (at, body.into())));
}

fn a_read_leaves_out_what_is_known_and_ends_where_it_is_told(one: &dyn Log, other: &dyn Log) {
    let head = push(one, None, &Vec::from_iter((1..=9).map(|record| entry(record, [7; 1000]))));
    let known = Known { after: 1, ahead: vec![(2, 4), (6, 8)], head };
    let positions = |max_bytes| {
        Vec::from_iter(
            other.read_unknown(&known, max_bytes).unwrap().entries.iter().map(|it| it.position),
        )
    };
    assert_eq!([usize::MAX, 2999, 0].map(positions), [vec![2, 5, 6, 9], vec![2, 5], vec![2]]);
}

fn a_new_entry_drops_the_old_body_but_not_its_mark(one: &dyn Log, other: &dyn Log) {
    let entries = [entry(1, "old"), entry(2, "kept")];
    let head = push(one, None, &entries);
    push(other, head, &[entry(1, "new")]);
    let page = one.read(0, Some(Mark { position: 1, id: entries[0].id })).unwrap();
    assert!(page.agrees);
    assert_eq!(bodies(page), [(2, "kept".into()), (3, "new".into())]);
}

fn a_witness_from_another_history_disagrees(one: &dyn Log, other: &dyn Log) {
    let elsewhere = |position| Some(Mark { position, id: EntryId([0; 16]) });
    assert!(!other.read(1, elsewhere(1)).unwrap().agrees);
    let head = push(one, None, &[entry(1, "a"), entry(2, "b")]);
    for position in [0, 1, 2, 3, u64::MAX] {
        let page = other.read(position, elsewhere(position)).unwrap();
        assert_eq!((page.head, page.agrees), (head, false));
    }
}

fn pages_are_bounded_in_entries(one: &dyn Log, other: &dyn Log) {
    let full = Vec::from_iter((0..MAX_PAGE_ENTRIES as u32).map(|record| entry(record, "x")));
    let head = push(one, None, &full);
    let head = push(one, head, &full);
    push(one, head, &[entry(u32::MAX, "last")]);
    let page = other.read(0, None).unwrap();
    assert!(page.entries.iter().map(|entry| entry.position).eq(1001..=2000));
    assert_eq!(bodies(other.read(2000, None).unwrap()), [(2001, "last".into())]);
}

fn pages_are_bounded_in_bytes(one: &dyn Log, other: &dyn Log) {
    let half = MAX_PAGE_BYTES / 2;
    let mut head = None;
    for (size, record) in [MAX_BODY_BYTES, half, half, 1].into_iter().zip(0..) {
        head = push(one, head, &[entry(record, vec![7; size])]);
    }
    let sizes = |after| {
        Vec::from_iter(other.read(after, head).unwrap().entries.iter().map(|one| one.body.len()))
    };
    assert_eq!([sizes(0), sizes(1), sizes(3)], [vec![MAX_BODY_BYTES], vec![half, half], vec![1]]);
}

fn an_append_past_a_limit_changes_nothing(one: &dyn Log, other: &dyn Log) {
    for entries in [
        vec![],
        vec![entry(1, "twice"), entry(1, "twice")],
        vec![entry(1, vec![0; MAX_BODY_BYTES + 1])],
        vec![entry(1, vec![0; MAX_PAGE_BYTES]), entry(2, "x")],
        (0..=MAX_PAGE_ENTRIES as u32).map(|record| entry(record, "x")).collect(),
    ] {
        assert!(matches!(one.append(None, &entries), Err(LogError::Refused(_))));
    }
    assert_eq!(other.read(0, None).unwrap().head, None);
}

fn racing_devices_lose_and_skip_nothing(one: &dyn Log, other: &dyn Log) {
    thread::scope(|scope| {
        for (log, first) in [(one, 0), (other, 5), (one, 10), (other, 15)] {
            scope.spawn(move || {
                for record in first..first + 5 {
                    let entries = [entry(record, [record as u8])];
                    let head = || log.read(u64::MAX, None).unwrap().head;
                    while log.append(head(), &entries).unwrap() == Appended::Behind {}
                }
            });
        }
    });
    let mut entries = read_all(one);
    assert!(entries.iter().map(|entry| entry.position).eq(1..=20));
    entries.sort_by_key(|entry| entry.body[0]);
    assert!(entries.iter().map(|entry| entry.body[0]).eq(0..20));
}

fn waiting_ends_with_news_or_patience(one: &dyn Log, other: &dyn Log) {
    let brief = Duration::from_millis(100);
    assert_eq!(other.wait(None, brief), Ok(false));
    let head = thread::scope(|scope| {
        let waiter = scope.spawn(|| other.wait(None, LONG));
        thread::sleep(brief);
        let head = push(one, None, &[entry(1, "news")]);
        assert_eq!(waiter.join().unwrap(), Ok(true));
        head
    });
    assert_eq!(other.wait(head, Duration::ZERO), Ok(false));
    assert_eq!(other.wait(None, Duration::MAX), Ok(true));
    let restored = Some(Mark { position: 1, id: EntryId([0; 16]) });
    assert_eq!(other.wait(restored, Duration::ZERO), Ok(true));
}
