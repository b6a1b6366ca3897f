//! A rekey that is cut off, undone by a restore, or short of room, and the guard on joining.

use waybook_protocol::LogError;

use super::{pair, tag};
use crate::Error;
use crate::ambient::Ambient;
use crate::record::RecordId;
use crate::sync::test_log::{Fault, TestLog};
use crate::sync::{Keyring, SealingKey, entry};
use crate::testing::{Device, converge, keys};

fn rotated() -> Keyring {
    let mut keys = keys();
    keys.rotate(SealingKey([5; 32]));
    keys
}

/// What a device gets that joins with the new key.
fn exported_by_newcomer(log: &TestLog) -> String {
    let newcomer = Device::new(9);
    newcomer.engine(log, &Keyring::new(rotated().key)).round().unwrap();
    newcomer.exported()
}

fn is_resealed(log: &TestLog) -> impl Iterator<Item = bool> {
    log.entries().into_iter().map(|entry| entry::open(&keys(), &entry).is_err())
}

#[test]
fn a_rekey_that_is_cut_off_is_finished_by_the_next_round_and_shuts_out_the_old_key() {
    let (log, a, lost, key) = pair();
    let after_the_check = log.with_faults([Fault::None, Fault::None, Fault::Unreachable]);
    assert!(a.engine(&after_the_check, &rotated()).round().is_err());
    assert_eq!(after_the_check.traffic.lock().1, 0, "it read the log again");

    tag(&lost, &key, "thief");
    assert!(matches!(lost.try_sync(&log), Err(Error::WrongKey)));
    a.engine(&log, &rotated()).round().unwrap();
    assert!(is_resealed(&log).all(|it| it));
    assert_eq!(exported_by_newcomer(&log), a.exported());
}

#[test]
fn a_write_that_races_a_rekey_arrives_once_its_device_has_joined_again() {
    let (log, a, b, key) = pair();
    tag(&b, &key, "raced");
    let race = Fault::Meanwhile(Box::new(|| drop(b.try_sync(&log))));
    a.engine(&log.with_faults([Fault::None, race]), &rotated()).round().unwrap();
    assert!(a.memory(&key).tags.is_empty());
    b.engine(&log, &Keyring::new(rotated().key)).round().unwrap();
    a.engine(&log, &rotated()).round().unwrap();
    assert_eq!(a.memory(&key).tags, ["raced"]);
}

#[test]
fn a_restored_log_gives_a_device_that_was_shut_out_no_say() {
    let (log, a, lost, key) = pair();
    let (backup, before) = (log.backup(), a.exported());
    a.engine(&log, &rotated()).round().unwrap();
    log.restore(&backup);
    lost.erase(&[key.as_str()], false).unwrap();
    lost.add("Planted");
    lost.try_sync(&log).unwrap();

    assert_eq!(a.engine(&log, &rotated()).round().unwrap().set_aside, 1);
    assert_eq!([a.exported(), exported_by_newcomer(&log)], [before.clone(), before]);
    assert!(matches!(lost.try_sync(&log), Err(Error::WrongKey)));
}

#[test]
fn an_entry_under_a_foreign_key_stops_no_rekey() {
    let (log, a, ..) = pair();
    let record = RecordId([7; 16]);
    log.inject(record, SealingKey([6; 32]).seal(record, b"", &Ambient::system()));
    a.try_sync(&log).unwrap();
    assert_eq!(a.engine(&log, &rotated()).round().unwrap().set_aside, 1);
    assert_eq!(exported_by_newcomer(&log), a.exported());
}

#[test]
fn a_full_log_takes_a_rekey_and_an_erasure_past_a_write_that_does_not_fit() {
    let (mut log, a, _, key) = pair();
    (0..30).for_each(|number| drop(a.add(&format!("Note {number}"))));
    a.try_sync(&log).unwrap();
    log.limit(0);
    let unsent = a.add("It finds no room");
    let is_refused = || {
        matches!(a.engine(&log, &rotated()).round(), Err(Error::Remote(LogError::QuotaExceeded(_))))
    };
    assert!(is_refused() && is_resealed(&log).all(|it| it));

    // Its tombstone replaces nothing.
    a.erase(&[unsent.as_str()], false).unwrap();
    assert!(!is_refused());
    a.erase(&[key.as_str()], false).unwrap();
    assert!(!is_refused());
    assert_eq!(exported_by_newcomer(&log), a.exported());
}

#[test]
fn a_log_is_the_same_while_it_holds_an_entry_that_was_read() {
    let (log, a, b, _) = pair();
    let is_same = |device: &Device, log| device.engine(log, &keys()).check_same_log().is_ok();
    let backup = log.backup();
    a.add("Lost by the restore");
    converge(&log, &[&a, &b]);
    log.restore(&backup);
    a.engine(&log, &rotated()).round().unwrap();
    assert!(b.try_sync(&log).is_err() && is_same(&b, &log));

    let (other, stranger, unsynced) = (TestLog::new(), Device::new(3), Device::new(4));
    stranger.try_sync(&other).unwrap();
    unsynced.add("Never synced");
    assert_eq!(
        [is_same(&b, &other), is_same(&stranger, &log), is_same(&unsynced, &log)],
        [false, true, true]
    );
}
