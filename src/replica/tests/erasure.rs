use super::merge_table::Pair;
use crate::testing::{Device, converge};
use crate::{Key, NewLink, Retention};

const SECRET: &str = "The vault code is zebrafish";

fn is_gone(device: &Device, key: &Key, word: &str) -> bool {
    device.get(key.as_str()).is_err()
        && !device.files_hold(word)
        && !device.files_hold(key.as_str())
}

#[test]
fn no_word_of_an_erased_memory_is_left_in_any_replicas_files() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let fill = |from: usize| {
        (from..from + 150).for_each(|it| drop(a.add(&format!("zebra filler number {it}"))))
    };
    fill(0);
    let first = a.add_with(SECRET, |new| {
        new.tags = ["quokka"].into();
        new.metadata.insert("hint".into(), "narwhal".into());
    });
    a.link(&NewLink {
        context: Some("axolotl".into()),
        ..NewLink::new(first.as_str(), key.as_str())
    })
    .unwrap();
    let second = a.edit(&first, |it| it.content = Some("The vault code is pangolin".into())).key;
    fill(150);
    pair.sync();
    let words = ["zebrafish", "quokka", "narwhal", "axolotl", "pangolin"];
    assert!(words.iter().all(|word| b.files_hold(word)));

    let erased = a.erase(&[second.as_str()], false).unwrap();
    assert_eq!((erased.memories, erased.related, erased.links), (1, 1, 1));
    assert!(words.iter().all(|word| is_gone(a, &first, word) && is_gone(a, &second, word)));
    pair.sync();
    // The keyword index keeps only the end of a term that shares its start with the one before.
    assert!(words.iter().all(|word| is_gone(b, &first, &word[3..]) && is_gone(b, &second, word)));
    assert_eq!(b.health().unwrap().counts.memories, 301);
}

#[test]
fn an_erasure_wins_over_an_edit_a_restore_a_link_and_a_summary() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let decide = |text| a.add_with(text, |new| new.memory_type = Some("decision".into()));
    let (secret, _) = (decide(SECRET), decide("We ship on Fridays"));
    a.delete(&[secret.as_str()]).unwrap();
    pair.sync();

    a.erase(&[secret.as_str()], false).unwrap();
    b.restore(&[secret.as_str()]).unwrap();
    b.edit(&secret, |it| it.add_tags = ["late"].into());
    b.link(&NewLink::new(key.as_str(), secret.as_str())).unwrap();
    b.clock.set("2027-01-01");
    assert_eq!(b.retain(Retention::default(), false, &()).unwrap().totals.summaries, 1);
    pair.sync();
    assert!(is_gone(a, &secret, "zebrafish") && is_gone(b, &secret, "zebrafish"));
    assert_eq!(b.health().unwrap().counts.links, 0);
    assert!([a, b].iter().all(|device| device.find("Fridays") == ["We ship on Fridays"]));
}

#[test]
fn an_erasure_spares_a_rewrite_and_the_same_text_stored_unaware() {
    let pair @ Pair { a, b, key, .. } = &Pair::new();
    let secret = a.add_with(SECRET, |new| new.tags = ["quokka"].into());
    a.erase(&[secret.as_str(), key.as_str()], false).unwrap();
    b.add(SECRET);
    b.edit(key, |it| it.content = Some("The ferry leaves at seven".into()));
    pair.sync();
    assert_eq!(
        (a.find("vault"), a.find("ferry")),
        (vec![SECRET.into()], vec!["The ferry leaves at seven".into()])
    );
    assert!(a.memory(&secret).tags.is_empty());
}

#[test]
fn a_twin_into_which_an_erased_memory_was_merged_goes_with_it() {
    let Pair { a, b, log, .. } = &Pair::new();
    let secret = a.add_with(SECRET, |new| new.tags = ["quokka"].into());
    b.add(SECRET);
    a.try_sync(log).unwrap();
    b.try_sync(log).unwrap();
    b.edit(&secret, |it| it.add_tags = ["seen"].into());
    a.erase(&[secret.as_str()], false).unwrap();
    converge(log, &[a, b]);
    assert!(is_gone(a, &secret, "quokka") && is_gone(b, &secret, "quokka"));
}

#[test]
fn an_erasure_names_the_backups_that_it_knows() {
    let (device, elsewhere) = (Device::new(1), tempfile::tempdir().unwrap());
    let key = device.add(SECRET);
    let mut made = [device.backup(None).unwrap(), elsewhere.path().join("export.jsonl")];
    device.export_to(&made[1]).unwrap();
    made = made.map(|path| path.canonicalize().unwrap());
    made.sort();
    assert_eq!(device.erase(&[key.as_str()], true).unwrap().backups, made);
    assert!(device.get(key.as_str()).is_ok());
}
