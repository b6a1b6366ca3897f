//! What two devices did apart, and what both show after sync.

use serde_json::json;

use crate::record::{Arrival, Kind};
use crate::sync::test_log::TestLog;
use crate::testing::{Device, converge, time};
use crate::{Key, NewLink, State, Unlink, Verdict};

const TEXT: &str = "The ferry leaves at six";

pub(super) struct Pair {
    pub(super) a: Device,
    pub(super) b: Device,
    pub(super) key: Key,
    pub(super) log: TestLog,
}

impl Pair {
    /// Both have one memory, with two tags.
    pub(super) fn new() -> Self {
        let (a, b) = (Device::new(1), Device::new(2));
        let key = a.add_with(TEXT, |new| new.tags = ["boat", "trip"].into());
        let pair = Self { a, b, key, log: TestLog::new() };
        pair.sync();
        pair
    }

    pub(super) fn sync(&self) {
        converge(&self.log, &[&self.a, &self.b]);
    }
}

#[test]
fn changes_to_different_tags_both_hold() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    a.edit(key, |it| it.add_tags = ["summer"].into());
    b.edit(key, |it| it.tags = Some(["boat", "island"].into()));
    pair.sync();
    assert_eq!(a.memory(key).tags, ["boat", "island", "summer"]);
}

#[test]
fn different_metadata_keys_both_hold() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let long = json!({"stops": vec!["harbor"; 100]});
    a.edit(key, |it| drop(it.metadata.insert("pier".into(), 4.into())));
    b.edit(key, |it| drop(it.metadata.insert("route".into(), long.clone())));
    pair.sync();
    assert_eq!(json!(a.memory(key).metadata), json!({"pier": 4, "route": long}));
}

#[test]
fn of_two_writes_to_a_field_the_later_wins_however_many_the_earlier_made() {
    for a_is_later in [true, false] {
        let pair @ Pair { a, b, key, .. } = &Pair::new();
        let (earlier, later) = if a_is_later { (b, a) } else { (a, b) };
        later.clock.shift(60);
        for _ in 0..5 {
            earlier.edit(key, |it| it.memory_type = Some("earlier".into()));
        }
        later.edit(key, |it| it.memory_type = Some("later".into()));
        pair.sync();
        assert_eq!(a.memory(key).memory_type.unwrap(), "later");
    }
}

#[test]
fn an_edit_made_after_seeing_another_wins_whatever_the_clocks_say() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    a.clock.set("2099-01-01");
    a.edit(key, |it| it.memory_type = Some("from the future".into()));
    a.rate(key.as_str(), Verdict::Down, None).unwrap();
    pair.sync();
    b.edit(key, |it| it.memory_type = Some("informed".into()));
    b.rate(key.as_str(), Verdict::Up, None).unwrap();
    pair.sync();
    assert_eq!(
        (a.memory(key).memory_type.unwrap(), a.memory(key).quality()),
        ("informed".into(), 0.9)
    );
}

#[test]
fn the_same_text_stored_twice_is_one_memory() {
    let pair @ Pair { a, b, .. } = &Pair::new();
    b.clock.set("2026-01-01");
    let key = a.add_with("Tides turn at noon", |new| {
        new.tags = ["sea"].into();
        new.metadata.insert("a".into(), 1.into());
    });
    b.add_with("TIDES turn at noon", |new| {
        (new.tags, new.memory_type) = (["moon"].into(), Some("fact".into()));
        new.metadata.insert("b".into(), 2.into());
    });
    pair.sync();
    let memory = a.memory(&key);
    assert_eq!(
        (&memory.tags, json!(memory.metadata)),
        (&vec!["moon".into(), "sea".into()], json!({"a": 1, "b": 2}))
    );
    assert_eq!(
        (memory.created_at.start_of_utc_day(), memory.memory_type.unwrap()),
        (time("2026-01-01"), "fact".into())
    );
    assert_eq!(a.find("tides").len(), 1);

    a.edit(&key, |it| it.remove_tags = ["moon"].into());
    pair.sync();
    assert_eq!(b.memory(&key).tags, ["sea"]);
}

#[test]
fn a_delete_wins_over_an_edit_which_a_restore_brings_back() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    a.delete(&[key.as_str()]).unwrap();
    b.clock.shift(60);
    b.edit(key, |it| it.add_tags = ["late"].into());
    pair.sync();
    assert!(b.find("ferry").is_empty());
    a.restore(&[key.as_str()]).unwrap();
    pair.sync();
    assert_eq!((b.find("ferry").len(), a.memory(key).tags.len()), (1, 3));
}

#[test]
fn a_delete_spares_the_same_text_stored_unaware() {
    let pair @ Pair { a, b, .. } = &Pair::new();
    let key = b.add("Gate code changed");
    a.clock.shift(60);
    a.delete(&[a.add("Gate code changed").as_str()]).unwrap();
    pair.sync();
    assert_eq!(a.memory(&key).state(), State::Live);
}

#[test]
fn a_deleted_text_that_is_stored_again_is_live_everywhere() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    a.delete(&[key.as_str()]).unwrap();
    b.delete(&[key.as_str()]).unwrap();
    a.add_with(TEXT, |new| new.tags = ["again"].into());
    pair.sync();
    assert_eq!((b.find("ferry").len(), b.memory(key).tags), (1, vec!["again".into()]));
}

