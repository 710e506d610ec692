//! The matrix kernel for x86 processors with AVX2. docs/engine.md has what it gains over the portable one.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::matrix::{BLOCK, BLOCK_BYTES, Block, pairs};
use super::{LANES, Lanes};

/// With two vectors of sums a row, this many fill the 16 registers.
const TILE_ROWS: usize = 6;

/// Proof that the processor has AVX2 and F16C.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c")).then_some(Self(()))
    }

    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only where the feature was detected.
        unsafe { with_avx2(work) }
    }

    pub fn multiply_panel(self, panel: &[Block], values: &[i16], mut tiles: &mut [Lanes]) {
        let mut values = values.as_chunks().0;
        let count = tiles.len().div_ceil(TILE_ROWS);
        // The next panel follows this one in memory, and each tile fetches its share of it.
        let mut ahead =
            Prefetch { at: panel.as_ptr_range().end.cast(), step: BLOCK_BYTES.div_ceil(8 * count) };
        for left in (1..=count).rev() {
            let rows = tiles.len().div_ceil(left);
            let kernel = [tile::<1>, tile::<2>, tile::<3>, tile::<4>, tile::<5>, tile::<6>][rows - 1];
            // SAFETY: `self` exists only where the features were detected.
            unsafe { kernel(panel, values, tiles, &mut ahead) };
            values = &values[rows * panel.len()..];
            tiles = &mut tiles[rows..];
        }
    }
}

/// An address that is only ever a hint, so it may lie outside the weights.
struct Prefetch {
    at: *const i8,
    step: usize,
}

/// Multiplies the first `ROWS` rows by a panel.
#[target_feature(enable = "avx2,f16c")]
fn tile<const ROWS: usize>(
    panel: &[Block],
    values: &[[i16; BLOCK]],
    tiles: &mut [Lanes],
    ahead: &mut Prefetch,
) {
    let rows: [_; ROWS] = std::array::from_fn(|row| &values[row * panel.len()..][..panel.len()]);
    let mut totals = [[_mm256_setzero_ps(); 2]; ROWS];
    let Prefetch { mut at, step } = *ahead;
    for (index, block) in panel.iter().enumerate() {
        let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
        for (pair, weights) in pairs(block).iter().enumerate() {
            if pair % 2 == 0 {
                _mm_prefetch::<_MM_HINT_T1>(at);
                at = at.wrapping_add(step);
            }
            let (low, high) = halves(weights);
            let weights = [_mm256_cvtepi8_epi16(low), _mm256_cvtepi8_epi16(high)];
            for row in 0..ROWS {
                let both = broadcast(&rows[row][index].as_chunks().0[pair]);
                for half in 0..2 {
                    sums[row][half] =
                        pin(_mm256_add_epi32(sums[row][half], _mm256_madd_epi16(weights[half], both)));
                }
            }
        }
        let (low, high) = halves(&block.as_chunks().0[0]);
        let scales = [_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)];
        for row in 0..ROWS {
            for half in 0..2 {
                let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(sums[row][half]), scales[half]);
                totals[row][half] = _mm256_add_ps(totals[row][half], scaled);
            }
        }
    }
    ahead.at = at;
    for (tile, total) in tiles.iter_mut().zip(totals) {
        // SAFETY: both types are 16 floats.
        *tile = unsafe { std::mem::transmute::<[__m256; 2], [f32; LANES]>(total) };
    }
}

/// Keeps a running sum in its register. Left alone, the compiler regroups the additions of a block and spills.
#[target_feature(enable = "avx2")]
#[inline]
fn pin(mut sum: __m256i) -> __m256i {
    // SAFETY: the assembly is empty.
    unsafe { std::arch::asm!("/* {0} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}

#[inline(always)]
fn halves(bytes: &[u8; 32]) -> (__m128i, __m128i) {
    // SAFETY: both types are 32 bytes, and any bits are valid for either.
    let [low, high] = unsafe { std::mem::transmute::<[u8; 32], [__m128i; 2]>(*bytes) };
    (low, high)
}

#[target_feature(enable = "avx2")]
#[inline]
fn broadcast(pair: &[i16; 2]) -> __m256i {
    // SAFETY: both types are 4 bytes, and any bits are valid for either.
    _mm256_set1_epi32(unsafe { std::mem::transmute::<[i16; 2], i32>(*pair) })
}
