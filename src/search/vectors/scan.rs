//! The dot product of a 16-bit query and an 8-bit row, with the fastest instructions at hand.
#![allow(unsafe_code, reason = "SIMD loads take pointers")]

/// Multiplies up to the shorter of the two. With a unit query the sum cannot overflow.
pub(super) fn dot(query: &[i16], row: &[i8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: The processor has just said that it has AVX2.
        return unsafe { avx2(query, row) };
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("neon") {
        // SAFETY: The processor has just said that it has NEON.
        return unsafe { neon(query, row) };
    }
    portable(query, row)
}

/// Runs `work` with the instruction that counts bits, which x64 lets no build assume.
#[inline(always)]
pub(super) fn with_bit_counting<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: The processor has just said that it has the instruction.
        return unsafe { enabled(work) };
    }
    work()
}

fn portable(query: &[i16], row: &[i8]) -> i32 {
    let products = query.iter().zip(row).map(|(&a, &b)| i32::from(a) * i32::from(b));
    products.fold(0, i32::wrapping_add)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(query: &[i16], row: &[i8]) -> i32 {
    use std::arch::x86_64::*;

    let length = query.len().min(row.len());
    let (query_blocks, query_rest) = query[..length].as_chunks::<16>();
    let (row_blocks, row_rest) = row[..length].as_chunks::<16>();
    let mut sums = _mm256_setzero_si256();
    for (query, row) in query_blocks.iter().zip(row_blocks) {
        // SAFETY: The blocks are exactly as wide as the loads, which need no alignment.
        let (query, row) = unsafe {
            (_mm256_loadu_si256(query.as_ptr().cast()), _mm_loadu_si128(row.as_ptr().cast()))
        };
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(query, _mm256_cvtepi8_epi16(row)));
    }
    let four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
    let two = _mm_add_epi32(four, _mm_shuffle_epi32::<0b01_00_11_10>(four));
    let one = _mm_add_epi32(two, _mm_shuffle_epi32::<0b10_11_00_01>(two));
    _mm_cvtsi128_si32(one).wrapping_add(portable(query_rest, row_rest))
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
fn neon(query: &[i16], row: &[i8]) -> i32 {
    use std::arch::aarch64::*;

    let length = query.len().min(row.len());
    let (query_blocks, query_rest) = query[..length].as_chunks::<8>();
    let (row_blocks, row_rest) = row[..length].as_chunks::<8>();
    let (mut low, mut high) = (vdupq_n_s32(0), vdupq_n_s32(0));
    for (query, row) in query_blocks.iter().zip(row_blocks) {
        // SAFETY: The blocks are exactly as wide as the loads.
        let (query, row) = unsafe { (vld1q_s16(query.as_ptr()), vmovl_s8(vld1_s8(row.as_ptr()))) };
        low = vmlal_s16(low, vget_low_s16(query), vget_low_s16(row));
        high = vmlal_high_s16(high, query, row);
    }
    vaddvq_s32(vaddq_s32(low, high)).wrapping_add(portable(query_rest, row_rest))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn this_processors_path_agrees_with_the_portable_one(
            query in vec(any::<i16>(), 0..800),
            row in vec(any::<i8>(), 0..800),
        ) {
            prop_assert_eq!(super::dot(&query, &row), super::portable(&query, &row));
        }
    }
}
