mod faults;
mod rekeying;
mod slow_links;

use super::test_log::TestLog;
use crate::Key;
use crate::record::{Kind, RecordId};
use crate::testing::{Device, converge};

/// Two devices that share one memory.
fn pair() -> (TestLog, Device, Device, Key) {
    let (log, a, b) = (TestLog::new(), Device::new(1), Device::new(2));
    let key = a.add("The ferry leaves at six");
    converge(&log, &[&a, &b]);
    (log, a, b, key)
}

fn tag(device: &Device, key: &Key, tag: &str) {
    device.edit(key, |update| update.add_tags = [tag].into());
}

fn record_of(device: &Device, key: &Key) -> RecordId {
    device.storage().read(|db| db.record_ids(Kind::Memory, key)).unwrap()[0]
}
