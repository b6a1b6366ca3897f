use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::model::{Memory, Rating, Time, Verdict};
use crate::testing::{TestClock, seeded};

const ID: RecordId = RecordId([1; 16]);

/// Which copy acts, how, with which of a few values, and what its clock says.
type Action = (usize, u8, u8, i64);

/// Three copies of one record, after these edits and exchanges.
fn copies(actions: &[Action]) -> [Record; 3] {
    let ambient = TestClock::new().ambient(1);
    let memory = Memory::new(Key::new("key"), "text".into(), Time::default());
    let mut first = Twins::new(ID, memory.key.clone(), Body::Memory { content: "text".into() });
    first.edit_memory(Time::default()).initialize(&memory);
    let first = first.commit(&ambient).unwrap().remove(0);

    let mut copies = [first.clone(), first.clone(), first];
    for &(who, action, value, clock) in actions {
        let (now, name) = (Time::from_micros(clock), value.to_string());
        let Some(mut twins) = Twins::merge(vec![copies[who].clone()]).unwrap() else { continue };
        let mut editor = twins.edit_memory(now);
        match action {
            0..5 => editor.set_tag(&name, action % 2 == 0),
            5..8 => editor
                .set_metadata(&name, Some(&clock.to_string().repeat(action.pow(2).into()).into())),
            8..10 => editor.set_metadata("large", Some(&name.repeat(200).into())),
            10 => editor.set_metadata(&name, None),
            11 => editor.set_type(Some(&name)),
            12..14 => editor.set_trashed((action == 12).then_some(now)),
            14 => editor.set_archived((value > 0).then_some(now), None),
            15 => editor.set_successors([&Key::new(name)]),
            16 => editor.set_successors([]),
            17 => editor.rate(Rating { at: now, verdict: Verdict::Up, feedback: Some(name) }, &[]),
            18 if clock == 0 => {
                copies[who] = Record::tombstone(ID, [Erasure::Primary, Erasure::Secondary][who % 2])
            }
            _ => copies[who] = merged(&copies[who], &copies[usize::from(value)]),
        }
        if let Some(edited) = twins.commit(&ambient).unwrap().pop() {
            copies[who] = edited;
        }
    }
    copies
}

/// Through their bytes, as between devices.
fn merged(one: &Record, other: &Record) -> Record {
    let [one, other] = [one, other].map(|record| Record::decode(ID, &record.encode()).unwrap());
    one.merge(other).unwrap()
}

/// All that can be told about a record.
fn observed(record: &Record) -> (Digest, Option<Version>, Option<Vec<serde_bytes::ByteBuf>>) {
    let twins = Twins::merge(vec![record.clone()]).unwrap();
    let memory = twins.and_then(|twins| match twins.item() {
        Item::Memory(version) => Some(*version),
        Item::Link(_) | Item::Mark(_) => None,
    });
    (record.digest(), memory, record.contents().map(|contents| contents.document.save().1))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn merging_is_commutative_associative_and_idempotent(
        actions in vec((0..3_usize, 0..23_u8, 0..3_u8, 0..5_i64), 0..25)
    ) {
        let [a, b, c] = copies(&actions);
        prop_assert_eq!(observed(&merged(&a, &b)), observed(&merged(&b, &a)));
        prop_assert_eq!(observed(&merged(&merged(&a, &b), &c)), observed(&merged(&a, &merged(&b, &c))));
        prop_assert_eq!(observed(&merged(&a, &a)), observed(&a));
        prop_assert_eq!(observed(&merged(&merged(&a, &b), &b)), observed(&merged(&a, &b)));
    }

    #[test]
    fn changed_bytes_never_cause_a_panic(at in any::<prop::sample::Index>(), byte: u8, cut: bool) {
        let mut bytes = copies(&[(0, 0, 1, 1), (0, 8, 1, 2)])[0].encode();
        let at = at.index(bytes.len());
        if cut {
            prop_assert!(Record::decode(ID, &bytes[..at]).is_err());
        } else {
            bytes[at] = byte;
            let _ = Record::decode(ID, &bytes).map(|record| observed(&record));
        }
    }
}
