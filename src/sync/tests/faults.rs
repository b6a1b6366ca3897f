//! Known ways in which sync goes wrong, one at a time. Those that need real processes, such as a
//! crash or a takeover, are among the client's tests.

use super::{pair, record_of, tag};
use crate::ambient::Ambient;
use crate::sync::entry::{self, KEY_CHECK};
use crate::sync::test_log::{Fault, TestLog};
use crate::sync::{Keyring, SealingKey};
use crate::testing::{Device, converge, keys};
use crate::{Error, NewLink, NewMemory, State, limits};

#[test]
fn a_lost_acknowledgement_stores_one_copy() {
    let (log, a, b, _) = pair();
    a.add("Tides turn at noon");
    assert!(a.try_sync(&log.with_faults([Fault::None, Fault::LostAnswer])).is_err());
    let head = log.head();
    converge(&log, &[&a, &b]);
    assert_eq!((log.head(), b.find("tides").len()), (head, 1));
}

#[test]
fn an_edit_during_a_push_is_pushed_too() {
    let (log, a, b, key) = pair();
    tag(&a, &key, "first");
    let during_the_append = Fault::Meanwhile(Box::new(|| tag(&a, &key, "second")));
    a.try_sync(&log.with_faults([Fault::None, during_the_append])).unwrap();
    b.try_sync(&log).unwrap();
    assert_eq!(b.memory(&key).tags, ["first", "second"]);
}

#[test]
fn a_read_that_breaks_off_goes_on_where_it_stopped() {
    let (log, a, b, _) = pair();
    for text in ["one tide", "two tides", "three tides"] {
        a.add(text);
    }
    a.try_sync(&log).unwrap();
    let mut link = log.with_faults([Fault::None, Fault::Unreachable]);
    link.portion = 0;
    assert!(b.try_sync(&link).is_err());
    assert_eq!(b.find("tide").len(), 1);
    assert_eq!(b.try_sync(&log).unwrap().pulled, 2);
}

#[test]
fn repeated_and_reordered_entries_give_the_same_state() {
    let (log, a, _, key) = pair();
    let outdated = log.entries().pop().unwrap();
    a.link(&NewLink::new(key.as_str(), a.add("Bring a coat").as_str())).unwrap();
    tag(&a, &key, "boat");
    a.try_sync(&log).unwrap();

    let (shuffled, late) = (TestLog::new(), Device::new(3));
    for entry in log.entries().into_iter().rev().cycle().take(8).chain([outdated]) {
        shuffled.inject(entry.record, entry.body);
        let _may_lack_the_key_check =
            late.try_sync(&shuffled.with_faults([Fault::None, Fault::Unreachable]));
    }
    assert_eq!(late.exported(), a.exported());
}

#[test]
fn a_push_that_another_overtakes_skips_nothing() {
    let (log, a, b, key) = pair();
    tag(&a, &key, "from-a");
    tag(&b, &key, "from-b");
    let overtake = Fault::Meanwhile(Box::new(|| drop(b.try_sync(&log))));
    a.try_sync(&log.with_faults([Fault::None, overtake])).unwrap();
    let newcomer = Device::new(3);
    newcomer.try_sync(&log).unwrap();
    assert_eq!(newcomer.memory(&key).tags, ["from-a", "from-b"]);
}

#[test]
fn a_restored_log_that_has_grown_past_the_cursor_is_noticed() {
    let (log, a, b, _) = pair();
    let backup = log.backup();
    a.add("Lost by the restore");
    a.try_sync(&log).unwrap();
    log.restore(&backup);
    for text in ["Grown once", "Grown twice"] {
        b.add(text);
        b.try_sync(&log).unwrap();
    }
    converge(&log, &[&a, &b]);
    assert_eq!(b.health().unwrap().counts.memories, 4);
}

