//! The matrix kernel for x86 processors with AVX-512 and VNNI. docs/performance.md has what it gains over AVX2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::Lanes;
use super::matrix::{BLOCK, Block, pairs};
use super::tiles::{Prefetch, for_each_tile, inputs};

/// Enough sums to keep two multipliers busy while each waits for its last result.
const TILE_ROWS: usize = 8;

/// Proof that the processor has AVX-512 with its byte and VNNI instructions.
#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    #[inline]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni")).then_some(Self(()))
    }

    pub fn multiply_panel(self, panel: &[Block], values: &[i16], tiles: &mut [Lanes]) {
        let kernels: [_; TILE_ROWS] =
            [tile::<1>, tile::<2>, tile::<3>, tile::<4>, tile::<5>, tile::<6>, tile::<7>, tile::<8>];
        for_each_tile(panel, values, tiles, TILE_ROWS, |values, tiles, ahead| {
            // SAFETY: `self` exists only where the features were detected.
            unsafe { kernels[tiles.len() - 1](panel, values, tiles, ahead) }
        });
    }
}

/// Multiplies the first `ROWS` rows by a panel.
#[target_feature(enable = "avx512bw,avx512vnni")]
fn tile<const ROWS: usize>(
    panel: &[Block],
    values: &[[i16; BLOCK]],
    tiles: &mut [Lanes],
    mut ahead: Prefetch,
) {
    let mut totals = [_mm512_setzero_ps(); ROWS];
    for (index, block) in panel.iter().enumerate() {
        let inputs = inputs(values, panel.len(), index);
        let mut sums = [_mm512_setzero_si512(); ROWS];
        for (line, weights) in pairs(block).as_chunks::<2>().0.iter().enumerate() {
            ahead.next();
            multiply_add(&mut sums, &weights[0], inputs, 2 * line);
            multiply_add(&mut sums, &weights[1], inputs, 2 * line + 1);
        }
        let scales = _mm512_cvtph_ps(vector(&block.as_chunks().0[0]));
        for row in 0..ROWS {
            totals[row] = _mm512_add_ps(totals[row], _mm512_mul_ps(_mm512_cvtepi32_ps(sums[row]), scales));
        }
    }
    for (tile, total) in tiles.iter_mut().zip(totals) {
        // SAFETY: both types are 16 floats.
        *tile = unsafe { transmute::<__m512, Lanes>(total) };
    }
}

/// Adds one pair of inputs of each row, times its 16 pairs of weights.
#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline]
fn multiply_add<const ROWS: usize>(
    sums: &mut [__m512i; ROWS],
    weights: &[u8; 32],
    inputs: [&[i16; BLOCK]; ROWS],
    pair: usize,
) {
    let weights = _mm512_cvtepi8_epi16(vector(weights));
    for row in 0..ROWS {
        let both = &inputs[row].as_chunks::<2>().0[pair];
        // The compiler turns the intrinsic into a multiplication and an addition, which is no faster than AVX2.
        // SAFETY: the instruction reads the four bytes of `both`, and writes only the sum.
        unsafe {
            std::arch::asm!(
                "vpdpwssd {sum}, {weights}, dword ptr [{both}]{{1to16}}",
                sum = inout(zmm_reg) sums[row],
                weights = in(zmm_reg) weights,
                both = in(reg) both,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
    }
}

#[inline(always)]
fn vector(bytes: &[u8; 32]) -> __m256i {
    // SAFETY: both types are 32 bytes, and any bits are valid for either.
    unsafe { transmute::<[u8; 32], __m256i>(*bytes) }
}