#[test]
fn rival_rewrites_are_both_kept_and_shown_as_a_conflict_until_one_goes() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let seven = a.edit(key, |it| it.content = Some("The ferry leaves at seven".into())).key;
    let eight = b.edit(key, |it| it.content = Some("The ferry leaves at eight".into())).key;
    pair.sync();
    let rivals = |key: &Key| {
        Vec::from_iter(a.versions(key.as_str()).unwrap().rivals.into_iter().map(|it| it.key))
    };
    assert_eq!(
        (a.find("ferry").len(), rivals(&seven), rivals(&eight)),
        (2, vec![eight.clone()], vec![seven.clone()])
    );
    a.delete(&[eight.as_str()]).unwrap();
    assert!(rivals(&seven).is_empty());
}

#[test]
fn two_memories_that_supersede_each_other_leave_one_current() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let other = a.add("The ferry leaves at seven");
    pair.sync();
    b.clock.shift(60);
    a.add_with("The ferry leaves at seven", |new| new.supersedes = Some(key.to_string()));
    b.add_with(TEXT, |new| new.supersedes = Some(other.to_string()));
    pair.sync();
    assert_eq!(a.find("ferry"), [TEXT]);
}

#[test]
fn an_edit_by_an_outdated_key_is_undone_while_only_its_copy_has_arrived() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let second = a.edit(key, |it| it.content = Some("The ferry leaves at seven".into())).key;
    pair.sync();
    a.clock.shift(60);
    a.edit(key, |it| {
        (it.add_tags, it.memory_type) = (["summer"].into(), Some("plan".into()));
        it.metadata.insert("pier".into(), 4.into());
    });
    let copy = a.storage().read(|db| db.record(db.record_ids(Kind::Memory, &second)?[0]));
    let copy = copy.unwrap().unwrap();
    b.storage().write(|tx| tx.absorb(Arrival::decode(copy.id, copy.encode())?)).unwrap();
    b.edit(&second, |it| {
        (it.remove_tags, it.memory_type) = (["summer"].into(), Some("fact".into()));
        it.metadata.insert("pier".into(), 5.into());
    });
    pair.sync();
    let second = a.memory(&second);
    assert_eq!(
        json!([second.tags, second.memory_type, second.metadata]),
        json!([["boat", "trip"], "fact", {"pier": 5}])
    );
}

#[test]
fn storing_a_text_anew_takes_from_a_rewrite_only_what_the_user_removed() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let second = a.edit(key, |it| it.content = Some("The ferry leaves at seven".into()));
    b.edit(key, |it| {
        it.add_tags = ["inherited"].into();
        it.metadata.insert("pier".into(), 4.into());
    });
    pair.sync();
    a.clock.shift(60);
    let third = a.edit(&second.key, |it| it.content = Some("The ferry leaves at eight".into()));
    b.edit(&second.key, |it| it.remove_tags = ["boat"].into());
    b.delete(&[second.key.as_str()]).unwrap();
    let anew = b.memory(&b.add(&second.content));
    assert!(anew.tags.is_empty() && anew.metadata.is_empty());
    pair.sync();
    let third = b.memory(&third.key);
    assert_eq!(
        (json!(third.tags), json!(third.metadata)),
        (json!(["inherited", "trip"]), json!({"pier": 4}))
    );
}

#[test]
fn opposite_clean_ups_leave_one_copy_current() {
    let pair @ Pair { a, b, .. } = &Pair::new();
    let [_, newer] =
        [("Bring a coat", "harbor"), ("Bring  a coat", "tide")].map(|(text, project)| {
            a.add_with(text, |new| drop(new.metadata.insert("project".into(), project.into())))
        });
    pair.sync();
    // A clean-up keeps the oldest.
    b.edit(&newer, |it| it.created_at = Some(time("2020-01-01")));
    for device in [a, b] {
        assert_eq!(device.clean_up(false, &()).unwrap().merges.len(), 1);
    }
    pair.sync();
    assert_eq!(a.find("coat").len(), 1);
}

#[test]
fn of_two_ends_of_a_link_the_earlier_holds() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let new = NewLink::new(key.as_str(), a.add("Bring a coat").as_str());
    let link = a.link(&NewLink { valid_from: Some(time("2025-01-01")), ..new }).unwrap();
    pair.sync();
    b.clock.shift(60);
    a.unlink(&Unlink::Id(link.id.to_string()), Some(time("2025-03-01"))).unwrap();
    b.unlink(&Unlink::Id(link.id.to_string()), Some(time("2025-06-01"))).unwrap();
    pair.sync();
    assert_eq!(
        b.relationship_history(key.as_str()).unwrap()[0].valid_until,
        Some(time("2025-03-01"))
    );
}

#[test]
fn ratings_from_both_devices_are_kept() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    b.clock.shift(60);
    a.rate(key.as_str(), Verdict::Up, Some("helped")).unwrap();
    b.rate(key.as_str(), Verdict::Down, Some("outdated")).unwrap();
    pair.sync();
    let verdicts = Vec::from_iter(a.memory(key).ratings.iter().map(|rating| rating.verdict));
    assert_eq!((verdicts, a.memory(key).quality()), (vec![Verdict::Up, Verdict::Down], 0.25));
}

#[test]
fn use_counts_stay_local_and_a_past_day_of_use_is_shared_weekly() {
    let Pair { a, b, key, log } = &Pair::new();
    let use_on = |day| {
        a.clock.set(day);
        a.find("ferry");
        (a.quality(key.as_str()).unwrap().use_count, a.try_sync(log).unwrap().pushed)
    };
    let days = ["2026-05-01", "2026-05-01", "2026-05-02", "2026-05-03", "2026-05-08", "2026-05-09"];
    assert_eq!(days.map(use_on), [(1, 0), (2, 0), (3, 1), (4, 0), (5, 0), (6, 1)]);
    b.try_sync(log).unwrap();
    let seen_by_b = b.quality(key.as_str()).unwrap();
    assert_eq!((seen_by_b.use_count, seen_by_b.last_used), (0, Some(time("2026-05-08"))));
}