#[test]
fn an_emptied_log_deletes_nothing_and_is_filled_again() {
    let (log, a, _, key) = pair();
    log.restore(&[]);
    assert_eq!(a.try_sync(&log).unwrap().pushed, 1);
    let newcomer = Device::new(3);
    newcomer.try_sync(&log).unwrap();
    assert_eq!(newcomer.memory(&key), a.memory(&key));
}

#[test]
fn both_copies_of_a_device_keep_their_edits() {
    let (log, a, _, key) = pair();
    let copy = a.copy(3);
    tag(&a, &key, "original");
    tag(&copy, &key, "copy");
    converge(&log, &[&a, &copy]);
    assert_eq!(a.memory(&key).tags, ["copy", "original"]);
}

#[test]
fn a_restored_log_brings_back_neither_a_deletion_nor_an_erasure() {
    let (log, a, b, deleted) = pair();
    let erased = a.add("The vault code is zebrafish");
    converge(&log, &[&a, &b]);
    let backup = log.backup();
    a.delete(&[deleted.as_str()]).unwrap();
    a.erase(&[erased.as_str()], false).unwrap();
    a.try_sync(&log).unwrap();
    log.restore(&backup);
    let newcomer = Device::new(3);
    converge(&log, &[&newcomer, &b, &a]);
    assert_eq!(newcomer.memory(&deleted).state(), State::Trashed);
    assert!(!newcomer.files_hold("zebrafish"));
}

#[test]
fn a_device_that_was_away_for_long_keeps_its_edits_and_revives_nothing() {
    let (log, a, away, key) = pair();
    let doomed = a.add("Scratch note");
    converge(&log, &[&a, &away]);
    tag(&away, &key, "old-edit");
    a.delete(&[doomed.as_str()]).unwrap();
    for round in 0..20 {
        a.edit(&key, |update| drop(update.metadata.insert("round".into(), round.into())));
        a.try_sync(&log).unwrap();
    }
    assert_eq!(log.entries().len(), 3);
    converge(&log, &[&away, &a]);
    assert_eq!(a.memory(&key).tags, ["old-edit"]);
    assert_eq!(away.memory(&doomed).state(), State::Trashed);
}

#[test]
fn a_wrong_key_reads_and_changes_nothing() {
    let (log, ..) = pair();
    let (stranger, other_keys) = (Device::new(3), Keyring::new(SealingKey([5; 32])));
    stranger.add("Mine alone");
    let (entries, exported) = (log.entries(), stranger.exported());
    for damage_the_check in [false, true] {
        if damage_the_check {
            log.overwrite(1, b"noise");
        }
        let engine = stranger.engine(&log, &other_keys);
        assert!(matches!(engine.check_key(), Err(Error::WrongKey)));
        assert!(matches!(engine.round(), Err(Error::WrongKey)));
        assert_eq!((&log.entries()[1..], stranger.exported()), (&entries[1..], exported.clone()));
    }
}

#[test]
fn of_two_devices_that_set_up_at_once_one_key_wins() {
    let (log, first, second) = (TestLog::new(), Device::new(1), Device::new(2));
    second.add("Never uploaded");
    let race = Fault::Meanwhile(Box::new(|| drop(first.try_sync(&log))));
    let (racing, other_keys) =
        (log.with_faults([Fault::None, race]), Keyring::new(SealingKey([5; 32])));
    assert!(matches!(second.engine(&racing, &other_keys).round(), Err(Error::WrongKey)));
    assert_eq!(Vec::from_iter(log.entries().iter().map(|entry| entry.record)), [KEY_CHECK]);
}

#[test]
fn a_damaged_entry_blocks_no_other_and_is_tried_again() {
    let (log, a, _, _) = pair();
    a.add("Tides turn at noon");
    a.try_sync(&log).unwrap();
    for victim in log.entries() {
        let (backup, newcomer) = (log.backup(), Device::new(victim.position + 10));
        log.overwrite(victim.position, &victim.body[1..]);
        let report = newcomer.try_sync(&log).unwrap();
        let expected = if victim.record == KEY_CHECK { (2, 0) } else { (1, 1) };
        assert_eq!((report.pulled, report.set_aside), expected);

        log.restore(&backup);
        newcomer.engine(&log, &keys()).retry_set_aside().unwrap();
        assert_eq!(newcomer.try_sync(&log).unwrap().set_aside, 0);
        assert_eq!(newcomer.exported(), a.exported());
    }
}

