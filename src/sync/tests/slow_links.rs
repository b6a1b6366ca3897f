//! What goes first on a link that carries little, and what others do meanwhile.

use parking_lot::Mutex;

use super::{pair, record_of, tag};
use crate::sync::known_of_log;
use crate::sync::test_log::{Fault, Faulty, TestLog};
use crate::testing::{Device, converge};
use crate::{Error, NewLink};

const BACKLOG: usize = 40;

fn add_backlog(device: &Device) {
    (0..BACKLOG).for_each(|number| drop(device.add(&format!("Backlog {number}"))));
}

/// It carries a few entries at a time, and `event` hears the number of each of its first requests.
fn slow_link<'a>(log: &'a TestLog, event: &'a (dyn Fn(usize) + Sync)) -> Faulty<'a> {
    let mut link =
        log.with_faults((0..200).map(|it| Fault::Meanwhile(Box::new(move || event(it)))));
    link.portion = 2000;
    link
}

fn bytes_in(log: &TestLog) -> usize {
    log.entries().iter().map(|entry| entry.body.len()).sum()
}

#[test]
fn a_backlog_is_sent_once_and_never_read_back_while_another_device_keeps_writing() {
    let (log, a, b, _) = pair();
    add_backlog(&b);
    let write = |request| {
        a.add(&format!("Meanwhile {request}"));
        a.try_sync(&log).unwrap();
    };
    let link = slow_link(&log, &write);
    assert_eq!(b.try_sync(&link).unwrap().pushed, BACKLOG);
    let (sent, received) = *link.traffic.lock();
    assert!(sent + received < bytes_in(&log));
    converge(&log, &[&a, &b]);
}

#[test]
fn a_record_that_another_device_keeps_writing_holds_up_no_other() {
    let (log, a, b, key) = pair();
    add_backlog(&b);
    tag(&b, &key, "from-b");
    let edit = |request| {
        tag(&a, &key, &format!("from-a-{}", request % 2));
        a.try_sync(&log).unwrap();
    };
    assert!(matches!(b.try_sync(&slow_link(&log, &edit)), Err(Error::Unfinished(_))));
    assert_eq!(a.health().unwrap().counts.memories, BACKLOG + 1);
    converge(&log, &[&a, &b]);
    assert_eq!(a.memory(&key).tags.len(), 3);
}

#[test]
fn an_erasure_and_then_a_fresh_write_go_before_a_backlog() {
    let (log, a, _, key) = pair();
    add_backlog(&a);
    let (erased, note, start) = (record_of(&a, &key), a.add("A note"), log.entries().len() - 1);
    a.erase(&[key.as_str()], false).unwrap();
    let mut link = log.with_faults([]);
    link.portion = 0;
    a.try_sync(&link).unwrap();
    let order = Vec::from_iter(log.entries()[start..][..2].iter().map(|entry| entry.record));
    assert_eq!(order, [erased, record_of(&a, &note)]);
}

#[test]
fn notes_pass_in_both_directions_during_a_long_pull() {
    let (log, a, b, key) = pair();
    add_backlog(&a);
    // This edit cannot go until the pull has ended.
    tag(&a, &key, "from-a");
    (0..BACKLOG).for_each(|number| drop(a.add(&format!("Later {number}"))));
    a.try_sync(&log).unwrap();
    let seen = Mutex::new(None);
    let write_and_look = |request| match request {
        2 => {
            b.add("From the slow one: heron");
            tag(&b, &key, "from-b");
            a.add("From the fast one: otter");
            a.try_sync(&log).unwrap();
        }
        10 => {
            a.try_sync(&log).unwrap();
            let is_pulling = b.health().unwrap().counts.memories < BACKLOG;
            *seen.lock() = Some((is_pulling, a.find("heron").len(), b.find("otter").len()));
        }
        _ => {}
    };
    b.try_sync(&slow_link(&log, &write_and_look)).unwrap();
    assert_eq!(*seen.lock(), Some((true, 1, 1)));
    converge(&log, &[&a, &b]);
}

#[test]
fn a_round_meets_the_erasure_of_what_it_has_just_linked() {
    let (log, a, b, key) = pair();
    let other = b.add("Bring a coat");
    b.link(&NewLink::new(key.as_str(), other.as_str())).unwrap();
    a.erase(&[key.as_str()], false).unwrap();
    let erase = Fault::Meanwhile(Box::new(|| drop(a.try_sync(&log))));
    b.try_sync(&log.with_faults([Fault::None, erase])).unwrap();
    let tombstones = log.entries().iter().filter(|entry| entry.body.len() < 64).count();
    assert_eq!((log.entries().len(), tombstones), (4, 3), "the key check is as small");
}

#[test]
fn a_round_ends_although_its_device_keeps_writing() {
    let (log, a, ..) = pair();
    let write = |request| drop(a.add(&format!("Meanwhile {request}")));
    assert!(a.try_sync(&slow_link(&log, &write)).unwrap().pushed < 20);
}

#[test]
fn a_process_that_wakes_after_another_took_over_moves_no_cursor() {
    let (log, a, b, key) = pair();
    let edit_and_sync = |name| {
        tag(&b, &key, name);
        b.try_sync(&log).unwrap();
    };
    edit_and_sync("first");
    let take_over = Fault::Afterwards(Box::new(|| {
        edit_and_sync("second");
        a.try_sync(&log).unwrap();
    }));
    assert!(matches!(a.try_sync(&log.with_faults([take_over])), Err(Error::Unfinished(_))));
    assert_eq!(a.storage().read(known_of_log).unwrap().head, log.head());
    assert_eq!(a.storage().read(|db| db.unpushed_count()).unwrap(), 0);
}

#[test]
fn a_refused_batch_is_not_sent_again_before_its_cause_has_been_read() {
    let (log, a, b, key) = pair();
    b.edit(&key, |update| drop(update.metadata.insert("notes".into(), "x".repeat(20_000).into())));
    let flood = |request| {
        if request == 1 {
            (0..5 * BACKLOG).for_each(|number| drop(a.add(&format!("Flood {number}"))));
            a.try_sync(&log).unwrap();
            tag(&a, &key, "from-a");
            a.try_sync(&log).unwrap();
        }
    };
    let link = slow_link(&log, &flood);
    assert_eq!(b.try_sync(&link).unwrap().pushed, 1);
    assert!(link.traffic.lock().0 < 70_000);
}
