use std::sync::atomic::{AtomicBool, Ordering};

use crate::sync::test_log::TestLog;
use crate::testing::{Device, converge};
use crate::{DoubtKind, Error, Key, NewLink, Progress, Retention, Update};

const FACT: &str = "We deploy the shop with Jenkins";
const CHANGE: &str = "We now deploy the shop with GitHub Actions instead of Jenkins";

fn fact_and_change(device: &Device) -> [Key; 2] {
    [FACT, CHANGE].map(|text| {
        device.clock.shift(10 * 86_400);
        device.add_with(text, |new| new.memory_type = Some("decision".into()))
    })
}

fn kinds(device: &Device) -> Vec<DoubtKind> {
    device.review(100, &()).unwrap().doubts.iter().map(|it| it.kind).collect()
}

#[test]
fn two_facts_that_both_hold_do_so_on_every_device_and_the_mark_names_neither() {
    let (log, laptop, desktop) = (TestLog::new(), Device::with_model(1), Device::with_model(2));
    let keys = fact_and_change(&laptop);
    let briefed = |device: &Device| device.brief(None).unwrap().decisions.len();
    assert_eq!((kinds(&laptop), briefed(&laptop)), (vec![DoubtKind::Outdated], 1));

    laptop.settle(&keys, None).unwrap();
    converge(&log, &[&laptop, &desktop]);
    assert_eq!((kinds(&desktop), briefed(&desktop)), (vec![], 2));
    desktop.erase(&keys[..1], false).unwrap();
    assert!(!desktop.exported().contains(&keys[0].as_str()[..8]));
}

#[test]
fn the_one_that_is_kept_has_the_others_links_until_that_is_undone_elsewhere() {
    let (log, laptop, desktop) = (TestLog::new(), Device::new(1), Device::new(2));
    let (keys @ [fact, change], other) = (&fact_and_change(&laptop), laptop.add("The runbook"));
    laptop.link(&NewLink::new(fact.as_str(), other.as_str())).unwrap();
    let links = |key: &Key| laptop.relationship_history(key.as_str()).unwrap().len();

    laptop.settle(keys, Some(change)).unwrap();
    assert_eq!((laptop.find("Jenkins"), links(change)), (vec![CHANGE.into()], 1));
    assert!(matches!(laptop.settle(keys, Some(fact)), Err(Error::Changed(_))));
    converge(&log, &[&laptop, &desktop]);
    desktop.reopen(keys, Some(change)).unwrap();
    converge(&log, &[&laptop, &desktop]);
    assert_eq!((laptop.find("Jenkins").len(), links(fact), links(change)), (2, 1, 0));
    assert!(matches!(laptop.reopen(keys, Some(change)), Err(Error::Changed(_))));
}

#[test]
fn a_fact_that_another_project_holds_too_is_not_replaced() {
    let device = Device::with_model(1);
    let keys = fact_and_change(&device);
    device.add_with(FACT, |new| drop(new.metadata.insert("project".into(), "other".into())));
    assert!(kinds(&device).is_empty() && device.settle(&keys, keys.last()).is_err());
}

#[test]
fn opposite_rulings_on_two_devices_leave_one_current() {
    let (log, laptop, desktop) = (TestLog::new(), Device::new(1), Device::new(2));
    let keys = fact_and_change(&laptop);
    converge(&log, &[&laptop, &desktop]);
    laptop.settle(&keys, keys.first()).unwrap();
    desktop.settle(&keys, keys.last()).unwrap();
    converge(&log, &[&laptop, &desktop]);
    assert_eq!(laptop.find("Jenkins"), [CHANGE]);
}

#[test]
fn an_edit_of_many_passes_over_what_has_changed_and_a_tag_that_is_added_stays() {
    let device = Device::new(1);
    let keys = ["Kept", "Rewritten", "Deleted", "Erased"]
        .map(|it| device.add_with(it, |new| new.tags = ["pets"].into()));
    device.edit(&keys[1], |it| it.content = Some("Anew".into()));
    device.delete(&keys[2..3]).unwrap();
    device.erase(&keys[3..], false).unwrap();
    let retag = Update::default()
        .with_add_tags(["Pets"])
        .with_remove_tags(["pets"])
        .with_only_if_current(true);
    let edited = device.update_each(&keys, &retag, &()).unwrap();
    assert_eq!((edited.len(), device.memory(&keys[0]).tags), (1, vec!["pets".to_owned()]));
    assert!(matches!(device.update(keys[1].as_str(), &retag), Err(Error::Changed(_))));
}

/// Stops a run after its first writes.
#[derive(Default)]
struct Impatient(AtomicBool);

impl Progress for Impatient {
    fn report(&self, task: &str, done: u64, _: Option<u64>) {
        self.0.fetch_or(task == "Consolidating" && done > 0, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[test]
fn a_stopped_run_is_listed_with_what_it_has_done() {
    let device = Device::new(1);
    for number in 0..crate::store::BATCH {
        device
            .add_with(&format!("Chose {number}"), |new| new.memory_type = Some("decision".into()));
    }
    device.clock.shift(400 * 86_400);
    let outcome = device.retain(Retention::default(), false, &Impatient::default());
    assert!(matches!(outcome, Err(Error::Cancelled)));
    let run = device.standing_runs().unwrap().remove(0);
    let (record, archived) = (run.record.unwrap(), device.counts().unwrap().archived);
    assert!(record.is_unfinished && archived < record.totals.archived());
    assert_eq!(run.left.unarchived, archived);
}