#[test]
fn an_entry_of_a_newer_format_is_set_aside_and_never_replaced() {
    let newer_record = entry::encode(&[99, 0, 0], None);
    for (format, plain) in [(2, &b"whatever"[..]), (1, &newer_record)] {
        let (log, a, b, key) = pair();
        let id = record_of(&a, &key);
        let body = keys().key.seal_as(format, id, plain, &Ambient::system());
        log.inject(id, body.clone());
        tag(&a, &key, "waits");
        a.add("Tides turn at noon");
        let report = a.try_sync(&log).unwrap();
        assert_eq!((report.pushed, report.set_aside, report.held_back), (1, 1, 1));
        assert!(log.entries().iter().any(|entry| entry.body == body));
        assert_eq!(b.try_sync(&log).unwrap().pulled, 1);
    }
}

#[test]
fn verify_finds_equal_counts_with_other_contents_and_the_next_round_repairs_them() {
    let (log, a, _, key) = pair();
    let outdated = log.entries().pop().unwrap();
    tag(&a, &key, "boat");
    a.try_sync(&log).unwrap();
    log.overwrite(log.head().unwrap().position, &outdated.body);

    let verify = || a.engine(&log, &keys()).verify().unwrap();
    assert_eq!(a.try_sync(&log).unwrap().pushed, 0);
    assert_eq!((verify().different, verify().equal), (1, 0));
    a.try_sync(&log).unwrap();
    assert!(verify().agrees());
}

#[test]
fn whatever_can_be_stored_can_be_synced() {
    let (log, a, b, _) = pair();
    let largest = |letter: &str| {
        let mut new = NewMemory::new(letter.repeat(limits::CONTENT_BYTES));
        new.tags = (0..limits::TAGS).map(|number| format!("{number:🌊>100}")).collect();
        new.metadata.insert("k".into(), "v".repeat(limits::METADATA_BYTES - 8).into());
        new
    };
    for letter in ["a", "b", "c", "d"] {
        a.store(largest(letter)).unwrap();
    }
    assert!(matches!(a.store(largest("ab")), Err(Error::TooLarge { .. })));
    converge(&log, &[&a, &b]);
    assert_eq!(b.health().unwrap().counts.memories, 5);
}

#[test]
fn vectors_travel_with_records_and_are_no_reason_to_push() {
    let (log, bare, a, b) =
        (TestLog::new(), Device::new(1), Device::with_model(2), Device::with_model(3));
    a.add("Our beagle gets sick in cars");
    bare.add("Invoices are due on Friday");
    converge(&log, &[&bare, &a, &b]);
    assert_eq!(b.find("which pet has travel nausea?")[0], "Our beagle gets sick in cars");
    assert_eq!(b.embed_missing(&()).unwrap(), 1);
    assert_eq!(b.try_sync(&log).unwrap().pushed, 0);
}

#[test]
fn without_a_remote_bookkeeping_stays_at_one_mark() {
    let device = Device::new(1);
    let key = device.add("Edited often");
    for round in 0..200 {
        device.edit(&key, |update| {
            drop(update.metadata.insert("notes".into(), format!("{round:>2000}").into()))
        });
    }
    let record = device.storage().read(|db| db.record(record_of(&device, &key))).unwrap().unwrap();
    assert!(record.encode().len() < 30_000, "replaced values stay in the record");
    assert_eq!(device.storage().read(|db| db.unpushed_count()).unwrap(), 1);
    assert_eq!(device.sync_status().unwrap().state, "off");
}
