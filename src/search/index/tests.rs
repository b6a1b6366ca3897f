use std::fs::File;
use std::path::PathBuf;

use super::*;
use crate::Key;
use crate::model::{Embedding, ModelId, Passage, Scale, Vector};
use crate::testing::Device;

fn space() -> Space {
    let scale: Scale = crate::embed::Embedder::new(None).scale();
    Space { model: ModelId([7; 8]), scale }
}

/// With a vector that follows from its number.
fn add(device: &Device, number: usize) -> Key {
    let key = device.add_with(&format!("Note {number}"), |new| {
        new.metadata.insert("project".into(), format!("project-{}", number.min(2)).into());
    });
    let parts = Vec::from_iter((1..=16).map(|at| ((number * at + at) as f32).sin() / 3.0));
    let passages = vec![Passage { span: 0..0, vector: Vector::from_unit(&parts) }];
    let text_digest = device.memory(&key).wording().digest();
    let embedding = Embedding { model: space().model, text_digest, passages };
    device.storage().write(|tx| tx.put_embedding(Texts::Memories, &key, &embedding)).unwrap();
    key
}

fn catch_up(device: &Device, mut index: Index) -> Index {
    device.storage().read(|db| index.catch_up(db)).unwrap();
    index
}

fn saved(device: &Device, index: Index) -> Index {
    let index = catch_up(device, index);
    device.storage().save_index(index.revision, |file| index.write(file)).unwrap();
    index
}

fn resumed(device: &Device) -> Option<Index> {
    let store = device.storage();
    store.read(|db| Ok(Index::resumed(store, db, Some(space()), 0))).unwrap()
}

fn fresh() -> Index {
    Index::empty(Some(space()))
}

fn file(device: &Device) -> PathBuf {
    device.folder().join("replica.db-index")
}

/// All that a search reads of it.
fn shown(index: &Index) -> String {
    let each = index.timeline.iter().map(|&id| id as MemoryId).map(|id| {
        let (entry, home) = (index.entries[id], index.belongings.of(id).home as usize);
        let likeness = (index.vectors.kinship(1, id), index.bonds[id]);
        format!(
            "{id} {} {:?} {:?} {likeness:.4?}\n",
            entry.created_at, entry.flags, index.belongings.homes[home]
        )
    });
    each.chain([index.total_terms.to_string()]).collect()
}

#[test]
fn a_resumed_index_follows_few_changes_and_many_as_one_that_was_kept() {
    let device = Device::new(1);
    let keys = Vec::from_iter((0..40).map(|number| add(&device, number)));
    for more in [40..42, 42..120] {
        let kept = saved(&device, fresh());
        device.delete(&keys[more.start / 2..][..1]).unwrap();
        device.edit(&keys[5], |it| it.archived = Some(more.start == 40));
        more.for_each(|number| drop(add(&device, number)));
        let resumed = saved(&device, resumed(&device).unwrap());
        assert_eq!(shown(&resumed), shown(&catch_up(&device, kept)));
        assert_eq!(shown(&self::resumed(&device).unwrap()), shown(&resumed));
    }
}

#[test]
fn an_erasure_takes_the_file_and_no_later_one_has_what_it_took() {
    let device = Device::new(1);
    let keys = [0, 1, 2].map(|number| add(&device, number));
    let before = saved(&device, fresh());
    device.erase(&keys[1..2], false).unwrap();
    device.storage().save_index(before.revision, |file| before.write(file)).unwrap();
    assert!(!file(&device).exists());
    saved(&device, before);
    assert!(!device.files_hold("project-1"));
    assert_eq!(resumed(&device).unwrap().vectors.row_count(), 2);
}

#[test]
fn a_file_that_is_damaged_or_another_replicas_is_not_used() {
    let device = Device::new(1);
    (0..3).for_each(|number| drop(add(&device, number)));
    let copy = device.copy(2);
    saved(&device, fresh());
    let whole = std::fs::read(file(&device)).unwrap();
    std::fs::write(file(&copy), &whole).unwrap();
    assert!(resumed(&copy).is_none());
    let expected = shown(&catch_up(&device, fresh()));
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        for bytes in [&damaged, &whole[..at]] {
            std::fs::write(file(&device), bytes).unwrap();
            // Rows that stay in the file show their damage when they are read.
            let Some(mut index) = resumed(&device) else { continue };
            assert!(index.write(&mut Vec::new()).is_err(), "{at}");
            let store = device.storage();
            assert!(!store.read(|db| index.is_current(db, None)).unwrap());
            store.read(|db| index.refresh(store, db, None)).unwrap();
            assert_eq!(shown(&index), expected);
        }
    }
}

#[test]
fn without_a_model_all_but_the_vectors_is_resumed() {
    let (device, numbers) = (Device::new(1), 0..3);
    numbers.for_each(|number| drop(add(&device, number)));
    saved(&device, fresh());
    let store = device.storage();
    let resumed = store.read(|db| Ok(Index::resumed(store, db, None, 0))).unwrap().unwrap();
    assert_eq!(shown(&resumed), shown(&catch_up(&device, Index::empty(None))));
}

#[test]
fn the_first_format_is_read_as_it_was_written() {
    let device = Device::new(1);
    (0..3).for_each(|number| drop(add(&device, number)));
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/search-index-1.bin");
    let frozen = Index::read(File::open(fixture).unwrap(), Some(space())).unwrap();
    assert_eq!(shown(&frozen), shown(&catch_up(&device, fresh())));
}
