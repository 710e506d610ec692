//! The kernels for x86 processors with AVX2. docs/performance.md has what they gain over the portable ones.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::attention::Vectors;
use super::matrix::{BLOCK, Block, pairs};
use super::tiles::{Prefetch, for_each_tile, inputs};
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

    pub fn multiply_panel(self, panel: &[Block], values: &[i16], tiles: &mut [Lanes]) {
        let kernels: [_; TILE_ROWS] = [tile::<1>, tile::<2>, tile::<3>, tile::<4>, tile::<5>, tile::<6>];
        for_each_tile(panel, values, tiles, TILE_ROWS, |values, tiles, ahead| {
            // SAFETY: `self` exists only where the features were detected.
            unsafe { kernels[tiles.len() - 1](panel, values, tiles, ahead) }
        });
    }
}

/// Left to itself the compiler keeps these sums in memory, which makes attention several times slower.
impl Vectors for Avx2 {
    #[inline(always)]
    fn scaled_add(self, sums: Lanes, vector: &Lanes, factor: f32) -> Lanes {
        // SAFETY: `self` exists only where the feature was detected, and both types are 16 floats.
        unsafe {
            let [sums, vector] = transmute::<[Lanes; 2], [[__m256; 2]; 2]>([sums, *vector]);
            let factor = _mm256_set1_ps(factor);
            let low = _mm256_add_ps(sums[0], _mm256_mul_ps(vector[0], factor));
            let high = _mm256_add_ps(sums[1], _mm256_mul_ps(vector[1], factor));
            transmute::<[__m256; 2], Lanes>([low, high])
        }
    }
}

/// Multiplies the first `ROWS` rows by a panel. A closure in here would not be inlined.
#[target_feature(enable = "avx2,f16c")]
fn tile<const ROWS: usize>(
    panel: &[Block],
    values: &[[i16; BLOCK]],
    tiles: &mut [Lanes],
    mut ahead: Prefetch,
) {
    let mut totals = [[_mm256_setzero_ps(); 2]; ROWS];
    for (index, block) in panel.iter().enumerate() {
        let inputs = inputs(values, panel.len(), index);
        let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
        // A cache line of weights at a time.
        for (line, weights) in pairs(block).as_chunks::<2>().0.iter().enumerate() {
            ahead.next();
            multiply_add(&mut sums, &weights[0], inputs, 2 * line);
            multiply_add(&mut sums, &weights[1], inputs, 2 * line + 1);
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
    for (tile, total) in tiles.iter_mut().zip(totals) {
        // SAFETY: both types are 16 floats.
        *tile = unsafe { transmute::<[__m256; 2], [f32; LANES]>(total) };
    }
}

/// Adds one pair of inputs of each row, times its 16 pairs of weights.
#[target_feature(enable = "avx2")]
#[inline]
fn multiply_add<const ROWS: usize>(
    sums: &mut [[__m256i; 2]; ROWS],
    weights: &[u8; 32],
    inputs: [&[i16; BLOCK]; ROWS],
    pair: usize,
) {
    let (low, high) = halves(weights);
    let weights = [_mm256_cvtepi8_epi16(low), _mm256_cvtepi8_epi16(high)];
    for row in 0..ROWS {
        // SAFETY: both types are 4 bytes, and any bits are valid for either.
        let both = _mm256_set1_epi32(unsafe { transmute::<[i16; 2], i32>(inputs[row].as_chunks().0[pair]) });
        for half in 0..2 {
            sums[row][half] = pin(_mm256_add_epi32(sums[row][half], _mm256_madd_epi16(weights[half], both)));
        }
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
    let [low, high] = unsafe { transmute::<[u8; 32], [__m128i; 2]>(*bytes) };
    (low, high)
}
