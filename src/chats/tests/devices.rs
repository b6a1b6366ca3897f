//! Chats on several devices.

use serde_json::json;

use super::{History, Said};
use crate::sync::test_log::TestLog;
use crate::testing::{Device, converge, keys};

const FERRY: Said<'_> = (1, "When is the ferry?", &["At six."]);
const WALRUS: Said<'_> = (2, "Feed the walrus", &["The walrus is fed."]);

fn sharing<const N: usize>() -> [Device; N] {
    let devices = std::array::from_fn(|seed| Device::new(seed as u64));
    devices.iter().for_each(|it: &Device| it.sync_chats(true).unwrap());
    devices
}

#[test]
fn a_device_uploads_chats_only_while_that_is_on_and_receives_them_anyway() {
    let (log, history, [a, b]) = (TestLog::new(), History::new(), [1, 2].map(Device::new));
    let sync = || [&a, &b, &a].map(|it| it.try_sync(&log).unwrap().held_back);
    a.take_in(&history.write("ferry", &[FERRY]));
    assert_eq!((sync(), b.chat_ids().len()), ([0; 3], 0));
    assert!(a.engine(&log, &keys()).verify().unwrap().agrees());

    a.sync_chats(true).unwrap();
    sync();
    assert_eq!(b.find_chats("ferry"), ["ferry"]);
    // What the other adds to a shared exchange is its own too.
    b.take_in(&history.write("ferry", &[(1, FERRY.1, &["At six.", "Or seven."])]));
    sync();
    assert!(b.talk("ferry")[0].contains("seven") && !a.files_hold("seven"));
    b.sync_chats(true).unwrap();
    converge(&log, &[&a, &b]);
    assert!(a.talk("ferry")[0].contains("seven"));
}

#[test]
fn two_devices_that_take_in_one_chat_hold_the_longer_copy_once() {
    let (log, history, [a, b]) = (TestLog::new(), History::new(), sharing());
    a.take_in(&history.write("ferry", &[(1, FERRY.1, &[])]));
    b.take_in(&history.write("ferry", &[FERRY, WALRUS]));
    converge(&log, &[&a, &b]);
    assert_eq!(a.find_chats("ferry"), ["ferry"]);
    assert_eq!(a.talk("ferry")[0], "User: When is the ferry?\n\nAssistant: At six.");
    a.assert_sound();
}

#[test]
fn vectors_travel_with_an_exchange() {
    let (log, history, [a, b]) = (TestLog::new(), History::new(), [1, 2].map(Device::with_model));
    a.take_in(&history.write("ferry", &[FERRY]));
    a.embed_chats(&()).and_then(|_| a.sync_chats(true)).unwrap();
    converge(&log, &[&a, &b]);
    assert_eq!((b.embed_chats(&()).unwrap(), b.find_chats("boat timetable").len()), (0, 1));
}

#[test]
fn a_forgotten_chat_leaves_every_device_with_all_that_came_late_and_stays_out() {
    let (log, history, [a, b, offline]) = (TestLog::new(), History::new(), sharing());
    let private = Device::new(9);
    history.write("kept", &[FERRY]);
    history.write("doomed", &[WALRUS]);
    a.take_in(history.path());
    converge(&log, &[&a, &b]);

    history.write("doomed", &[WALRUS, (3, "Is the walrus asleep?", &["Yes."])]);
    let of_a_subagent = json!({"sessionId": "doomed", "agentId": "helper", "isSidechain": true});
    history.write_with("helper", of_a_subagent, &[(4, "Find walrus food", &["Clams."])]);
    for device in [&offline, &private] {
        assert_eq!(device.take_in(history.path()).chats, 3);
    }
    b.sync_chats(false).unwrap();
    assert_eq!(b.forget_chats(&["doomed"], false).unwrap().exchanges, 1);
    assert!(!b.files_hold("walrus"));
    offline.try_sync(&log).unwrap();
    converge(&log, &[&b, &a, &offline, &private]);
    for device in [&a, &b, &offline, &private] {
        assert_eq!(device.take_in(history.path()).forgotten, 3);
        assert_eq!(device.chat_ids(), ["kept"]);
        device.storage().scrub().unwrap();
        assert!(!device.files_hold("walrus") && !device.files_hold("doomed"));
        device.assert_sound();
    }
}

#[test]
fn erasing_one_exchange_keeps_the_rest_of_its_chat() {
    let (history, [device]) = (History::new(), sharing());
    let file = history.write("mixed", &[FERRY, WALRUS]);
    device.take_in(&file);
    let key = device.chat("mixed").unwrap().1[1].key.clone();
    device.erase(&[key.as_str()], false).unwrap();
    assert_eq!((device.take_in(&file).forgotten, device.talk("mixed").len()), (1, 1));
    assert!(!device.files_hold("walrus"));
}
