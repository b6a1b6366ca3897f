use proptest::prelude::*;
use waybook_sql::Database;

use crate::testing::{Device, seeded};
use crate::{Error, NewLink, NewMemory};

fn device() -> Device {
    let device = Device::with_model(1);
    let erased = device.add("A first memory, so that a rebuild numbers the others anew");
    let ferry =
        device.add_with("The ferry leaves at six", |new| new.tags = ["trip"].iter().collect());
    let beagle = device.add("Our beagle gets sick in cars");
    device.link(&NewLink::new(ferry.as_str(), beagle.as_str())).unwrap();
    device.erase(&[erased.as_str()], false).unwrap();
    device
}

fn run(device: &Device, script: &str) {
    let mut database = Database::open(&device.folder().join("replica.db")).unwrap();
    database.write(|sql| sql.execute_script(script)).unwrap();
}

#[test]
fn each_fault_in_what_is_derived_is_found_and_mended_under_a_running_search() {
    let device = device();
    let exported = device.exported();
    for fault in [
        "DELETE FROM memories WHERE content LIKE '%ferry%'",
        "UPDATE memories SET content = 'altered'",
        "UPDATE catalog SET flags = 8",
        "UPDATE catalog SET flags = 1",
        "UPDATE records SET key = 'other' WHERE kind = 0",
        "DELETE FROM labels WHERE value = 'trip'",
        "INSERT INTO keywords (keywords) VALUES ('delete-all')",
        "DROP TABLE keywords",
        "DELETE FROM links",
        "DELETE FROM ties",
        "UPDATE embeddings SET embedding = x'00'",
    ] {
        assert!(device.find("which pet has travel nausea?")[0].contains("beagle"));
        run(&device, fault);
        assert!(device.check_integrity(&()).unwrap().index_fault.is_some(), "{fault}");

        device.rebuild_indexes(&()).unwrap();
        assert_eq!(device.check_integrity(&()).unwrap().index_fault, None, "{fault}");
        assert_eq!(device.exported(), exported);
        let embedded = device.embed_missing(&()).unwrap();
        assert_eq!(
            embedded > 0,
            fault.contains("FROM memories") || fault.contains("embeddings"),
            "{fault}"
        );
        assert_eq!(device.find("ferry").len(), 2, "{fault}");
    }
}

#[test]
fn nothing_is_rebuilt_while_a_record_is_damaged_or_missing() {
    for fault in [
        "UPDATE records SET bytes = x'0102'",
        "DELETE FROM records WHERE kind = 0",
        "UPDATE records SET bytes = unhex(replace(hex(bytes), hex('ferry'), hex('berry')))",
    ] {
        let device = device();
        let exported = device.exported();
        run(&device, fault);
        assert!(device.check_integrity(&()).unwrap().record_fault.is_some(), "{fault}");
        assert!(device.rebuild_indexes(&()).is_err());
        assert_eq!(device.exported(), exported);
    }
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn no_text_makes_a_sound_replica_look_damaged(texts in prop::collection::vec("(?s).{1,80}", 30)) {
        let device = Device::new(1);
        for text in texts.into_iter().chain(["™ ㎒ İ ß ﬃ ½ \0 'S 杭州".into()]) {
            let tags = [text.chars().take(20).collect::<String>()].iter().collect();
            match device.store(NewMemory { tags, ..NewMemory::new(text) }) {
                Ok(_) | Err(Error::Duplicate(_) | Error::Invalid { .. }) => {}
                Err(error) => panic!("{error}"),
            }
        }
        let integrity = device.check_integrity(&()).unwrap();
        prop_assert_eq!((integrity.record_fault, integrity.index_fault), (None, None));
    }
}

#[test]
fn an_open_replica_that_a_later_release_migrates_takes_no_more_writes() {
    let device = Device::new(1);
    run(&device, "PRAGMA user_version = 99");
    assert!(matches!(device.store(NewMemory::new("Too late")), Err(Error::NewerFormat { .. })));
}
