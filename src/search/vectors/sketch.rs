//! One bit for each component of a vector: whether it lies above the store's mean.
//!
//! That is an eighth of the bytes, and tells a cosine to within about 0.05. So a large store is
//! gone through by its sketches, and only the most promising rows are read whole.

use std::io::{Read, Write};

use serde_bytes::ByteArray;

use super::scan;
use crate::search::frames::{read_list, read_one, write_list, write_one};

const WORD_BITS: usize = u128::BITS as usize;

/// A query's larger half of components counts this many times more than its smaller half.
const LARGE_WEIGHT: u32 = 3;

#[derive(Default)]
pub(super) struct Sketches {
    words_per_row: usize,
    words: Vec<u128>,
}

impl Sketches {
    pub(super) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    pub(super) fn write(&self, rows: &[usize], to: &mut impl Write) -> std::io::Result<()> {
        let per_row = self.words_per_row;
        let word = |at: usize| self.words[rows[at / per_row] * per_row + at % per_row];
        write_one(to, &per_row)?;
        write_list(to, (0..rows.len() * per_row).map(|at| ByteArray::new(word(at).to_le_bytes())))
    }

    pub(super) fn read(from: &mut impl Read) -> std::io::Result<Self> {
        let word = |bytes: ByteArray<16>| u128::from_le_bytes(*bytes);
        Ok(Self { words_per_row: read_one(from)?, words: read_list(from, word)? })
    }

    /// `offsets` is the row's vector less the mean.
    pub(super) fn put(&mut self, row: usize, offsets: &[f32]) {
        self.words_per_row = offsets.len().div_ceil(WORD_BITS);
        let end = (row + 1) * self.words_per_row;
        self.words.resize(self.words.len().max(end), 0);
        let words = self.words[end - self.words_per_row..end].iter_mut();
        words.zip(bits(offsets, |offset| offset > 0.0)).for_each(|(word, bits)| *word = bits);
    }

    /// For each row, about the cosine between it and the query, both as seen from the mean.
    pub(super) fn cosines(&self, offsets: &[f32]) -> Vec<f32> {
        let mut sizes: Vec<f32> = offsets.iter().map(|offset| offset.abs()).collect();
        let median = *sizes.select_nth_unstable_by(offsets.len() / 2, f32::total_cmp).1;
        let large = bits(offsets, |offset| offset.abs() >= median);
        let query: Vec<_> = bits(offsets, |offset| offset > 0.0).zip(large).collect();
        let large_count: u32 = query.iter().map(|(_, large)| large.count_ones()).sum();
        let step = 2.0 / (offsets.len() as u32 + (LARGE_WEIGHT - 1) * large_count) as f32;
        scan::with_bit_counting(
            #[inline(always)]
            || {
                let cosine = |row: &[u128]| {
                    let differences = row.iter().zip(&query).map(|(row, (signs, large))| {
                        let differing = row ^ signs;
                        differing.count_ones()
                            + (LARGE_WEIGHT - 1) * (differing & large).count_ones()
                    });
                    1.0 - step * differences.sum::<u32>() as f32
                };
                let mut cosines = vec![0.0; self.words.len() / self.words_per_row];
                for (slot, row) in
                    cosines.iter_mut().zip(self.words.chunks_exact(self.words_per_row))
                {
                    *slot = cosine(row);
                }
                cosines
            },
        )
    }
}

/// The order of the bits does not matter, and this one lets the compiler set sixteen at a time.
fn bits(values: &[f32], is_set: impl Fn(f32) -> bool) -> impl Iterator<Item = u128> {
    values.chunks(WORD_BITS).map(move |values| {
        let mut bytes = [0_u8; 16];
        for (bit, values) in values.chunks(bytes.len()).enumerate() {
            let each = bytes.iter_mut().zip(values);
            each.for_each(|(byte, &value)| *byte |= u8::from(is_set(value)) << bit);
        }
        u128::from_le_bytes(bytes)
    })
}
