//! Picks the highest of many scores.

use std::cmp::Reverse;

use crate::store::MemoryId;

/// The ids of the `count` highest scores, best first. Of equals, the later memory wins.
pub(super) fn best(scores: impl Iterator<Item = (f32, MemoryId)>, count: usize) -> Vec<MemoryId> {
    let mut kept = best_in_any_order(scores, count);
    kept.sort_unstable_by_key(order);
    kept.into_iter().map(|(_, id)| id).collect()
}

/// Its time does not grow with `count`, as a heap's would.
pub(super) fn best_in_any_order(
    scores: impl Iterator<Item = (f32, MemoryId)>,
    count: usize,
) -> Vec<(f32, MemoryId)> {
    let (mut kept, mut floor) = (Vec::new(), f32::NEG_INFINITY);
    let cut = |kept: &mut Vec<_>| {
        let (floor, _) = *kept.select_nth_unstable_by_key(count, order).1;
        kept.truncate(count);
        floor
    };
    scores.for_each(|entry| {
        if entry.0 >= floor {
            kept.push(entry);
            if kept.len() > count.saturating_mul(2) {
                floor = cut(&mut kept);
            }
        }
    });
    if kept.len() > count {
        cut(&mut kept);
    }
    kept
}

fn order(&(score, id): &(f32, MemoryId)) -> Reverse<(i32, MemoryId)> {
    // Floats order as their bits do, once negative ones are flipped.
    let bits = score.to_bits() as i32;
    Reverse((if bits < 0 { bits ^ i32::MAX } else { bits }, id))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn it_gives_the_start_of_a_full_sort(
            scores in prop::collection::vec(-9..9_i8, 0..200),
            count in 0..40_usize,
        ) {
            let mut sorted = Vec::from_iter(0..scores.len());
            sorted.sort_by_key(|&id| std::cmp::Reverse((scores[id], id)));
            sorted.truncate(count);
            prop_assert_eq!(super::best(scores.iter().map(|&it| it.into()).zip(0..), count), sorted);
        }
    }
}
