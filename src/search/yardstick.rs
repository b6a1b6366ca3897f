//! Measures meaning in several books as if they were one.
//!
//! By itself, a small book on one subject has nothing that stands out, and would lose to a large
//! one's chance hits.

use super::index::Index;
use super::meaning::{self, Meaning};
use super::vectors::{Centre, Probe, QueryVector, Vectors};
use crate::store::MemoryId;

pub(super) struct Yardstick {
    centre: Centre,
    probe: Probe,
    meaning: Meaning,
}

impl Yardstick {
    pub(super) fn new(books: &[&Index], query: &QueryVector) -> Self {
        let total = books.iter().map(|it| it.timeline.len()).sum::<usize>().max(1);
        let share = |book: &Index| book.timeline.len() as f32 / total as f32;
        let centre = Centre::of(books.iter().map(|it| (&it.vectors, share(it))));
        let probe = centre.probe(&query.unit);
        let sample = books.iter().flat_map(|book| {
            let size = (Meaning::SAMPLE as f32 * share(book)).ceil().max(1.0) as usize;
            let ids = book.belongings.typical(&book.timeline, size).into_iter();
            ids.filter_map(|id| similarity(&book.vectors, &centre, &probe, id))
        });
        let meaning = Meaning::among(books[0].vectors.spread(), sample);
        Self { centre, probe, meaning }
    }

    pub(super) fn meaning_of(&self, vectors: &Vectors, id: MemoryId) -> Option<f32> {
        Some(self.meaning.standing(similarity(vectors, &self.centre, &self.probe, id)?))
    }
}

fn similarity(vectors: &Vectors, centre: &Centre, probe: &Probe, id: MemoryId) -> Option<f32> {
    meaning::of_text(vectors.rows(id).map(|row| vectors.centred_on(centre, probe, row)))
}
